; Each corners*.trace is the probe's trace of `llc-22 -O0` on this file, with the flags in llvm.rs.
; corners.warnings holds the distinct lines that it prints with no flags.
define void @nothing() { ret void }
define void @empty() "target-cpu"="" "tune-cpu"="" "target-features"="" { ret void }
define void @alias() "target-cpu"="apple-m1" { ret void }
define void @aliased() "target-cpu"="apple-a14" { ret void }
define void @tuned() "target-cpu"="cortex-a53" "tune-cpu"="cobalt-100" { ret void }
define void @collides_first() "target-cpu"="neoverse-n1" "tune-cpu"="" { ret void }
define void @collides_second() "target-cpu"="" "tune-cpu"="neoverse-n1" { ret void }
define void @one_order() "target-features"="+lse,+crc" { ret void }
define void @other_order() "target-features"="+crc,+lse" { ret void }
define void @cleared_upwards() "target-features"="+v9.2a,+sve2,-fullfp16" { ret void }
define void @set_again() "target-features"="-fp-armv8,+dotprod" { ret void }
define void @unknown_cpu() "target-cpu"="z80" "target-features"="+neon" { ret void }
define void @unknown_tune() "tune-cpu"="6502" { ret void }
define void @unknown_features() "target-features"="+warp,+LSE,-drive,+crc" { ret void }
define void @small() minsize optsize { ret void }
define void @smallish() optsize { ret void }
define void @fixed() vscale_range(2) { ret void }
define void @bounded() vscale_range(2,4) { ret void }
define void @unbounded() vscale_range(2,0) { ret void }
define void @wraps_to_nothing() vscale_range(33554432,33554432) { ret void }
define void @wraps_above() vscale_range(2,33554432) { ret void }
define void @sme() "target-features"="+sme" { ret void }
define void @streaming() "target-features"="+sme" "aarch64_pstate_sm_enabled" { ret void }
define void @body() "target-features"="+sme" "aarch64_pstate_sm_body"="false" { ret void }
define void @compatible() "target-features"="+sme" "aarch64_pstate_sm_compatible" { ret void }
define void @both() "target-features"="+sme" "aarch64_pstate_sm_compatible" "aarch64_pstate_sm_body" { ret void }
