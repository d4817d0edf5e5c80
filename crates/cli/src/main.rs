//! The `openverdict` command.

fn main() -> std::process::ExitCode {
    openverdict::cli::main()
}
