//! The tests that a pull request for some rules needs, with `CHECK` lines from real LLVM.

use std::collections::{BTreeSet, HashMap};

use gisel_combiner::{Pass, Stage};
use gisel_experiment::{LlvmRun, compile_ir};
use gisel_files::Result;
use gisel_mir::{Function, Traits};

use crate::file_check;
use crate::instance::{Instance, Style};
use crate::ir::Translator;
use crate::judge::{Runner, sketches};
use crate::operands::keywords;

const TRIPLE: &str = "-mtriple=aarch64-unknown-linux-gnu";
/// Of the types that are most like those of real code, this many are tried.
const MAX_TYPINGS: usize = 12;

/// A test for `lit`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Test {
    /// The file.
    pub text: String,
    /// What its `RUN` line prints with the rules, and without them.
    pub outputs: [String; 2],
}

impl Test {
    /// Whether real `FileCheck` accepts each of the outputs.
    pub fn passes(&self) -> Result<[bool; 2]> {
        let [with, without] =
            self.outputs.each_ref().map(|output| gisel_llvm::file_check(&self.text, output));
        Ok([with?, without?])
    }
}

/// The tests of some rules of one pass.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RuleTests {
    /// The pass alone, on MIR.
    pub mir: Option<Test>,
    /// The back end, on IR.
    pub ir: Option<Test>,
    /// For each rule, a source and a target for Alive2.
    pub alive: Option<String>,
    /// Each function of the MIR test, with whether its rule fires there.
    pub cases: Vec<(String, bool)>,
    /// What could not be written, and why.
    pub gaps: BTreeSet<String>,
}

struct Case {
    name: String,
    rule: &'static str,
    mir: String,
    /// With made-up registers, and so without casts.
    bare: Function,
    /// The instance before the rule alone, and after it.
    rewritten: Option<[Function; 2]>,
}

