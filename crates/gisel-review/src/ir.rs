//! Writes a function of one block as LLVM IR.

mod operations;

use std::collections::HashMap;

use gisel_mir::{Function, Inst, Opcode, Operand, Reg, Ty};

use crate::operands::is_float;

/// A value of the IR.
#[derive(Clone)]
struct Value {
    text: String,
    ty: Ty,
    is_float: bool,
}

impl Value {
    fn typed(&self) -> String {
        format!("{} {}", type_name(self.ty, self.is_float), self.text)
    }
}

fn type_name(ty: Ty, is_float: bool) -> String {
    let element = match ty.scalar_bits() {
        _ if ty.element().is_pointer() => "ptr".into(),
        16 if is_float => "half".into(),
        32 if is_float => "float".into(),
        64 if is_float => "double".into(),
        bits => format!("i{bits}"),
    };
    if ty.is_vector() { format!("<{} x {element}>", ty.lanes()) } else { element }
}

/// Turns versions of one function into IR with one signature.
pub(crate) struct Translator {
    /// By name, in their order.
    arguments: Vec<(String, Value)>,
    /// Whether the result is a float.
    returns_floats: Vec<bool>,
    /// The intrinsics that have been called.
    pub declarations: std::collections::BTreeSet<String>,
}

struct Body<'a> {
    translator: &'a mut Translator,
    function: &'a Function,
    values: HashMap<Reg, Value>,
    lines: Vec<String>,
}

impl Translator {
    /// For `function`, whose arguments are copies of physical registers, and whatever rules make of it.
    pub fn new(function: &Function) -> Self {
        let is_read_as_float =
            |reg| function.uses(reg).any(|it| is_float(function.opcode(it.inst), it.index));
        let argument = |inst| {
            let (reg, name) = argument(function, inst)?;
            let text = function.operand_text(reg);
            Some((
                name.to_owned(),
                Value { text, ty: function.ty(reg), is_float: is_read_as_float(reg) },
            ))
        };
        let is_made_as_float =
            |reg| function.def(reg).is_some_and(|def| is_float(function.opcode(def), 0));
        Self {
            arguments: function.insts().filter_map(argument).collect(),
            returns_floats: results(function).map(is_made_as_float).collect(),
            declarations: Default::default(),
        }
    }

    /// The lines of its definition, or the opcode that IR has no word for.
    pub fn define(&mut self, name: &str, function: &Function) -> Result<Vec<String>, Opcode> {
        let mut body =
            Body { translator: self, function, values: HashMap::new(), lines: Vec::new() };
        let code = function.insts().filter(|it| {
            function.opcode(*it) != Opcode::Opaque && !function.is_trivially_dead(*it)
        });
        code.into_iter().try_for_each(|inst| body.add(inst).ok_or(function.opcode(inst)))?;
        let kinds = body.translator.returns_floats.clone();
        let results = Vec::from_iter(
            results(function).zip(kinds).map(|(reg, is_float)| body.read(reg, is_float)),
        );
        let types = Vec::from_iter(results.iter().map(|it| type_name(it.ty, it.is_float)));
        let (ty, value) = match &results[..] {
            [] => ("void".into(), String::new()),
            [only] => (types[0].clone(), format!(" {}", only.text)),
            _ => {
                let ty = format!("{{ {} }}", types.join(", "));
                let insert = |whole, (index, it): (usize, &Value)| {
                    body.line(format!("insertvalue {ty} {whole}, {}, {index}", it.typed()))
                };
                let whole = results.iter().enumerate().fold("poison".to_owned(), insert);
                (ty, format!(" {whole}"))
            }
        };
        let lines = body.lines;
        let arguments = Vec::from_iter(self.arguments.iter().map(|it| it.1.typed())).join(", ");
        let head = format!("define {ty} @{name}({arguments}) {{");
        Ok([vec![head], lines, vec![format!("  ret {ty}{value}"), "}".into()]].concat())
    }
}

/// The register and the name of the argument that `inst` reads, if it reads one.
fn argument(function: &Function, inst: Inst) -> Option<(Reg, &str)> {
    let [to, from] = function.operands(inst) else { return None };
    Some((to.reg()?, function.physical_name(from.reg()?)?))
        .filter(|_| function.opcode(inst) == Opcode::Copy)
}

/// What the return reads, or what was last copied there.
fn results(function: &Function) -> impl Iterator<Item = Reg> {
    let copied = |to: Reg| {
        let sources = function.insts().filter_map(|inst| match function.operands(inst) {
            [written, from] if written.written_reg() == Some(to) => from.reg(),
            _ => None,
        });
        sources.last().filter(|_| !function.is_virtual(to)).unwrap_or(to)
    };
    let read = function.insts().last().into_iter().flat_map(|ret| function.operands(ret));
    read.filter_map(|it| it.reg()).map(copied)
}

impl Body<'_> {
    fn add(&mut self, inst: Inst) -> Option<()> {
        let values = match argument(self.function, inst) {
            Some((_, name)) => {
                vec![self.translator.arguments.iter().find(|it| it.0 == name)?.1.clone()]
            }
            None => self.operation(inst)?,
        };
        let results = self.function.operands(inst).iter().filter_map(|it| it.written_reg());
        self.values.extend(results.zip(values));
        Some(())
    }

    /// Adds an instruction with a result, and returns the name of that.
    fn line(&mut self, instruction: String) -> String {
        let name = format!("%t.{}", self.lines.len());
        self.lines.push(format!("  {name} = {instruction}"));
        name
    }

    fn make(&mut self, ty: Ty, is_float: bool, instruction: String) -> Value {
        Value { text: self.line(instruction), ty, is_float }
    }

    /// MIR does not tell floats from integers, so it may take a cast.
    fn read(&mut self, reg: Reg, is_float: bool) -> Value {
        let value = self.values[&reg].clone();
        if value.is_float == is_float {
            return value;
        }
        self.make(
            value.ty,
            is_float,
            format!("bitcast {} to {}", value.typed(), type_name(value.ty, is_float)),
        )
    }

    fn constant(&self, operand: Operand, ty: Ty) -> Option<Value> {
        let text = self.function.operand_text(operand).split_once(' ')?.1.to_owned();
        let text = if ty.is_pointer() { format!("inttoptr (i64 {text} to ptr)") } else { text };
        Some(Value { text, ty, is_float: matches!(operand, Operand::Float(_)) })
    }
}
