//! The `openverdict` command.

/// With glibc's own, a busy server is a tenth slower and keeps more of the memory that it frees.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

fn main() -> std::process::ExitCode {
    openverdict::cli::main()
}