impl RuleTests {
    /// For `rules` of `pass`. `stock` is that pass without them.
    pub fn new(pass: &Pass, stock: &Pass, rules: &[&'static str]) -> Result<Self> {
        let (mut tests, mut cases) = (Self::default(), Vec::new());
        for rule in rules {
            let own = cases_of(&Runner::new(pass, rule))?;
            tests.gaps.extend(own.is_empty().then(|| {
                format!("{rule} has no test: it fired on no instance that could be made for it")
            }));
            cases.extend(own);
        }
        if !cases.is_empty() {
            tests.add_mir([pass, stock], &cases)?;
            tests.add_ir([pass, stock], &cases)?;
            tests.add_alive(&cases);
        }
        Ok(tests)
    }

    fn add_mir(&mut self, passes: [&Pass; 2], cases: &[Case]) -> Result<()> {
        let (pass, module) = (passes[0], String::from_iter(cases.iter().map(|it| &*it.mir)));
        let target = Runner::new(pass, cases[0].rule).target();
        let [with, without] = passes.map(|pass| LlvmRun::new(pass, &module, &target));
        let (with, without) = (with?, without?);
        let bodies = HashMap::<_, _>::from_iter(
            gisel_llvm::functions(with.output.text()).into_iter().map(|it| (it.name, it.body)),
        );
        let mut text = format!(
            "# NOTE: The assertions are in the form of utils/update_mir_test_checks.py\n\
             # RUN: llc {TRIPLE} -run-pass={} -verify-machineinstrs %s -o - | FileCheck %s\n",
            pass.name
        );
        for Case { name, rule, mir, .. } in cases {
            let (head, code) = mir
                .split_once("\n\n")
                .or_else(|| mir.split_once("bb.0:\n"))
                .expect("it has a block");
            let label = if head.contains("bb.0:") { "\n\n" } else { "bb.0:\n" };
            text += &format!(
                "{head}{label}{}{code}",
                commented("    ; ", file_check::for_mir(name, bodies[&**name]))
            );
            self.cases.push((
                name.clone(),
                with.has_fired(name, pass.rules.id_of(rule).expect("it is in the table")),
            ));
        }
        self.mir =
            Some(Test { text, outputs: [with, without].map(|run| run.output.text().into()) });
        Ok(())
    }

    fn add_ir(&mut self, passes: [&Pass; 2], cases: &[Case]) -> Result<()> {
        let (mut functions, mut declarations) = (Vec::new(), BTreeSet::new());
        for Case { name, rule, bare, .. } in cases {
            let mut translator = Translator::new(bare);
            match translator.define(name, bare) {
                Ok(lines) => functions.push((name, lines)),
                Err(opcode) => {
                    _ = self.gaps.insert(format!(
                        "{rule} has no IR test: the lab cannot write {opcode} as IR"
                    ))
                }
            }
            declarations.extend(translator.declarations);
        }
        if functions.is_empty() {
            return Ok(());
        }
        let module = |checks: &dyn Fn(&str) -> String| {
            let define = |(name, lines): &(&String, Vec<String>)| {
                format!("\n{}\n{}{}", lines[0], checks(name), commented("", lines[1..].to_vec()))
            };
            let declarations = commented("", declarations.iter().cloned().collect());
            format!(
                "{}{}{declarations}",
                String::from_iter(functions.iter().map(define)),
                if declarations.is_empty() { "" } else { "\n" }
            )
        };
        let level = if passes[0].stage == Stage::Unoptimized { "-O0" } else { "-O2" };
        let mut flags =
            Vec::from([TRIPLE, level, "-global-isel", "-global-isel-abort=2"].map(String::from));
        let compile = |flags: &[String]| {
            let [with, without] =
                passes.map(|pass| compile_ir(pass, &module(&|_| String::new()), flags));
            Ok::<_, gisel_files::Error>([with?, without?])
        };
        let (mut outputs, mut script) = (compile(&flags)?, "llc");
        let checks = if outputs[0] != outputs[1] {
            module(&|name| commented("; ", file_check::for_assembly(name, &outputs[0])))
        } else {
            // Later passes come to the same code, so only the MIR shows the rule.
            flags.push(format!("-stop-after={}", passes[0].name));
            (outputs, script) = (compile(&flags)?, "mir");
            let bodies = HashMap::<_, _>::from_iter(
                gisel_llvm::functions(&outputs[0]).into_iter().map(|it| (it.name, it.body)),
            );
            module(&|name| commented("  ; ", file_check::for_mir(name, bodies[name])))
        };
        let text = format!(
            "; NOTE: The assertions are in the form of utils/update_{script}_test_checks.py\n\
             ; RUN: llc {} -verify-machineinstrs %s -o - | FileCheck %s\n{checks}",
            flags.join(" ")
        );
        self.ir = Some(Test { text, outputs });
        Ok(())
    }

    fn add_alive(&mut self, cases: &[Case]) {
        let (mut text, mut declarations) = (String::new(), BTreeSet::new());
        for Case { name, rule, rewritten, .. } in cases {
            let Some([before, after]) = rewritten else { continue };
            let (mut translator, suffix) = (
                Translator::new(before),
                if text.is_empty() { String::new() } else { format!("_{name}") },
            );
            match [("src", before), ("tgt", after)]
                .map(|(side, it)| translator.define(&format!("{side}{suffix}"), it))
            {
                [Ok(source), Ok(target)] => {
                    text +=
                        &format!("; {name}\n{}\n{}\n", commented("", source), commented("", target))
                }
                [Err(opcode), _] | [_, Err(opcode)] => {
                    self.gaps.insert(format!(
                        "{rule} has no pair for Alive2: the lab cannot write {opcode} as IR"
                    ));
                }
            }
            declarations.extend(translator.declarations);
        }
        self.alive =
            (!text.is_empty()).then(|| text + &commented("", declarations.into_iter().collect()));
    }
}

fn commented(start: &str, lines: Vec<String>) -> String {
    lines.iter().map(|line| format!("{start}{line}\n")).collect()
}

/// A scalar and a vector case for each pattern, and the first of those flagged, commuted and with second uses.
fn cases_of(runner: &Runner) -> Result<Vec<Case>> {
    let (rule, stage, sketches) = (runner.rule().name(), runner.alone().stage, sketches(runner)?);
    let mut cases = Vec::<Case>::new();
    for (number, sketch) in sketches.iter().enumerate() {
        let mut plain =
            Vec::from_iter(sketch.typings(stage).into_iter().map(|it| Instance::new(sketch, it)));
        plain.sort_by_key(Instance::oddity);
        let usual = |has_vectors| {
            plain.iter().filter(move |it| it.has_vectors() == has_vectors).take(MAX_TYPINGS)
        };
        let mut tried = Vec::new();
        for instance in usual(false).chain(usual(true)) {
            tried.extend(instance.with_each_choice(MAX_TYPINGS).0);
            tried.extend(
                runner
                    .looks_at_operands()
                    .then(|| instance.with_known_operands())
                    .into_iter()
                    .flatten(),
            );
        }
        let mut fired = runner.fire(tried)?;
        fired.sort_by_key(|it| it.instance.complexity());
        let first = |has_vectors| fired.iter().find(|it| it.instance.has_vectors() == has_vectors);
        let Some(main) = first(false).or(first(true)).map(|it| &it.instance) else { continue };

        let mut chosen = Vec::new();
        for (kind, has_vectors) in [("scalar", false), ("vector", true)] {
            let missed = || usual(has_vectors).next().map(|it| (it.clone(), None));
            let found = first(has_vectors)
                .map(|it| (it.instance.clone(), runner.rewritten(it)))
                .or_else(missed);
            chosen
                .extend(found.map(|(instance, rewritten)| (kind.to_owned(), instance, rewritten)));
        }
        // LLVM hands these on, so a pair without them would hide the most common fault.
        let flagged = main.optional_flags(0).iter().map(|flag| main.with(|it| it.flags[0] |= flag));
        for fired in runner.fire(flagged.collect())? {
            let kind = keywords(fired.instance.flags[0]).trim_end().replace(' ', "_");
            chosen.push((kind, fired.instance.clone(), runner.rewritten(&fired)));
        }
        let commutes = |node: &usize| {
            let node = &sketch.nodes[*node];
            node.opcode.traits().contains(Traits::COMMUTATIVE) && node.inputs[0] != node.inputs[1]
        };
        for (count, node) in (0..sketch.nodes.len()).filter(commutes).enumerate() {
            let kind =
                if count == 0 { "commuted".into() } else { format!("commuted{}", count + 1) };
            chosen.push((kind, main.with(|it| it.commuted = Some(node)), None));
        }
        chosen.extend(
            (sketch.nodes.len() > 1)
                .then(|| ("second_use".into(), main.with(|it| it.has_second_uses = true), None)),
        );

        let stem = if sketches.len() > 1 { format!("{rule}_{}", number + 1) } else { rule.into() };
        for (kind, instance, rewritten) in chosen {
            let name = format!("{stem}_{kind}");
            let (mir, bare) =
                (instance.text(&name, stage, Style::Llvm), instance.function(stage, Style::Bare));
            let is_valid = instance.function(stage, Style::Llvm).is_some();
            cases.extend(bare.filter(|_| is_valid).map(|bare| Case {
                name,
                rule,
                mir,
                bare,
                rewritten,
            }));
        }
    }
    Ok(cases)
}
