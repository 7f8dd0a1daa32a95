// Parsing is mostly small allocations. This takes over the C parser's too, which is safe to do only on glibc.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    guardlint::guardlint_main()
}
