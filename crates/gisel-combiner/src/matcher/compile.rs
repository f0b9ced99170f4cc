//! Turns a pattern and its guards into checks, and its names into slots.

use gisel_mir::{Opcode, Ty};
use gisel_pattern::{Condition, Edge, Language, Name, Pattern, Shape};

use super::bindings::Slot;
use super::check::{Check, Input, Opcodes};

pub(super) struct CompiledPattern {
    /// Those of the root and of what its own inputs come from, and the rest.
    pub checks: [Vec<Check>; 2],
    /// By name: where it is first bound.
    pub slots: [Option<Slot>; Name::LIMIT],
    /// The slots that have an instruction.
    pub insts: Vec<Slot>,
    language: Language,
    next_slot: u8,
}

impl CompiledPattern {
    pub fn new(root: Opcode, pattern: &Pattern, language: Language) -> Self {
        let (checks, slots) = (Default::default(), [None; _]);
        let mut compiled = Self { checks, slots, insts: Vec::new(), language, next_slot: 3 };
        compiled.slots[usize::from(Name::ROOT.0)] = Some(Slot::ROOT);
        compiled.add_inst(Slot::ROOT, Slot(1), &[root], pattern, 0);
        compiled
    }

    pub fn slot(&self, name: Name) -> Slot {
        self.slots[usize::from(name.0)]
            .expect("every pattern of a clause binds the names that it uses")
    }

    fn new_slots(&mut self, count: u8) -> Slot {
        self.next_slot += count;
        Slot(self.next_slot - count)
    }

    /// The instruction at `slot`, which is `depth` below the root, has its head's inputs at `head`.
    fn add_inst(
        &mut self,
        slot: Slot,
        head: Slot,
        opcodes: &[Opcode],
        pattern: &Pattern,
        depth: usize,
    ) {
        self.insts.push(slot);
        let (checks, count) = (&mut self.checks[usize::from(depth > 1)], pattern.inputs.len());
        checks.extend((!pattern.flags.is_empty()).then_some(Check::Flags(slot, pattern.flags)));
        checks.extend(pattern.has_one_use.then_some(Check::ResultHasOneUse(slot)));
        if opcodes
            .iter()
            .any(|it| it.is_variadic() && (!pattern.is_open || count > it.input_count()))
        {
            checks.push(Check::InputCount(
                slot,
                count..=if pattern.is_open { usize::MAX } else { count },
            ));
        }

        // How many registers the head has given so far, while that is sure.
        let mut registers = Some(0);
        for (index, input) in pattern.inputs.iter().enumerate() {
            let is_always =
                |register| opcodes.iter().all(|it| it.takes_register(index) == Some(register));
            let in_head = registers.filter(|count| *count < 2 && is_always(true));
            registers = registers.filter(|_| is_always(true) || is_always(false));
            registers = registers.map(|count: u8| count + u8::from(is_always(true)));
            let operand = Input(slot, index);
            // A constant's value is part of what it is.
            let is_near = depth == 0 || (depth == 1 && opcodes == [Opcode::Constant]);
            let checks = &mut self.checks[usize::from(!is_near)];
            match input.shape {
                Shape::Any if input.name.is_none() => {}
                Shape::Predicate(predicate) => checks.push(Check::Predicate(operand, predicate)),
                Shape::Literal(value) if is_always(false) => {
                    checks.push(Check::Immediate(operand, value))
                }
                _ => {
                    let own = in_head
                        .map_or_else(|| self.load(operand, depth), |place| Slot(head.0 + place));
                    self.add_register(own, input.name, &input.shape, depth);
                }
            }
        }
    }

    fn load(&mut self, operand: Input, depth: usize) -> Slot {
        let slot = self.new_slots(1);
        self.checks[usize::from(depth > 0)].push(Check::Register(operand, slot));
        slot
    }

    /// The register at `slot` is an input of an instruction that is `depth` below the root.
    fn add_register(&mut self, slot: Slot, name: Option<Name>, shape: &Shape, depth: usize) {
        let first = name.map(|name| *self.slots[usize::from(name.0)].get_or_insert(slot));
        self.checks[1].extend(first.filter(|first| *first != slot).map(
            |first| match self.language {
                Language::TableGen => Check::SameSource(first, slot),
                Language::Cpp => Check::SameReg(first, slot),
            },
        ));
        let level = usize::from(depth > 0);
        match shape {
            Shape::Any | Shape::Predicate(_) => {}
            Shape::Literal(literal) => self.checks[level].push(Check::Literal(slot, *literal)),
            Shape::Constant(value) => self.checks[level].push(Check::Constant(slot, *value)),
            Shape::Inst(edge, nested) => {
                let (inputs, opcodes) = (self.new_slots(2), Opcodes::new(&nested.opcodes));
                let through_copies = *edge != Edge::Def;
                self.checks[level].push(Check::Def { slot, through_copies, opcodes, inputs });
                self.add_inst(slot, inputs, &nested.opcodes, nested, depth + 1);
            }
        }
    }

    pub fn guard(&self, condition: &Condition) -> Check {
        let slot = |name: &Name| self.slot(*name);
        match condition {
            Condition::OneUse(name) => Check::OneUse(slot(name)),
            Condition::CanReplace(old, new) => Check::CanReplace(slot(old), slot(new)),
            Condition::SameType(first, second) => Check::SameType(slot(first), slot(second)),
            Condition::Scalar(name) => Check::Type(slot(name), Ty::is_scalar),
            Condition::Vector(name) => Check::Type(slot(name), Ty::is_vector),
            Condition::Pointer(name) => Check::Type(slot(name), |ty| ty.element().is_pointer()),
            Condition::MayBuild(opcode, names) => {
                Check::MayBuild(*opcode, names.iter().map(slot).collect())
            }
            Condition::Target(hook, name) => Check::Target(*hook, slot(name)),
            Condition::UsedBy(opcodes) => Check::UsedBy(Opcodes::new(opcodes)),
            Condition::Follows(opcodes) => Check::Follows(Opcodes::new(opcodes)),
            Condition::Jumps => Check::Jumps,
        }
    }
}
