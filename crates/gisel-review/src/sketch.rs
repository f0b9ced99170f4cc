//! Code that a rule matches, with its types, flags and free operands left open.

mod of_code;
mod of_entry;
mod of_pattern;
mod typing;

use gisel_combiner::Rule;
use gisel_mir::{Flags, Opcode, Traits, Ty};
use gisel_pattern::{Apply, Value as Kind};

pub(crate) use self::of_code::discover;

/// A tree of instructions. The root is the first of its nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sketch {
    pub values: Vec<Value>,
    pub nodes: Vec<Node>,
    pub slots: Vec<Slot>,
    /// By value, if it was made from code.
    pub seen_types: Vec<Ty>,
}

/// A register.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Value {
    pub name: String,
    pub origin: Origin,
    /// Where the pattern fixes it.
    pub ty: Option<Ty>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    Free,
    /// Of this node.
    Result(usize),
    Literal(i64),
    Constant(Kind),
}

/// An instruction. Its numbers are those of values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    pub opcode: Opcode,
    /// Those that it must have.
    pub flags: Flags,
    pub results: Vec<usize>,
    pub inputs: Vec<Input>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Input {
    Value(usize),
    Slot(usize),
    /// As MIR.
    Fixed(String),
}

/// An operand that is no register, and that the pattern leaves open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slot {
    /// The first node that has it.
    pub node: usize,
}

impl Sketch {
    /// One for each pattern of `rule` that is straight-line code.
    pub fn of_rule(rule: &Rule) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for clause in rule.declaration().into_iter().flat_map(|it| &it.clauses) {
            let own = match &clause.apply {
                Apply::Entry(entry, _) => vec![of_entry::sketch(entry)],
                _ => clause
                    .patterns
                    .iter()
                    .flat_map(|it| of_pattern::sketches(it, &clause.names))
                    .collect(),
            };
            for sketch in
                own.into_iter().filter(|it| it.nodes.iter().all(|node| is_plain(node.opcode)))
            {
                all.extend((!all.contains(&sketch)).then_some(sketch));
            }
        }
        all
    }

    /// Whether they differ at most in the types that they were seen with.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        (&self.values, &self.nodes) == (&other.values, &other.nodes)
    }

    /// Adds a free value, under `name` unless that is taken.
    fn add_value(&mut self, name: Option<&str>) -> usize {
        let is_free = |name: &&str| {
            name.starts_with(char::is_alphabetic) && self.values.iter().all(|it| it.name != *name)
        };
        let name =
            name.filter(is_free).map_or_else(|| format!("v.{}", self.values.len()), String::from);
        self.values.push(Value { name, origin: Origin::Free, ty: None });
        self.values.len() - 1
    }

    /// Adds a node that has yet to get its inputs.
    fn add_node(&mut self, opcode: Opcode, flags: Flags, results: Vec<usize>) -> usize {
        results
            .iter()
            .for_each(|result| self.values[*result].origin = Origin::Result(self.nodes.len()));
        self.nodes.push(Node { opcode, flags, results, inputs: Vec::new() });
        self.nodes.len() - 1
    }

    fn add_slot(&mut self, node: usize) -> Input {
        self.slots.push(Slot { node });
        Input::Slot(self.slots.len() - 1)
    }

    /// What a message calls the type of `class`: the first of its values that the rule names.
    pub fn class_name(&self, class: usize) -> String {
        let classes = self.classes();
        let mut alike =
            self.values.iter().zip(&classes).filter(|it| *it.1 == class).map(|it| &it.0.name);
        alike.find(|name| !name.contains('.')).unwrap_or(&self.values[class].name).replace('.', "")
    }

    /// What a message calls `node`.
    pub fn describe(&self, node: usize) -> String {
        let Node { opcode, results, .. } = &self.nodes[node];
        match results.first().map(|result| &self.values[*result].name) {
            Some(name) if !name.contains('.') => format!("the {opcode} of ${name}"),
            Some(name) => format!("the {opcode} of %{}", name.replace('.', "")),
            None => format!("the {opcode}"),
        }
    }
}

impl Node {
    /// Its registers, each with the number of its operand.
    pub fn registers(&self) -> impl Iterator<Item = (usize, usize)> {
        let inputs = self
            .inputs
            .iter()
            .map(|it| if let Input::Value(value) = it { Some(*value) } else { None });
        let all = self.results.iter().copied().map(Some).chain(inputs);
        all.enumerate().filter_map(|(operand, value)| Some((operand, value?)))
    }
}

/// Whether it can stand in one block, with nothing but registers, numbers, predicates and one access.
fn is_plain(opcode: Opcode) -> bool {
    use Opcode::*;
    let has_effects =
        opcode.traits().intersects(Traits::LOADS | Traits::STORES | Traits::TERMINATOR);
    (opcode.is_generic() || opcode == Copy)
        && !matches!(opcode, Phi | FrameIndex | GlobalValue | Vscale)
        && (!has_effects || matches!(opcode, Load | Sextload | Zextload | Store))
}

/// A predicate as MIR.
pub(crate) fn predicate_text(predicate: gisel_mir::Predicate) -> String {
    format!("{}pred({})", if predicate.is_integer() { "int" } else { "float" }, predicate.keyword())
}
