//! The `gisel-lab` program.

/// It takes memory in huge pages. On a small file, page faults were a third of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    gisel_lab::main()
}
