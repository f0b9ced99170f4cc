// Asks ShuffleVectorInst about masks. See docs/studies.md.
//
// Each line of the standard input is the lanes of a source and then a mask,
// with -1 for poison. Each line of the output has an answer for each predicate:
// `-` for no, and `+`, a number or a range for yes.

#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <map>

using namespace llvm;
using Shuffle = ShuffleVectorInst;

namespace {

// One instruction serves all masks of a shape. Its field is set directly, since
// setShuffleMask would keep a constant for each of millions of masks.
const Shuffle &instructionWith(ArrayRef<int> Mask, int Width) {
  static auto &Context = *new LLVMContext;
  static std::map<std::pair<int, size_t>, Shuffle *> Instructions;
  Shuffle *&Inst = Instructions[{Width, Mask.size()}];
  if (!Inst) {
    Constant *Source = Constant::getNullValue(
        FixedVectorType::get(Type::getInt8Ty(Context), Width));
    Inst = new Shuffle(Source, Source, Mask);
  }
  Inst->ShuffleMask.assign(Mask.begin(), Mask.end());
  return *Inst;
}

void answer(ArrayRef<int> Mask, int Width) {
  const Shuffle &Inst = instructionWith(Mask, Width);
  for (bool Holds :
       {Shuffle::isSingleSourceMask(Mask, Width),
        Shuffle::isIdentityMask(Mask, Width), Inst.isIdentityWithPadding(),
        Inst.isIdentityWithExtract(), Inst.isConcat(),
        Shuffle::isSelectMask(Mask, Width), Shuffle::isReverseMask(Mask, Width),
        Shuffle::isZeroEltSplatMask(Mask, Width),
        Shuffle::isTransposeMask(Mask, Width)})
    outs() << (Holds ? "+ " : "- ");

  int Number = 0, Length = 0;
  auto Show = [&](bool Holds) { return Holds ? std::to_string(Number) : "-"; };
  outs() << Show(Shuffle::isSpliceMask(Mask, Width, Number)) << ' ';
  outs() << Show(Shuffle::isExtractSubvectorMask(Mask, Width, Number)) << ' ';
  // LLVM asserts that this mask picks something.
  if (any_of(Mask, [](int Lane) { return Lane >= 0; }) &&
      Shuffle::isInsertSubvectorMask(Mask, Width, Length, Number))
    outs() << Number << ".." << Number + Length << ' ';
  else
    outs() << "- ";
  outs() << Show(Shuffle::isReplicationMask(Mask, Number, Length)) << '\n';
}

} // namespace

int main() {
  auto Input = MemoryBuffer::getSTDIN();
  if (!Input)
    return 1;
  for (StringRef Rest = (*Input)->getBuffer(), Line; !Rest.empty();) {
    std::tie(Line, Rest) = Rest.split('\n');
    SmallVector<int> Numbers;
    for (int Number = 0; !Line.consumeInteger(10, Number); Line = Line.ltrim())
      Numbers.push_back(Number);
    if (Numbers.size() < 2 || !Line.empty())
      return 1;
    answer(ArrayRef(Numbers).drop_front(), Numbers.front());
  }
}
