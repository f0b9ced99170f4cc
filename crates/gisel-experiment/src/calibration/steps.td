// Rules that make LLVM's match table take each kind of step on a busy opcode, so that each gets a price.
// They are not sound, and what they build is something that no other rule looks at.

def step_source : GICombineRule<(defs root:$store),
  (match (G_BITREVERSE $value, $x), (G_STORE $value, $address):$store),
  (apply (GIEraseRoot))>;
def step_constant : GICombineRule<(defs root:$d),
  (match (G_PTR_ADD $d, $base, 123456789)), (apply (COPY $d, $base))>;
def step_same : GICombineRule<(defs root:$d),
  (match (G_ICMP $d, $predicate, $x, $x)), (apply (G_IMPLICIT_DEF $d))>;
def step_type : GICombineRule<(defs root:$d),
  (match (G_LOAD v2i8:$d, $address)), (apply (G_IMPLICIT_DEF $d))>;
def step_cpp : GICombineRule<(defs root:$d),
  (match (G_CONSTANT $d, $value),
         [{ return MRI.hasOneNonDBGUse(${d}.getReg()) && MRI.getType(${d}.getReg()).isVector(); }]),
  (apply (G_IMPLICIT_DEF $d))>;
def step_fold : GICombineRule<(defs root:$d),
  (match (G_PTR_ADD $address, $base, $offset), (G_LOAD $d, $address),
         [{ return MRI.getType(${address}.getReg()).isVector(); }]),
  (apply (G_IMPLICIT_DEF $d))>;
def build_one : GICombineRule<(defs root:$d),
  (match (G_SHL $d, $x, $y)), (apply (G_SSHLSAT $d, $x, $y))>;
def build_three : GICombineRule<(defs root:$d),
  (match (G_SUB $d, $x, $y)),
  (apply (G_UADDSAT $sum, $x, $y), (G_SADDSAT $d, $sum, (GITypeOf<"$x"> 77)))>;
