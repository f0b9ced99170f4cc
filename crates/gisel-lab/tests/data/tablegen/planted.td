// Rules with a fault, each followed by its mended form. The test keeps the lines that start with
// `-` for the one, and those with `+` for the other. After `//!` stands what the report must say.

// ---- Flags
def keeps_wrap_flags : GICombineRule<(defs root:$d), //! (not NoUWrap)
- (match (G_SUB $i, $b, $c), (G_SUB $d, $a, $i)),
+ (match (G_SUB $i, $b, $c), (G_SUB $d, $a, $i, (MIFlags (not NoUWrap, NoSWrap)))),
  (apply (G_SUB $s, $c, $b), (G_ADD $d, $a, $s))>;

def Disjoint : MIFlagEnum<"Disjoint">;
def keeps_disjoint : GICombineRule<(defs root:$d), //! (not Disjoint)
- (match (G_AND $a, $x, $y), (G_XOR $o, $x, $y), (G_OR $d, $a, $o)),
+ (match (G_AND $a, $x, $y), (G_XOR $o, $x, $y), (G_OR $d, $a, $o, (MIFlags (not Disjoint)))),
  (apply (G_OR $d, $x, $y))>;

def needs_nuw : GICombineRule<(defs root:$d), //! (MIFlags NoUWrap)
- (match (G_SHL $s, $x, $n), (G_LSHR $d, $s, $n)),
+ (match (G_SHL $s, $x, $n, (MIFlags NoUWrap)), (G_LSHR $d, $s, $n)),
  (apply (GIReplaceReg $d, $x))>;

def needs_exact : GICombineRule<(defs root:$d), //! (MIFlags IsExact)
- (match (G_ASHR $s, $x, $n), (G_SHL $d, $s, $n)),
+ (match (G_ASHR $s, $x, $n, (MIFlags IsExact)), (G_SHL $d, $s, $n)),
  (apply (GIReplaceReg $d, $x))>;

def invents_nsw : GICombineRule<(defs root:$d), //! Drop nsw
  (match (G_SUB $s, $x, 1), (G_XOR $d, $s, -1)),
- (apply (G_SUB $d, 0, $x, (MIFlags NoSWrap)))>;
+ (apply (G_SUB $d, 0, $x))>;

def needs_nsz : GICombineRule<(defs root:$d), //! (MIFlags FmNsz)
- (match (G_FSUB $s, $x, $y), (G_FNEG $d, $s)),
+ (match (G_FSUB $s, $x, $y), (G_FNEG $d, $s, (MIFlags FmNsz))),
  (apply (G_FSUB $d, $y, $x))>;

// ---- Widths
def all_but_one_bit : GICombineRule<(defs root:$d), //! unsound for $d: s1,
  (match (G_UDIV $q, $x, 1), (G_SMAX $d, $q, 1),
-   "return true;"),
+   "return MRI.getType(${d}.getReg()).getScalarSizeInBits() > 1;"),
  (apply (G_SMAX $m, $x, 0), (G_UMAX $d, $m, 1))>;

def only_32_bits : GICombineRule<(defs root:$d), //! getScalarSizeInBits() <= 32
- (match (G_ASHR $s, $x, 31), (G_AND $d, $s, 1), "return MRI.getType(${d}.getReg()).getScalarSizeInBits() > 31;"),
+ (match (G_ASHR $s, $x, 31), (G_AND i32:$d, $s, 1)),
  (apply (G_LSHR $d, $x, (GITypeOf<"$d"> 31)))>;

def one_width : GICombineRule<(defs root:$d), //! unsound for $d: s13
  (match (G_UMIN $m, $x, 8191), (G_ADD $d, $m, 1, (MIFlags (not NoUWrap, NoSWrap))),
-   "unsigned N = MRI.getType(${d}.getReg()).getScalarSizeInBits(); return N > 12;"),
+   "unsigned N = MRI.getType(${d}.getReg()).getScalarSizeInBits(); return N > 13;"),
  (apply (G_UADDSAT $s, $x, 1), (G_UMIN $d, $s, 8192))>;

def only_128_bits : GICombineRule<(defs root:$d), //! unsound for $d: s128
  (match (G_CTPOP $p, $x), (G_FREEZE $d, $p), [{ LLT Ty = MRI.getType(${d}.getReg());
-   return Ty == MRI.getType(${x}.getReg()) && Ty.getScalarSizeInBits() > 7; }]),
+   return Ty == MRI.getType(${x}.getReg()) && Ty.getScalarSizeInBits() > 7 && Ty.getScalarSizeInBits() < 128; }]),
  (apply (G_FREEZE $f, $x), (G_CTPOP GITypeOf<"$d">:$c, $f), (G_AND $d, $c, 127))>;

def needs_one_type : GICombineRule<(defs root:$d), //! the result is not valid
  (match (G_ABS $a, $x), (G_SEXT $w, $a), (G_TRUNC $d, $w),
-   "return true;"),
+   "return MRI.getType(${d}.getReg()) == MRI.getType(${x}.getReg());"),
  (apply (G_ABS $d, $x))>;

