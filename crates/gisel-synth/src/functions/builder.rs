//! Writes one function as MIR text, and knows which values an instruction may use.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use super::ty::Ty;

/// A virtual register. Displays as an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reg {
    pub number: usize,
    pub ty: Ty,
}

impl Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}", self.number)
    }
}

/// A block, by its place in the layout. Displays as an operand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block(usize);

impl Block {
    pub fn follows(self, other: Block) -> bool {
        self.0 == other.0 + 1
    }
}

impl Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%bb.{}", self.0)
    }
}

/// The metadata numbers of a function with debug information.
#[derive(Clone, Copy)]
pub(super) struct DebugScope {
    pub subprogram: usize,
    pub variable: usize,
}

#[derive(Default)]
struct BlockText {
    /// Phis; in the entry block, arguments, stack slots and constants.
    head: String,
    rest: String,
}

pub(super) struct Builder {
    pub rng: Pcg64Mcg,
    /// Instructions so far, without debug instructions.
    pub instructions: usize,
    /// Whether control flow is forbidden.
    pub single_block: bool,
    debug: Option<DebugScope>,
    registers: usize,
    blocks: Vec<BlockText>,
    /// Values on offer to later instructions. All dominate the end of the last block.
    shared: Vec<Reg>,
    arguments: BTreeMap<Ty, Vec<Reg>>,
    entry_constants: BTreeMap<(Ty, i128), Reg>,
    stack_slots: Vec<Reg>,
}

const ENTRY: Block = Block(0);
const ARGUMENT_REGISTERS: usize = 8;
/// How far back `any` looks, which keeps generation linear.
const RECENT_VALUES: usize = 24;

