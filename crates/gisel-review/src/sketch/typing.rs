//! Gives the values of a sketch their types.

use std::collections::{HashMap, HashSet};

use gisel_combiner::Stage;
use gisel_mir::{Opcode, Ty};

use super::{Node, Sketch};
use crate::instance::Instance;
use crate::operands::{is_bit_count, is_boolean, is_float, may_be_pointer};

/// Each type of each class is tried with at most this many choices for the other classes.
const COMPLETIONS: usize = 3;
/// The search for those gives up after this many steps.
const MAX_STEPS: usize = 400;

/// Lanes, and the bits of each.
const VECTORS: [(u32, u32); 12] = [
    (2, 1),
    (4, 1),
    (2, 2),
    (3, 5),
    (2, 8),
    (8, 8),
    (16, 8),
    (4, 16),
    (8, 16),
    (2, 32),
    (4, 32),
    (2, 64),
];

fn all_types() -> impl Iterator<Item = Ty> {
    let vectors = VECTORS.map(|(lanes, bits)| Ty::vector(lanes, Ty::scalar(bits)));
    (1..=64).chain([128]).map(Ty::scalar).chain(vectors).chain([Ty::P0, Ty::vector(2, Ty::P0)])
}

/// The types that an instruction's other operands may have, if one has `ty`.
fn relatives(ty: Ty) -> Vec<Ty> {
    let (bits, lanes) = (ty.scalar_bits(), ty.lanes());
    let widths = [bits, 1, bits / 2, bits * 2, 64, 32, bits - 1, bits + 1, 16];
    let scalars = widths.into_iter().filter(|bits| (1..=128).contains(bits)).map(Ty::scalar);
    let mut all = Vec::from_iter(
        [ty].into_iter().chain(scalars.chain([Ty::P0]).map(|it| ty.with_element(it))),
    );
    all.extend([ty.element(), Ty::S1, Ty::S64, Ty::S32, Ty::P0, Ty::scalar(ty.bits().min(256))]);
    let counts =
        [2, 4, 3, 8, lanes / 2, lanes * 2].into_iter().filter(|lanes| (2..=32).contains(lanes));
    all.extend(counts.map(|lanes| Ty::vector(lanes, ty.element())));
    all.extend(
        [3, 4]
            .into_iter()
            .flat_map(|pieces| [bits * pieces, bits / pieces])
            .filter(|it| (1..=256).contains(it))
            .map(Ty::scalar),
    );
    all
}

impl Sketch {
    /// For each value, the first value that must have its type.
    pub fn classes(&self) -> Vec<usize> {
        let mut classes = Vec::from_iter(0..self.values.len());
        for node in &self.nodes {
            let mut firsts = HashMap::new();
            for (operand, value) in node.registers() {
                let Some(index) = type_index(node, operand) else { continue };
                let (a, b) = (classes[*firsts.entry(index).or_insert(value)], classes[value]);
                classes
                    .iter_mut()
                    .filter(|class| **class == a.max(b))
                    .for_each(|class| *class = a.min(b));
            }
        }
        classes
    }

    /// Whether some instruction reads `value`, or another of its type, as a float.
    pub fn is_float(&self, value: usize) -> bool {
        let classes = self.classes();
        let is_such = |node: &Node| {
            node.registers()
                .any(|it| classes[it.1] == classes[value] && is_float(node.opcode, it.0))
        };
        self.nodes.iter().any(is_such)
    }

    /// Types for all values, from the narrowest. Each class gets each type that it can have.
    pub fn typings(&self, stage: Stage) -> Vec<Vec<Ty>> {
        let classes = self.classes();
        let mut search =
            Search { sketch: self, stage, classes: &classes, valid: HashMap::new(), steps: 0 };
        let mut fixed = vec![None; classes.len()];
        self.values
            .iter()
            .zip(&classes)
            .for_each(|(value, class)| fixed[*class] = fixed[*class].or(value.ty));
        let open = Vec::from_iter(
            (0..classes.len()).filter(|it| classes[*it] == *it && fixed[*it].is_none()),
        );
        let starts = open.iter().flat_map(|class| all_types().map(|ty| Some((*class, ty))));
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for start in starts.chain([None]) {
            let (mut chosen, mut found) = (fixed.clone(), Vec::new());
            start.into_iter().for_each(|(class, ty)| chosen[class] = Some(ty));
            search.steps = 0;
            search.complete(&mut chosen, &mut found);
            all.extend(found.into_iter().filter(|typing| seen.insert(typing.clone())));
        }
        all.extend(Some(self.seen_types.clone()).filter(|it| !it.is_empty() && !seen.contains(it)));
        all.sort_by_key(|typing: &Vec<Ty>| {
            let most = |of: fn(Ty) -> u32| typing.iter().copied().map(of).max();
            (most(Ty::scalar_bits), most(Ty::lanes), typing.iter().map(|ty| ty.bits()).sum::<u32>())
        });
        all
    }
}

