; globals.sizes holds the `.size` lines that llc-22 prints for this file.
target triple = "aarch64-unknown-linux-gnu"

%inner = type { i8, i64 }
%"outer one" = type { i16, %inner, [3 x i8] }

@bit = global i1 false
@odd = global i24 0
@wide = global i129 0
@half = global half 0.0
@quad = global fp128 0xL0
@pointer = global ptr null
@narrow_pointer = global ptr addrspace(270) null
@vector = global <3 x i32> zeroinitializer
@bits = global <9 x i1> zeroinitializer
@pointers = global <2 x ptr> zeroinitializer
@padded = global { i8, i128, i8 } zeroinitializer
@long_vector = global { i8, <8 x i64> } zeroinitializer
@packed = global <{ i8, i32 }> <{ i8 1, i32 2 }>, align 1
@nested = internal constant [2 x %"outer one"] zeroinitializer, section "a;b"
@text = constant [4 x i8] c"}\22;\00"
