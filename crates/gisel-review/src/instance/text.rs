//! An instance as MIR.

use gisel_combiner::Stage;
use gisel_mir::{Float, FloatFormat, Function, Opcode, ParseOptions, Ty};

use super::{Fill, Instance};
use crate::operands::keywords;
use crate::sketch::{Input, Node, Origin};

/// Where a function's arguments come from, and its results go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Made-up registers of any size, such as `$arg_x`, which only the lab takes.
    Bare,
    /// AArch64's registers, with casts where a type fits none.
    Llvm,
}

impl Instance<'_> {
    /// The document of a function called `name`, as the pass at `stage` takes it.
    pub fn text(&self, name: &str, stage: Stage, style: Style) -> String {
        let mut writer = Writer::new(self, style);
        writer.node(0);
        let inner = self
            .sketch
            .nodes
            .iter()
            .enumerate()
            .filter(|(node, _)| *node == 0 || self.has_second_uses);
        let arguments = std::mem::take(&mut writer.taken);
        let results = Vec::from_iter(
            inner.flat_map(|(_, node)| &node.results).map(|value| writer.result(*value)),
        );
        let results = Vec::from_iter(results.iter().map(|it| format!(" implicit {it}")));
        let is_legalized = stage.follows_legalizer();
        let legalized = if is_legalized { "legalized:       true\n" } else { "" };
        let live = match arguments.is_empty() {
            true => String::new(),
            false => format!(
                "    liveins: {}\n\n",
                Vec::from_iter(arguments.iter().map(|it| format!("${it}"))).join(", ")
            ),
        };
        format!(
            "---\nname:            {name}\n{legalized}tracksRegLiveness: true\nbody:             |\n  bb.0:\n{live}{}    RET_ReallyLR{}\n...\n",
            String::from_iter(writer.lines.iter().map(|line| format!("    {line}\n"))),
            results.join(",")
        )
    }

    /// The function, unless its choices do not go together.
    pub fn function(&self, stage: Stage, style: Style) -> Option<Function> {
        let text = self.text("f", stage, style);
        Function::parse(
            text.trim_start_matches("---\n").trim_end_matches("...\n"),
            &ParseOptions::default(),
        )
        .ok()
    }

    /// Whether the verifier takes `node` with its types.
    pub fn is_valid_at(&self, node: usize) -> bool {
        let (node, writer) = (&self.sketch.nodes[node], Writer::new(self, Style::Bare));
        let inputs = std::collections::BTreeSet::from_iter(
            node.registers().skip(node.results.len()).map(|it| it.1),
        );
        let inputs =
            inputs.iter().map(|value| format!("    {} = G_IMPLICIT_DEF\n", writer.typed(*value)));
        let text = format!(
            "name: f\nbody: |\n  bb.0:\n{}    {}\n",
            String::from_iter(inputs),
            writer.line(node, "", false)
        );
        Function::parse(&text, &ParseOptions::default()).is_ok()
    }
}

struct Writer<'a> {
    instance: &'a Instance<'a>,
    style: Style,
    lines: Vec<String>,
    /// By value.
    is_written: Vec<bool>,
    /// The physical registers that are in use.
    taken: Vec<String>,
    /// Arguments are read before all else.
    argument_lines: usize,
}

impl<'a> Writer<'a> {
    fn new(instance: &'a Instance<'a>, style: Style) -> Self {
        let is_written = vec![false; instance.types.len()];
        Self {
            instance,
            style,
            lines: Vec::new(),
            is_written,
            taken: Vec::new(),
            argument_lines: 0,
        }
    }

    fn name(&self, value: usize) -> String {
        match self.instance.fills[value] {
            Fill::Same(first) => self.name(first),
            _ => format!("%{}", self.instance.sketch.values[value].name.replace('.', "")),
        }
    }

    fn typed(&self, value: usize) -> String {
        format!("{}:_({})", self.name(value), self.instance.types[value])
    }

    fn node(&mut self, index: usize) {
        let node = &self.instance.sketch.nodes[index];
        node.results.iter().for_each(|result| self.is_written[*result] = true);
        node.registers().for_each(|(_, value)| self.value(value));
        let flags = keywords(node.flags | self.instance.flags[index]);
        self.lines.push(self.line(node, &flags, self.instance.commuted == Some(index)));
    }

    fn line(&self, node: &Node, flags: &str, is_commuted: bool) -> String {
        let results =
            Vec::from_iter(node.results.iter().map(|value| self.typed(*value))).join(", ");
        let mut inputs = Vec::from_iter(node.inputs.iter().map(|input| match input {
            Input::Value(value) => self.name(*value),
            Input::Slot(slot) => self.instance.slots[*slot].clone(),
            Input::Fixed(text) => text.clone(),
        }));
        if is_commuted {
            inputs.swap(0, 1);
        }
        let ty = node
            .registers()
            .next()
            .map(|(_, value)| self.instance.types[value])
            .unwrap_or(Ty::NONE);
        let access = match node.opcode {
            Opcode::Load => format!(" :: (load ({ty}))"),
            Opcode::Sextload | Opcode::Zextload => " :: (load (s8))".into(),
            Opcode::Store => format!(" :: (store ({ty}))"),
            _ => String::new(),
        };
        let equals = if results.is_empty() { "" } else { " = " };
        format!("{results}{equals}{flags}{} {}{access}", node.opcode, inputs.join(", "))
            .trim_end()
            .to_owned()
    }

