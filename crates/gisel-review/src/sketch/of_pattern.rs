//! The sketches of a declared pattern.

use gisel_mir::Opcode;
use gisel_pattern::{Name, Pattern, Shape, Value as Kind};

use super::{Input, Origin, Sketch, predicate_text};

/// One for each choice of opcodes, as far as going through all lists in step finds them.
pub(super) fn sketches(pattern: &Pattern, names: &[String]) -> Vec<Sketch> {
    let nested = pattern.all_inputs().into_iter().filter_map(|input| match &input.shape {
        Shape::Inst(_, nested) => Some(nested.opcodes.len()),
        _ => None,
    });
    let most = nested.max().unwrap_or(1);
    let choices =
        (0..pattern.opcodes.len()).flat_map(|root| (0..most).map(move |rest| (root, rest)));
    let sketch = |(root, choice): (usize, usize)| {
        let mut sketcher = Sketcher { sketch: Sketch::default(), names, bound: Vec::new(), choice };
        let opcode = pattern.opcodes[root];
        let result = (opcode.result_count() > 0).then(|| sketcher.value(Some(Name::ROOT)));
        sketcher.add(opcode, pattern, result);
        sketcher.sketch
    };
    choices.map(sketch).collect()
}

struct Sketcher<'n> {
    sketch: Sketch,
    names: &'n [String],
    bound: Vec<(Name, usize)>,
    /// Which of its opcodes each nested instruction has.
    choice: usize,
}

impl Sketcher<'_> {
    fn add(&mut self, opcode: Opcode, pattern: &Pattern, first_result: Option<usize>) {
        let is_unmerge = opcode == Opcode::UnmergeValues;
        let others = Vec::from_iter(
            (1..opcode.result_count() + usize::from(is_unmerge)).map(|_| self.value(None)),
        );
        let node = self.sketch.add_node(
            opcode,
            pattern.flags,
            first_result.into_iter().chain(others).collect(),
        );
        let pieces = if opcode.is_variadic() && pattern.is_open && !is_unmerge { 2 } else { 0 };
        for index in 0..pattern.inputs.len().max(opcode.input_count()).max(pieces) {
            let (name, shape) =
                pattern.inputs.get(index).map_or((None, &Shape::Any), |it| (it.name, &it.shape));
            let input = match (shape, opcode.takes_register(index)) {
                (Shape::Predicate(predicate), _) => Input::Fixed(predicate_text(*predicate)),
                (Shape::Literal(value), Some(false)) => Input::Fixed(value.to_string()),
                (_, Some(false)) => self.sketch.add_slot(node),
                _ => Input::Value(self.register(name, shape)),
            };
            self.sketch.nodes[node].inputs.push(input);
        }
    }

    fn register(&mut self, name: Option<Name>, shape: &Shape) -> usize {
        let value = self.value(name);
        let origin = match shape {
            Shape::Any | Shape::Predicate(_) => return value,
            Shape::Literal(literal) => Origin::Literal(*literal),
            Shape::Constant(kind) => Origin::Constant(*kind),
            Shape::Inst(_, nested) => {
                let opcode = nested.opcodes[self.choice % nested.opcodes.len()];
                match (opcode, nested.inputs.first().map(|it| &it.shape)) {
                    (Opcode::Constant, Some(Shape::Literal(literal))) => Origin::Literal(*literal),
                    (Opcode::Constant, _) => Origin::Constant(Kind::Int),
                    (Opcode::Fconstant, _) => Origin::Constant(Kind::Float),
                    _ => {
                        self.add(opcode, nested, Some(value));
                        return value;
                    }
                }
            }
        };
        self.sketch.values[value].origin = origin;
        value
    }

    fn value(&mut self, name: Option<Name>) -> usize {
        if let Some((_, value)) = self.bound.iter().find(|it| Some(it.0) == name) {
            return *value;
        }
        let value = self.sketch.add_value(name.map(|name| &*self.names[usize::from(name.0)]));
        self.bound.extend(name.map(|name| (name, value)));
        value
    }
}
