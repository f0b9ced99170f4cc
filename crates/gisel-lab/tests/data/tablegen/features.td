// Rules that between them use every part of LLVM 22's MIR patterns. They need not be sound.

// LLVM 22 hoists the test of $y above the instruction that binds it, and the lab mends that.
def either_order : GICombinePatFrag<(outs root:$d), (ins $x, $y),
  !foreach(op, [G_UMIN, G_SMIN, G_UMAX],
           (pattern (op $inner, $x, $y), (G_SMAX $d, $inner, $y)))>;
def alternatives : GICombineRule<(defs root:$d),
  (match (either_order $d, $x, $y)),
  (apply (G_ABDS $d, $x, $y))>;

def with_number : GICombinePatFrag<(outs root:$d), (ins $x, gi_imm:$n),
  [(pattern (G_UADDSAT $d, $x, $n)), (pattern (G_USUBSAT $d, $x, $n))]>;
def fragment_immediate : GICombineRule<(defs root:$d),
  (match (with_number $d, $x, (i32 3))),
  (apply (G_CTPOP $d, $x))>;

def used_once : GICombinePatFrag<(outs), (ins $x),
  [(pattern "return MRI.hasOneNonDBGUse(${x}.getReg());")]>;
def fragment_of_cpp : GICombineRule<(defs root:$d),
  (match (G_BITREVERSE $r, $x), (G_CTLZ $d, $r), (used_once $r)),
  (apply (G_CTTZ $d, $x))>;

// These three become a switch on the type, and the next two share a test.
def typed_32 : GICombineRule<(defs root:$d),
  (match (G_SADDSAT i32:$d, $x, $x)), (apply (G_SSHLSAT $d, $x, (i32 1)))>;
def typed_64 : GICombineRule<(defs root:$d),
  (match (G_SADDSAT i64:$d, $x, $x)), (apply (G_SSHLSAT $d, $x, (i8 1)))>;
def typed_vector : GICombineRule<(defs root:$d),
  (match (G_SADDSAT v4i32:$d, $x, $x)), (apply (G_SSHLSAT $d, $x, (v4i32 1)))>;
def shared_first : GICombineRule<(defs root:$d),
  (match (G_ABS $a, $x), (G_SSUBSAT $d, $a, 7)), (apply (GIReplaceReg $d, $a))>;
def shared_second : GICombineRule<(defs root:$d),
  (match (G_CTPOP $a, $x), (G_SSUBSAT $d, $a, 7)), (apply (COPY $d, -200))>;

def literal : GICombineRule<(defs root:$d),
  (match (G_CONSTANT $c, 255), (G_UMULH $d, $x, $c)),
  (apply (G_SEXT_INREG $d, $x, 3))>;
def large_numbers : GICombineRule<(defs root:$d),
  (match (G_SMULH i64:$d, $x, -5000000000)),
  (apply (G_CONSTANT $d, (i64 -6000000000)))>;

def type_of : GICombineRule<(defs root:$d),
  (match (G_ZEXT $z, $x), (G_CTPOP $d, $z)),
  (apply (G_SUB GITypeOf<"$x">:$n, (GITypeOf<"$x"> 0), $x), (G_AND $low, $x, $n),
         (G_CTTZ $d, $low))>;
def new_register_replaces : GICombineRule<(defs root:$d),
  (match (G_BSWAP $s, $x), (G_BITREVERSE $d, $s)),
  (apply (G_ROTL GITypeOf<"$d">:$r, $x, (i64 8)), (GIReplaceReg $d, $r))>;

def variadic : GICombineRule<(defs root:$d),
  (match (G_ABS $a, $x), (G_BUILD_VECTOR $d, $a, GIVariadic<2, 3>:$rest)),
  (apply (G_BUILD_VECTOR $d, $x, $rest))>;
def two_results : GICombineRule<(defs root:$low),
  (match (G_BITREVERSE $r, $x), (G_UNMERGE_VALUES $low, $high, $r)),
  (apply (G_UNMERGE_VALUES $high, $low, $x))>;
def second_result : GICombineRule<(defs root:$d),
  (match (G_USUBO $difference, $borrow, $x, $y), (G_SEXT $d, $borrow)),
  (apply (G_SCMP $d, $x, $y))>;
def carry_is_zero : GICombineRule<(defs root:$sum),
  (match (G_XOR $not, $x, -1), (G_UADDO $sum, $carry, $x, $not)),
  (apply (COPY $sum, -1), (COPY $carry, (GITypeOf<"$carry"> 0)))>;

def erase_root : GICombineRule<(defs root:$store),
  (match (G_LOAD $value, $address), (G_STORE $value, $address):$store),
  (apply (GIEraseRoot))>;

def flags : GICombineRule<(defs root:$d),
  (match (G_MUL $product, $x, $y, (MIFlags NoSWrap, (not NoUWrap))):$mul,
         (G_SUB $d, $product, $x)),
  (apply (G_ADD $less, $y, -1, (MIFlags IsExact)),
         (G_MUL $d, $x, $less, (MIFlags $mul, NoUWrap, (not NoSWrap))))>;
def float_flags : GICombineRule<(defs root:$d),
  (match (G_FSQRT $r, $x), (G_FMUL $d, $r, $y, (MIFlags FmReassoc, FmNoNans))),
  (apply (G_STRICT_FMUL $d, $x, $y))>;

def intrinsic : GICombineRule<(defs root:$d),
  (match (int_aarch64_neon_sqneg $n, $x), (int_aarch64_neon_sqabs $d, $n)),
  (apply (int_aarch64_neon_sqabs $d, $x))>;
def target_opcode : GICombineRule<(defs root:$d),
  (match (G_REV64 $r, $x), (G_REV64 $d, $r)), (apply (G_ZIP1 $d, $x, $x))>;

def same_predicate : GICombineRule<(defs root:$d),
  (match (G_ICMP $a, $p, $x, $y), (G_ICMP $b, $p, $y, $x), (G_XOR $d, $a, $b),
         [{ return ${p}.getPredicate() != CmpInst::ICMP_EQ; }]),
  (apply (G_ICMP $d, $p, $x, $y))>;
def types_and_legality : GICombineRule<(defs root:$d),
  (match (G_SEXT $wide, $x), (G_ABS $d, $wide), [{
     LLT Narrow = MRI.getType(${x}.getReg());
     const unsigned Bits = Narrow.getScalarSizeInBits(); // of a lane
     if (Bits - 9 < 8 || Narrow == LLT::scalar(1)) { return false; }
     return 2 * Bits <= MRI.getType(${d}.getReg()).getScalarSizeInBits() &&
            Helper.isLegal({TargetOpcode::G_CTLZ, {Narrow, Narrow}});
  }]),
  (apply (G_ABS $a, $x), (G_ZEXT $d, $a))>;
def known_constant : GICombineRule<(defs root:$d),
  (match (G_UMIN $d, $x, $c):$min, [{
     auto Limit = getIConstantVRegValWithLookThrough(${c}.getReg(), MRI);
     return Limit && Limit->Value.isMask() && !${min}->getFlag(MachineInstr::IsExact) &&
            !Helper.matchConstantOp(${c}, 1);
  }]),
  (apply (G_AND $d, $x, $c))>;
