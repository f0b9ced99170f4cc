//! Writes the C++ through which the oracle gets added attempts: TableGen's steps, renumbered.

use gisel_mir::{Opcode, Ty};
use gisel_pattern::{Line, Listing, type_named};

/// What `AArch64PreLegalizerCombiner.cpp` lets a rule use, as far as that is installed.
const SCOPE: &str = r#"#include "llvm/CodeGen/GlobalISel/GISelValueTracking.h"
#include "llvm/CodeGen/GlobalISel/GenericMachineInstrs.h"
#include "llvm/CodeGen/GlobalISel/LegalizerInfo.h"
#include "llvm/CodeGen/GlobalISel/MIPatternMatch.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "rule-scope.h"
using namespace llvm::MIPatternMatch;
"#;

#[derive(Default)]
struct Library {
    types: Vec<Ty>,
    /// A `case` for each piece of the rules' own C++.
    cases: Vec<String>,
}

/// A library that implements `added-rules.h` for `listings`.
pub(super) fn source(listings: &[&Listing]) -> String {
    let mut library = Library::default();
    let attempt = |listing: &&Listing| {
        let [shared, own] = [&listing.shared, &listing.own]
            .map(|lines| String::from_iter(lines.iter().map(|line| library.step(line, listing))));
        format!("    {{{{{shared}}},\n     {{{own}}}}},\n")
    };
    let attempts = String::from_iter(listings.iter().map(attempt));
    let types = String::from_iter(library.types.iter().map(|ty| format!("{}, ", llt(*ty))));
    let opcodes = Opcode::ALL.iter().filter(|it| it.is_aarch64());
    let declared = String::from_iter(opcodes.clone().map(|it| format!("static unsigned {it};\n")));
    let found =
        opcodes.map(|it| format!("    if (TII.getName(N) == \"{it}\") AArch64::{it} = N;\n"));
    let (found, code) = (String::from_iter(found), library.code());
    format!(
        r#"#include "added-rules.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/IntrinsicsAArch64.h"
using namespace llvm;
namespace llvm::AArch64 {{
{declared}}}
void describeRules(const TargetInstrInfo &TII, AddedRules &Added) {{
  for (unsigned N = 0; N < TII.getNumOpcodes(); ++N) {{
{found}  }}
  Added.Types = {{{types}}};
  Added.Attempts = {{
{attempts}  }};
}}
{code}"#
    )
}

impl Library {
    fn step(&mut self, line: &Line, listing: &Listing) -> String {
        let Some(code) = &line.code else {
            let arguments = line.arguments.iter().map(|it| format!("{}, ", self.argument(it)));
            return format!("{}, {}", line.step, String::from_iter(arguments));
        };
        let origin = listing.origin.as_ref().map(|(path, line)| format!("#line {line} {path:?}\n"));
        let (number, origin) = (self.cases.len() + 1, origin.unwrap_or_default());
        let (start, end, next) = match &*line.step {
            "GIR_DoneWithCustomAction" => {
                ("Helper.getBuilder().setInstrAndDebugLoc(*State.MIs[0]);", "", "GIR_Done, ")
            }
            _ => ("", "report_fatal_error(\"a rule's C++ returns nothing\");", ""),
        };
        self.cases.push(format!("  case {number}: {{ {start}\n{origin}{code}\n{end} }}\n"));
        format!("GIM_CheckLeafOperandPredicate, 0, 0, GIMT_Encode2({number}), {next}")
    }

    fn argument(&mut self, argument: &str) -> String {
        let Some(ty) = type_named(argument) else { return argument.into() };
        self.types.extend((!self.types.contains(&ty)).then_some(ty));
        format!("FirstAddedType + {}", self.types.iter().take_while(|it| **it != ty).count())
    }

    fn code(&self) -> String {
        if self.cases.is_empty() {
            return String::new();
        }
        let cases = self.cases.concat();
        format!(
            r#"{SCOPE}
[[gnu::always_inline]] inline bool RuleScope::run(unsigned Number, const MatcherState &State) const {{
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  switch (Number) {{
{cases}  }}
  return false;
}}
bool runRuleCode(const Combiner *C, unsigned Number, const MachineOperand &, const MatcherState &State) {{
  return static_cast<const RuleScope *>(C)->run(Number, State);
}}
"#
        )
    }
}

fn llt(ty: Ty) -> String {
    let (lanes, bits) = (ty.lanes(), ty.scalar_bits());
    match () {
        () if ty.is_scalable() => format!("LLT::scalable_vector({lanes}, {bits})"),
        () if ty.is_vector() => format!("LLT::fixed_vector({lanes}, {bits})"),
        () if ty.is_pointer() => format!("LLT::pointer({}, {bits})", ty.address_space()),
        () => format!("LLT::scalar({bits})"),
    }
}