    fn value(&mut self, value: usize) {
        if std::mem::replace(&mut self.is_written[value], true) {
            return;
        }
        let (name, ty) = (self.name(value), self.instance.types[value]);
        let int = |number| format!("G_CONSTANT {}", int(ty.scalar_bits(), number));
        match (self.instance.sketch.values[value].origin, self.instance.fills[value]) {
            (Origin::Result(node), _) => self.node(node),
            (_, Fill::Same(first)) => self.value(first),
            (_, Fill::Argument) => self.argument(&name, ty),
            (_, Fill::Undef) => self.lines.push(format!("{name}:_({ty}) = G_IMPLICIT_DEF")),
            (_, Fill::Int(numbers)) => self.constant(&name, ty, numbers.map(int)),
            (_, Fill::Float(number)) => {
                self.constant(
                    &name,
                    ty,
                    [number; 2].map(|it| format!("G_FCONSTANT {}", float(ty.scalar_bits(), it))),
                );
            }
            (_, Fill::Masked(mask)) => {
                self.argument(&format!("{name}_any"), ty);
                self.constant(&format!("{name}_mask"), ty, [mask; 2].map(int));
                self.lines.push(format!("{name}:_({ty}) = G_AND {name}_any, {name}_mask"));
            }
        }
    }

    /// `lanes` make its even and its odd lanes.
    fn constant(&mut self, name: &str, ty: Ty, lanes: [String; 2]) {
        if !ty.is_vector() {
            return self.lines.push(format!("{name}:_({ty}) = {}", lanes[0]));
        }
        let kinds = if lanes[0] == lanes[1] { 1 } else { 2 };
        self.lines.extend(
            (0..kinds).map(|kind| format!("{name}_{kind}:_({}) = {}", ty.element(), lanes[kind])),
        );
        let elements =
            Vec::from_iter((0..ty.lanes() as usize).map(|lane| format!("{name}_{}", lane % kinds)));
        self.lines.push(format!("{name}:_({ty}) = G_BUILD_VECTOR {}", elements.join(", ")));
    }

    fn argument(&mut self, name: &str, ty: Ty) {
        let (read, cast) = match holder(ty) {
            _ if self.style == Style::Bare => {
                (format!("{name}:_({ty}) = COPY $arg_{}", &name[1..]), None)
            }
            Some(whole) if whole == ty => {
                (format!("{name}:_({ty}) = COPY ${}", self.register(ty)), None)
            }
            Some(whole) => (
                format!("{name}_in:_({whole}) = COPY ${}", self.register(whole)),
                Some(format!("G_TRUNC {name}_in")),
            ),
            None => (
                format!("{name}_at:_(p0) = COPY ${}", self.register(Ty::P0)),
                Some(format!("G_LOAD {name}_at :: (load ({ty}), align 16)")),
            ),
        };
        self.lines.insert(self.argument_lines, read);
        self.argument_lines += 1;
        self.lines.extend(cast.map(|cast| format!("{name}:_({ty}) = {cast}")));
    }

    /// What the return reads for `value`.
    fn result(&mut self, value: usize) -> String {
        let (mut name, ty) = (self.name(value), self.instance.types[value]);
        let Some(whole) = holder(ty).filter(|_| self.style == Style::Llvm) else { return name };
        if whole != ty {
            self.lines.push(format!("{name}_out:_({whole}) = G_ZEXT {name}"));
            name += "_out";
        }
        let register = self.register(whole);
        self.lines.push(format!("${register} = COPY {name}"));
        format!("${register}")
    }

    fn register(&mut self, ty: Ty) -> String {
        let letter = match (ty.is_vector(), ty.bits()) {
            (false, 32) => 'w',
            (false, 64) => 'x',
            (_, 64) => 'd',
            _ => 'q',
        };
        let is_general = |letter| matches!(letter, 'w' | 'x');
        let number =
            self.taken.iter().filter(|it| it.starts_with(is_general) == is_general(letter)).count();
        self.taken.push(format!("{letter}{number}"));
        format!("{letter}{number}")
    }
}

/// The narrowest type with the lanes of `ty` that fills a register.
fn holder(ty: Ty) -> Option<Ty> {
    let sizes = if ty.is_vector() { &[64, 128][..] } else { &[32, 64, 128] };
    let size = sizes.iter().find(|size| **size >= ty.bits() && size.is_multiple_of(ty.lanes()))?;
    Some(if *size == ty.bits() { ty } else { ty.with_scalar_bits(size / ty.lanes()) })
}

/// `number` as a signed integer of so many `bits`.
pub(super) fn wrapped(bits: u32, number: i128) -> i128 {
    let unused = 128 - bits.min(128);
    number << unused >> unused
}

pub(super) fn int(bits: u32, number: i128) -> String {
    match bits {
        1 => format!("i1 {}", number & 1 == 1),
        _ => format!("i{bits} {}", wrapped(bits, number)),
    }
}

pub(super) fn float(bits: u32, number: f64) -> String {
    match bits {
        16 => format!("half 0xH{:04X}", Float::from_f64(FloatFormat::Half, number).bits),
        32 => format!("float {:#018X}", number.to_bits()),
        _ => format!("double {:#018X}", number.to_bits()),
    }
}
