//! Sketches for a rule without a pattern, from code on which it fires.

use std::collections::BTreeMap;
use std::fmt::Write;

use gisel_combiner::{Firing, Pass, Requeue, Step};
use gisel_experiment::{MirFile, TargetOptions, stream_for};
use gisel_mir::{Flags, Function, Inst, Opcode, Operand, Reg, Ty};
use gisel_pattern::Value as Kind;

use super::{Input, Origin, Sketch, is_plain, predicate_text};

const MAX_DEPTH: usize = 3;
const MAX_FIRINGS: usize = 24;
const STREAM_FUNCTIONS: u64 = 300;

/// What small trees are made of.
const BINARY: [&str; 16] = [
    "ADD", "SUB", "MUL", "AND", "OR", "XOR", "SHL", "LSHR", "ASHR", "UDIV", "SDIV", "UREM", "SMIN",
    "SMAX", "UMIN", "UMAX",
];
const UNARY: [&str; 5] = ["ABS", "BSWAP", "BITREVERSE", "CTPOP", "FREEZE"];
const LEAVES: [&str; 6] = ["%x", "%y", "%zero", "%one", "%ones", "%eight"];

/// For some firings of the one rule of `pass`: ever deeper sketches of the code there.
///
/// It looks in a synthetic stream, and then among all small trees of integer arithmetic.
pub(crate) fn discover(pass: &Pass) -> Vec<[Sketch; MAX_DEPTH]> {
    let mut stream = stream_for(pass.stage, 0);
    (stream.size, stream.idiom_percent) = (Some(30), 60);
    let mut recorder = Recorder(Vec::new());
    recorder.watch(pass, &stream.module(0..STREAM_FUNCTIONS));
    let mut trees = pass.rules.rules()[0].roots().flat_map(small_trees);
    while recorder.0.is_empty()
        && let Some(function) = trees.next()
    {
        recorder.watch(pass, &function);
    }
    recorder.0
}

struct Recorder(Vec<[Sketch; MAX_DEPTH]>);

impl Recorder {
    fn watch(&mut self, pass: &Pass, module: &str) {
        let file = MirFile::read(module, &TargetOptions::default()).expect("it has no IR");
        for entry in file.functions() {
            // A root may not take such operands, and a loop is not this search's business.
            let Ok(mut function) = file.parse(entry) else { continue };
            _ = file
                .with_context(entry, |it| pass.run_watched(&mut function, it, None, &mut [self]));
        }
    }
}

impl Requeue for Recorder {
    fn allows(&mut self, function: &Function, _: Firing, root: Inst) -> bool {
        if is_plain(function.opcode(root)) {
            let sketches = std::array::from_fn(|depth| sketch(function, root, depth));
            if self.0.iter().all(|known| !known[1].has_shape_of(&sketches[1])) {
                self.0.push(sketches);
            }
        }
        self.0.len() < MAX_FIRINGS
    }

    fn edited(&mut self, _: &mut Step<'_, '_>) {}
}

/// A function for each left operand of `root`, with every right one. No instruction has a second use.
fn small_trees(root: Opcode) -> impl Iterator<Item = String> {
    let pairs =
        LEAVES[..2].iter().flat_map(|a| LEAVES.iter().flat_map(move |b| [[*a, *b], [*b, *a]]));
    let pairs = std::collections::BTreeSet::from_iter(pairs);
    let binary =
        BINARY.iter().flat_map(|name| pairs.iter().map(move |[a, b]| format!("G_{name} {a}, {b}")));
    let unary = UNARY.iter().flat_map(|name| ["%x", "%y"].map(|a| format!("G_{name} {a}")));
    let operands =
        Vec::from_iter(LEAVES.iter().map(|it| it.to_string()).chain(binary).chain(unary));
    // Of two mirror images, one will do.
    let mut lefts = operands.clone();
    lefts.retain(|it| it.find("%y").is_none_or(|y| it.find("%x").is_some_and(|x| x < y)));
    lefts.into_iter().map(move |left| {
        let mut text = String::from(
            "---\nname: f\nbody: |\n  bb.0:\n    %x:_(s32) = COPY $w0\n    %y:_(s32) = COPY $w1\n",
        );
        for (leaf, value) in LEAVES[2..].iter().zip([0, 1, -1, 8]) {
            _ = writeln!(text, "    {leaf}:_(s32) = G_CONSTANT i32 {value}");
        }
        let rights = if root.input_count() == 2 { &operands[..] } else { &operands[..1] };
        for (index, right) in rights.iter().enumerate() {
            let named = [("l", &left), ("r", right)].map(|(side, operand)| {
                if operand.starts_with('%') {
                    return operand.clone();
                }
                _ = writeln!(text, "    %{side}{index}:_(s32) = {operand}");
                format!("%{side}{index}")
            });
            let inputs = named[..root.input_count().min(2)].join(", ");
            _ = writeln!(text, "    %t{index}:_(s32) = {root} {inputs}\n    $w0 = COPY %t{index}");
        }
        text + "...\n"
    })
}

/// The instructions down to `depth` below `root`, and any constants that they read.
fn sketch(function: &Function, root: Inst, depth: usize) -> Sketch {
    let mut sketcher = Sketcher { function, sketch: Sketch::default(), values: BTreeMap::new() };
    sketcher.add(root, depth);
    sketcher.sketch
}

struct Sketcher<'f> {
    function: &'f Function,
    sketch: Sketch,
    values: BTreeMap<Reg, usize>,
}

impl Sketcher<'_> {
    fn add(&mut self, inst: Inst, depth: usize) {
        let (results, inputs) =
            self.function.operands(inst).split_at(self.function.result_count(inst));
        let results = results.iter().filter_map(|it| it.reg()).map(|reg| self.value(reg)).collect();
        let node = self.sketch.add_node(self.function.opcode(inst), Flags::empty(), results);
        for input in inputs {
            let input = match *input {
                Operand::Reg(operand) => Input::Value(self.register(operand.reg, depth)),
                Operand::Predicate(predicate) => Input::Fixed(predicate_text(predicate)),
                Operand::Intrinsic(_) => Input::Fixed(self.function.operand_text(*input)),
                _ => self.sketch.add_slot(node),
            };
            self.sketch.nodes[node].inputs.push(input);
        }
    }

    fn register(&mut self, reg: Reg, depth: usize) -> usize {
        let (function, value) = (self.function, self.value(reg));
        let is_new = self.sketch.values[value].origin == Origin::Free;
        let Some(def) = function.def(reg).filter(|_| is_new) else { return value };
        match (function.opcode(def), function.operands(def).last()) {
            (Opcode::Constant, Some(Operand::Int(id))) => {
                let literal = function.int(*id).to_i64().map(Origin::Literal);
                self.sketch.values[value].origin = literal.unwrap_or(Origin::Constant(Kind::Int));
            }
            (Opcode::Fconstant, _) => {
                self.sketch.values[value].origin = Origin::Constant(Kind::Float)
            }
            (opcode, _) if depth > 0 && is_plain(opcode) && opcode != Opcode::Copy => {
                self.add(def, depth - 1)
            }
            _ => {}
        }
        value
    }

    fn value(&mut self, reg: Reg) -> usize {
        let name = ["root", "a", "b", "c", "d", "e", "f"].get(self.values.len()).copied();
        *self.values.entry(reg).or_insert_with(|| {
            self.sketch
                .seen_types
                .push(Some(self.function.ty(reg)).filter(|ty| ty.is_valid()).unwrap_or(Ty::S64));
            self.sketch.add_value(name)
        })
    }
}
