//! Small functions that several commands are tried on.

/// At `-O0` the oracle makes 10 visits and leaves 4 instructions under `fixed-point`. Under
/// `single-round` it makes 6 and leaves 5, of which one is the dead 8.
pub const TIMES_EIGHT: &str = "---
name: times_eight
body: |
  bb.0:
    %x:_(s32) = COPY $w0
    %eight:_(s32) = G_CONSTANT i32 8
    %y:_(s32) = G_MUL %x, %eight
    $w0 = COPY %y
";

/// `copy_prop` cannot narrow a class to a bank, so it makes the copy again. `llc-22` never ends.
pub const LOOPING: &str = "---
name: spins
body: |
  bb.0:
    %x:gpr32(s32) = COPY $w0
    %y:gpr(s32) = COPY %x
    $w0 = COPY %y
";
