fn main() -> std::process::ExitCode {
    articula::cli::main()
}
