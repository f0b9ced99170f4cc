//! A function as LLVM IR, in which `opt` finds the same tree.

use std::fmt;

use super::{Function, Inst, Kind};

/// LLVM's default for `-slp-recursion-max-depth`.
const DEFAULT_DEPTH: usize = 12;

/// No callee touches memory, so that calls change nothing but the spill cost.
const DECLARATIONS: &str = r#"declare void @callee() #0
declare double @scalar(double) #0
declare <2 x double> @vector(<2 x double>) #0
attributes #0 = { nounwind willreturn memory(none) }
attributes #1 = { "vector-function-abi-variant"="_ZGV_LLVM_N2v_scalar(vector)" }
"#;

impl Function {
    /// The flags with which `opt` vectorizes the whole tree and prints its cost.
    pub fn opt_flags(&self) -> Vec<String> {
        let mut flags = vec![
            "-mtriple=aarch64".into(),
            "-passes=slp-vectorizer".into(),
            "-pass-remarks=slp-vectorizer".into(),
            format!("-slp-threshold=-{}", 100 * self.tree_size()),
        ];
        if self.tree_size() > DEFAULT_DEPTH {
            flags.push(format!("-slp-recursion-max-depth={}", self.tree_size()));
        }
        flags
    }

    fn value(&self, bundle: usize, lane: usize) -> String {
        match self.bundles[bundle].kind {
            Kind::Gather => ["%x", "%y"][lane].into(),
            Kind::Constant => ["3.0", "5.0"][lane].into(),
            _ => format!("%v{bundle}.{lane}"),
        }
    }

    fn lane(&self, block: usize, index: usize, lane: usize) -> String {
        let bundle = &self.bundles[index];
        let operand = |number: usize| self.value(bundle.operands[number], lane);
        // A global for each bundle, so that no two are merged.
        let address = match lane {
            0 => format!("ptr @m{index}"),
            _ => format!("ptr getelementptr (i8, ptr @m{index}, i64 8)"),
        };
        let computation = match bundle.kind {
            Kind::Store => return format!("store double {}, {address}", operand(0)),
            Kind::Load => format!("load double, {address}"),
            Kind::Divide => format!("fdiv double {}, {}", operand(0), operand(1)),
            Kind::VectorizedCall => format!("call double @scalar(double {}) #1", operand(0)),
            Kind::Phi => {
                let sources = self.predecessors[block].iter().enumerate();
                let pairs: Vec<_> = sources
                    .map(|(number, from)| format!("[ {}, %b{from} ]", operand(number)))
                    .collect();
                format!("phi double {}", pairs.join(", "))
            }
            Kind::Gather | Kind::Constant => unreachable!("it has no instructions"),
        };
        format!("{} = {computation}", self.value(index, lane))
    }
}

fn terminator(successors: &[usize]) -> String {
    match successors {
        [] => "ret void".into(),
        [next] => format!("br label %b{next}"),
        [first, second] => format!("br i1 %c, label %b{first}, label %b{second}"),
        [default, others @ ..] => {
            let cases: Vec<_> =
                others.iter().map(|block| format!("i32 {block}, label %b{block}")).collect();
            format!("switch i32 %n, label %b{default} [ {} ]", cases.join(" "))
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "; RUN: opt {} -disable-output %s\n", self.opt_flags().join(" "))?;
        for (index, bundle) in self.bundles.iter().enumerate() {
            if matches!(bundle.kind, Kind::Load | Kind::Store) {
                writeln!(f, "@m{index} = external global [2 x double], align 16")?;
            }
        }
        writeln!(f, "{DECLARATIONS}")?;
        writeln!(f, "define void @tree(double %x, double %y, i1 %c, i32 %n) {{")?;
        for (index, block) in self.blocks.iter().enumerate() {
            writeln!(f, "b{index}:")?;
            for (place, inst) in block.insts.iter().enumerate() {
                let text = match inst {
                    Inst::Lane(bundle) => {
                        let is_second = place > 0 && block.insts[place - 1] == *inst;
                        self.lane(index, *bundle, is_second.into())
                    }
                    Inst::Call => "call void @callee()".into(),
                    Inst::CheapIntrinsic => {
                        format!("%t{index}.{place} = call i32 @llvm.bswap.i32(i32 %n)")
                    }
                    Inst::Other => format!("%t{index}.{place} = add i32 %n, 1"),
                };
                writeln!(f, "  {text}")?;
            }
            writeln!(f, "  {}", terminator(&block.successors))?;
        }
        writeln!(f, "}}")
    }
}
