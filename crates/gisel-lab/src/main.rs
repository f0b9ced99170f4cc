//! The `gisel-lab` program.

fn main() -> std::process::ExitCode {
    gisel_lab::main()
}
