fn main() -> std::process::ExitCode {
    articula::main()
}