// ---- Vectors
def scalar_condition : GICombineRule<(defs root:$d), //! isVector()
  (match (G_SELECT $d, $c, 2, 0), [{ LLT Ty = MRI.getType(${d}.getReg());
-   return Ty.getScalarSizeInBits() > 1 && !Ty.isPointerOrPointerVector(); }]),
+   return Ty.getScalarSizeInBits() > 1 && Ty.isScalar(); }]),
  (apply (G_ZEXT GITypeOf<"$d">:$z, $c), (G_SHL $d, $z, (GITypeOf<"$d"> 1)))>;

def across_lanes : GICombineRule<(defs root:$d), //! unsound for
- (match (G_BITREVERSE $r, $x), (G_BITCAST $d, $r), "return MRI.getType(${x}.getReg()).isVector() && MRI.getType(${d}.getReg()).isScalar();"),
- (apply (G_BITCAST GITypeOf<"$d">:$c, $x), (G_BITREVERSE $d, $c))>;
+ (match (G_XOR $r, $x, -1), (G_BITCAST $d, $r), "return MRI.getType(${x}.getReg()).isVector() && MRI.getType(${d}.getReg()).isScalar();"),
+ (apply (G_BITCAST GITypeOf<"$d">:$c, $x), (G_XOR $d, $c, -1))>;

// ---- Poison, undefined values and operands
def lets_poison_through : GICombineRule<(defs root:$d), //! Freeze $x
  (match (G_SELECT i1:$d, $c, $x, 0), "return true;"),
- (apply (G_AND $d, $c, $x))>;
+ (apply (G_FREEZE $f, $x), (G_AND $d, $c, $f))>;

def reads_undef_twice : GICombineRule<(defs root:$d), //! Freeze $x
  (match (G_MUL i16:$d, $x, 6, (MIFlags (not NoUWrap, NoSWrap)))),
- (apply (G_MUL $m, $x, 5), (G_ADD $d, $m, $x))>;
+ (apply (G_FREEZE $f, $x), (G_MUL $m, $f, 5), (G_ADD $d, $m, $f))>;

def SameSign : MIFlagEnum<"SameSign">;
def any_predicate : GICombineRule<(defs root:$d), //! only with intpred(eq) or intpred(ne)
  (match (G_XOR $a, $x, $z), (G_XOR $b, $y, $z), (G_ICMP $d, $p, $a, $b, (MIFlags (not SameSign))),
-   "return true;"),
+   "return ${p}.getPredicate() == CmpInst::ICMP_EQ || ${p}.getPredicate() == CmpInst::ICMP_NE;"),
  (apply (G_ICMP $d, $p, $x, $y))>;

def any_constant : GICombineRule<(defs root:$d), //! is unsound
  (match (G_UMIN $m, $x, $c), (G_AND $d, $m, $c), [{ auto C = getIConstantVRegVal(${c}.getReg(), MRI);
-   return C.has_value(); }]),
+   return C && C->isMask(); }]),
  (apply (GIReplaceReg $d, $m))>;

// ---- Loops
def with_itself : GICombineRule<(defs root:$d), //! undo each other: with_itself
- (match (G_UMULH $d, $x, $y)),
+ (match (G_UMULH $d, $x, $y), (G_CTPOP $y, $z), "return MRI.getVRegDef(${x}.getReg())->getOpcode() == TargetOpcode::COPY;"),
  (apply (G_UMULH $d, $y, $x))>;

def with_a_built_in_rule : GICombineRule<(defs root:$d), //! commute_int_constant_to_rhs
- (match (G_SMIN i32:$d, $x, 8)), (apply (G_SMIN $d, 8, $x))>;
+ (match (G_SMIN i32:$d, 8, $x)), (apply (G_SMIN $d, $x, 8))>;

def first_of_two : GICombineRule<(defs root:$d), //! first_of_two, second_of_two
  (match (G_ROTL i16:$d, $x, 3)), (apply (G_ROTR $d, $x, (i16 13)))>;
def second_of_two : GICombineRule<(defs root:$d), //! first_of_two, second_of_two
- (match (G_ROTR i16:$d, $x, 13)), (apply (G_ROTL $d, $x, (i16 3)))>;
+ (match (G_ROTR i16:$d, $x, 12)), (apply (G_ROTL $d, $x, (i16 4)))>;

def first_of_three : GICombineRule<(defs root:$d), //! third_of_three
  (match (G_BSWAP i16:$d, $x)), (apply (G_ROTL $d, $x, (i64 8)))>;
def second_of_three : GICombineRule<(defs root:$d), //! first_of_three
  (match (G_ROTL i16:$d, $x, 8)), (apply (G_ROTR $d, $x, (i64 8)))>;
def third_of_three : GICombineRule<(defs root:$d), //! second_of_three
- (match (G_ROTR i16:$d, $x, 8)), (apply (G_BSWAP $d, $x))>;
+ (match (G_ROTR i16:$d, $x, 24)), (apply (G_BSWAP $d, $x))>;
