// A large corpus is millions of small values, on which the system's allocator spends half the time of reading it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    articula::main()
}
