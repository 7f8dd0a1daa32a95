fn main() -> std::process::ExitCode {
    guardlint::browser_slot_main()
}