fn type_index(node: &Node, operand: usize) -> Option<usize> {
    match node.opcode {
        opcode if opcode == Opcode::Copy || opcode.is_intrinsic() => Some(0),
        opcode if opcode.is_variadic() => Some(usize::from(operand >= node.results.len())),
        opcode => opcode.type_index(operand),
    }
}

struct Search<'a> {
    sketch: &'a Sketch,
    stage: Stage,
    classes: &'a [usize],
    /// By node and the types of its registers.
    valid: HashMap<(usize, Vec<Ty>), bool>,
    steps: usize,
}

impl Search<'_> {
    /// `chosen` has the type of some classes.
    fn complete(&mut self, chosen: &mut [Option<Ty>], found: &mut Vec<Vec<Ty>>) {
        let (classes, nodes) = (self.classes, &self.sketch.nodes);
        self.steps += 1;
        if found.len() == COMPLETIONS
            || self.steps > MAX_STEPS
            || !(0..nodes.len()).all(|it| self.may_fit(it, chosen))
        {
            return;
        }
        let beside_known = |node: &Node| {
            let known = node.registers().find_map(|it| chosen[classes[it.1]])?;
            Some((
                node.registers().map(|it| classes[it.1]).find(|class| chosen[*class].is_none())?,
                known,
            ))
        };
        let any = || {
            classes.iter().find(|class| chosen[**class].is_none()).map(|class| (*class, Ty::S32))
        };
        let Some((class, known)) = nodes.iter().find_map(beside_known).or_else(any) else {
            return found.push(classes.iter().filter_map(|class| chosen[*class]).collect());
        };
        let mut tried = HashSet::new();
        for ty in relatives(known).into_iter().filter(|ty| tried.insert(*ty)) {
            chosen[class] = Some(ty);
            self.complete(chosen, found);
        }
        chosen[class] = None;
    }

    fn may_fit(&mut self, index: usize, chosen: &[Option<Ty>]) -> bool {
        let node = &self.sketch.nodes[index];
        let types = node.registers().map(|(_, value)| chosen[self.classes[value]]);
        let mut known =
            node.registers().zip(types).filter_map(|((operand, _), ty)| Some((operand, ty?)));
        if !known.all(|(operand, ty)| is_usual(node.opcode, operand, ty, self.stage)) {
            return false;
        }
        let types = node.registers().map(|(_, value)| chosen[self.classes[value]]);
        let Some(types) = types.collect::<Option<Vec<_>>>() else { return true };
        *self.valid.entry((index, types)).or_insert_with_key(|(_, types)| {
            let all = self.classes.iter().map(|class| chosen[*class].unwrap_or(Ty::S32));
            are_usual_together(node, types)
                && Instance::new(self.sketch, all.collect()).is_valid_at(index)
        })
    }
}

/// The verifier lets through much that no compiler makes, and that has no agreed meaning.
fn is_usual(opcode: Opcode, operand: usize, ty: Ty, stage: Stage) -> bool {
    let (bits, is_legalized) = (ty.scalar_bits(), stage.follows_legalizer());
    let fits_its_opcode = match opcode {
        Opcode::Bswap => bits.is_multiple_of(16),
        Opcode::Scmp | Opcode::Ucmp => operand > 0 || bits > 1,
        Opcode::Load | Opcode::Store | Opcode::Sextload | Opcode::Zextload => {
            bits.is_multiple_of(8)
        }
        _ if opcode.is_aarch64() => {
            bits >= 8
                && bits.is_power_of_two()
                && (!ty.is_vector() || [64, 128].contains(&ty.bits()))
        }
        _ => true,
    };
    fits_its_opcode
        && (!ty.element().is_pointer() || may_be_pointer(opcode, operand))
        && (!is_float(opcode, operand) || [16, 32, 64].contains(&bits))
        && (!is_boolean(opcode, operand) || bits == 1 || (is_legalized && bits == 32))
}

fn are_usual_together(node: &Node, types: &[Ty]) -> bool {
    use Opcode::*;
    let counts =
        node.registers().zip(types).filter(|((operand, _), _)| is_bit_count(node.opcode, *operand));
    let fits = |count: Ty| {
        types.iter().all(|ty| *ty == count)
            || (!count.is_vector() && [32, 64].contains(&count.bits()))
    };
    let has_one_element = match node.opcode {
        ExtractVectorElt | ShuffleVector | Fcopysign => types[0].element() == types[1].element(),
        InsertVectorElt => types[0].element() == types[2],
        opcode if opcode.name().starts_with("G_VECREDUCE") => types[0] == types[1].element(),
        _ => true,
    };
    let changes_lanes = node.opcode.is_variadic()
        || node.opcode.is_aarch64()
        || node.opcode.name().contains("VEC")
        || matches!(node.opcode, Bitcast | Select | Load | Store | Extract | Insert);
    counts.map(|it| *it.1).all(fits)
        && has_one_element
        && (changes_lanes || types.iter().all(|ty| ty.has_shape_of(types[0])))
}