impl Builder {
    pub fn new(rng: Pcg64Mcg, debug: Option<DebugScope>, single_block: bool) -> Builder {
        Builder {
            rng,
            instructions: 0,
            single_block,
            debug,
            registers: 0,
            blocks: vec![BlockText::default()],
            shared: Vec::new(),
            arguments: BTreeMap::new(),
            entry_constants: BTreeMap::new(),
            stack_slots: Vec::new(),
        }
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.random_range(0..100) < percent
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).expect("there is a choice")
    }

    pub fn register(&mut self, ty: Ty) -> Reg {
        self.registers += 1;
        Reg { number: self.registers - 1, ty }
    }

    /// Appends an instruction to the last block. `memory` is empty or what follows `::`.
    pub fn emit(&mut self, results: &[Reg], operation: impl Display, memory: &str) {
        let mut text = operation.to_string();
        let mut debug_value = String::new();
        if let Some(DebugScope { subprogram, variable }) = self.debug {
            let line = 1 + self.instructions / 4;
            let location =
                format!("debug-location !DILocation(line: {line}, scope: !{subprogram})");
            // The last word is the opcode when there is no operand.
            let has_operands = !text.ends_with("G_IMPLICIT_DEF");
            text += &format!("{} {location}", if has_operands { "," } else { "" });
            if let Some(result) = results.first().filter(|_| self.chance(20)) {
                debug_value = format!(
                    "    DBG_VALUE {result}, $noreg, !{variable}, !DIExpression(), {location}\n"
                );
            }
        }
        if !memory.is_empty() {
            text += &format!(" :: {memory}");
        }
        let line = self.line(results, text) + &debug_value;
        let block = self.current_block();
        self.blocks[block.0].rest += &line;
    }

    pub fn define(&mut self, ty: Ty, operation: impl Display) -> Reg {
        let result = self.register(ty);
        self.emit(&[result], operation, "");
        result
    }

    pub fn emit_at_head(&mut self, block: Block, result: Reg, operation: impl Display) {
        let line = self.line(&[result], operation);
        self.blocks[block.0].head += &line;
    }

    pub fn terminate(&mut self, block: Block, operation: impl Display) {
        let line = self.line(&[], operation);
        self.blocks[block.0].rest += &line;
    }

    fn define_in_entry(&mut self, ty: Ty, operation: impl Display) -> Reg {
        let result = self.register(ty);
        self.emit_at_head(ENTRY, result, operation);
        result
    }

    fn line(&mut self, results: &[Reg], operation: impl Display) -> String {
        self.instructions += 1;
        let equals = if results.is_empty() { "" } else { " = " };
        let results = list(results.iter().map(|reg| format!("{reg}:_({})", reg.ty)));
        format!("    {results}{equals}{operation}\n")
    }

    pub fn current_block(&self) -> Block {
        Block(self.blocks.len() - 1)
    }

    /// Starts a block. Its predecessors get their terminators later, when their targets exist.
    pub fn start_block(&mut self) -> Block {
        self.blocks.push(BlockText::default());
        self.current_block()
    }

    /// Offers `value` to later instructions.
    pub fn share(&mut self, value: Reg) {
        self.shared.push(value);
    }

    /// A mark for `leave_scope`.
    pub fn enter_scope(&self) -> usize {
        self.shared.len()
    }

    /// Withdraws the values shared since `mark`, because they do not dominate what follows.
    pub fn leave_scope(&mut self, mark: usize) {
        self.shared.truncate(mark);
    }

    /// Some value of type `ty`: a recent one or, for want of that, an unknown one.
    pub fn any(&mut self, ty: Ty) -> Reg {
        let recent = self.shared.iter().rev().take(RECENT_VALUES);
        let candidates: Vec<Reg> = recent.filter(|reg| reg.ty == ty).copied().collect();
        if candidates.is_empty() { self.unknown(ty) } else { self.pick(&candidates) }
    }

    /// A value about which the combiner knows nothing.
    pub fn unknown(&mut self, ty: Ty) -> Reg {
        let Some(file) = ty.register_file() else {
            let (address, result) = (self.unknown(Ty::P0), self.register(ty));
            let memory = format!("(volatile load ({ty}), align 1)");
            self.emit(&[result], format_args!("G_LOAD {address}"), &memory);
            return result;
        };
        let known = self.arguments.get(&ty).cloned().unwrap_or_default();
        // Each argument makes another less likely.
        if known.len() == ARGUMENT_REGISTERS || !self.chance(100 >> known.len()) {
            return self.pick(&known);
        }
        let argument = self.define_in_entry(ty, format_args!("COPY ${file}{}", known.len()));
        self.arguments.entry(ty).or_default().push(argument);
        argument
    }

    /// The address of a local variable. Their number grows ever more slowly.
    pub fn local(&mut self) -> Reg {
        let slots = self.stack_slots.len();
        if self.rng.random_range(0..slots + 5) < 5 && (slots < 2 || self.chance(50)) {
            let slot = self.define_in_entry(Ty::P0, format_args!("G_FRAME_INDEX %stack.{slots}"));
            self.stack_slots.push(slot);
        }
        *self.stack_slots.choose(&mut self.rng).expect("the first call makes a slot")
    }

    /// `value`, wrapped to fit, in each lane. LLVM's translator puts some constants in the entry
    /// block, once each, and others beside their user; so does this.
    pub fn int(&mut self, ty: Ty, value: i128) -> Reg {
        let spare_bits = 128_u32.saturating_sub(ty.bits);
        let key = (ty.element(), (value << spare_bits) >> spare_bits);
        let operation = match key.1 {
            bit if ty.bits == 1 => format!("G_CONSTANT i1 {}", bit != 0),
            value => format!("G_CONSTANT i{} {value}", ty.bits),
        };
        let scalar = if self.chance(35) {
            self.define(key.0, operation)
        } else if let Some(&constant) = self.entry_constants.get(&key) {
            constant
        } else {
            let constant = self.define_in_entry(key.0, operation);
            self.entry_constants.insert(key, constant);
            constant
        };
        self.splat(ty, scalar)
    }

    /// `value` in each lane of a type that [can be float](Ty::can_be_float).
    pub fn float(&mut self, ty: Ty, value: f64) -> Reg {
        let literal = match ty.bits {
            16 => format!("half 0xH{:04X}", half_bits(value as f32)),
            32 => format!("float 0x{:016X}", f64::from(value as f32).to_bits()),
            _ => format!("double 0x{:016X}", value.to_bits()),
        };
        let scalar = self.define(ty.element(), format_args!("G_FCONSTANT {literal}"));
        self.splat(ty, scalar)
    }

    fn splat(&mut self, ty: Ty, scalar: Reg) -> Reg {
        if !ty.is_vector() {
            return scalar;
        }
        self.define(ty, format_args!("G_BUILD_VECTOR {}", list((0..ty.lanes).map(|_| scalar))))
    }

    /// Gives `value` a user that is never dead.
    pub fn keep(&mut self, value: Reg) {
        let address = self.unknown(Ty::P0);
        let memory = format!("(store ({}), align 1)", value.ty);
        self.emit(&[], format_args!("G_STORE {value}, {address}"), &memory);
    }

    /// Calls the module's external function, if all the values fit the argument registers.
    pub fn call(&mut self, arguments: &[Reg], result: Option<Ty>) -> Option<Vec<Reg>> {
        let physical = |index, ty: Ty| {
            (index < ARGUMENT_REGISTERS).then_some(format!("${}{index}", ty.register_file()?))
        };
        let inputs = arguments.iter().enumerate().map(|(index, value)| physical(index, value.ty));
        let inputs: Vec<_> = inputs.collect::<Option<_>>()?;
        let outputs = result.into_iter().map(|ty| Some((ty, physical(0, ty)?)));
        let outputs: Vec<_> = outputs.collect::<Option<_>>()?;

        let mut call = "BL @callee, csr_aarch64_aapcs, implicit-def $lr, implicit $sp".to_owned();
        self.emit(&[], "ADJCALLSTACKDOWN 0, 0, implicit-def $sp, implicit $sp", "");
        for (register, value) in inputs.iter().zip(arguments) {
            self.emit(&[], format_args!("{register} = COPY {value}"), "");
            call += &format!(", implicit {register}");
        }
        call.extend(outputs.iter().map(|(_, register)| format!(", implicit-def {register}")));
        self.emit(&[], call, "");
        self.emit(&[], "ADJCALLSTACKUP 0, 0, implicit-def $sp, implicit $sp", "");
        Some(outputs.iter().map(|(ty, from)| self.define(*ty, format!("COPY {from}"))).collect())
    }

    /// The keys of the function's document that follow its name and properties.
    pub fn finish(self) -> String {
        let mut text = "tracksRegLiveness: true\n".to_owned();
        if !self.stack_slots.is_empty() {
            text += "stack:\n";
        }
        for id in 0..self.stack_slots.len() {
            text += &format!("  - {{ id: {id}, size: 64, alignment: 8 }}\n");
        }
        text += "body: |\n";
        for (number, block) in self.blocks.iter().enumerate() {
            text += &format!("  bb.{number}:\n");
            if number == ENTRY.0 {
                let file = |file| (0..ARGUMENT_REGISTERS).map(move |n| format!("${file}{n}"));
                text += &format!("    liveins: {}\n", list(file('x').chain(file('q'))));
            }
            text.extend([&*block.head, &*block.rest]);
        }
        text
    }
}

/// The items, separated by commas.
pub(super) fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A `half` near `value`: rounded towards zero, and zero or infinite when out of range.
fn half_bits(value: f32) -> u32 {
    let bits = value.to_bits();
    let magnitude = match ((bits >> 23) & 0xff).saturating_sub(127 - 15) {
        _ if value.is_nan() => 0x7e00,
        0 => 0,
        31.. => 0x7c00,
        exponent => (exponent << 10) | ((bits >> 13) & 0x3ff),
    };
    ((bits >> 31) << 15) | magnitude
}
