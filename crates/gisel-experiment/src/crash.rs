//! What to say where LLVM 22 would crash.

/// Says that LLVM crashes on `function` for want of `switch`.
pub fn crash_message(function: &str, switch: &str) -> String {
    format!(
        "LLVM 22 crashes on {function}, or garbles it. The lab does what was meant: see {switch}"
    )
}
