fn main() -> std::process::ExitCode {
    guardlint::guardlint_main()
}
