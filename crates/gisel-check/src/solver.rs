//! Asks `z3` whether a formula can hold, in SMT-LIB over a pipe.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use gisel_mir::ApInt;
use rustc_hash::FxHashMap;

use crate::bits::{Bits, Op};
use crate::slice::Assignment;

/// The solver's effort is limited in its own units, so that no verdict depends on the clock.
const EFFORT: u64 = 2_000_000;

pub(crate) enum Answer {
    Never,
    With(Assignment),
    Unknown,
}

/// A running `z3`.
pub(crate) struct Solver {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Solver {
    pub fn start() -> io::Result<Self> {
        let mut command = Command::new("z3");
        command.args(["-in", "-smt2", "-memory:2048"]);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { child, output })
    }

    /// Sends `commands`, and returns all that they print.
    fn ask(&mut self, commands: &str) -> io::Result<String> {
        writeln!(self.child.stdin.as_mut().expect("it is piped"), "{commands}(echo \"done\")")?;
        let mut reply = String::new();
        while !reply.ends_with("done\n") {
            if self.output.read_line(&mut reply)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(reply)
    }

    pub fn solve(&mut self, truth: &Bits) -> io::Result<Answer> {
        let mut script = Script::default();
        let root = script.name(truth);
        let Script { declarations, lets, unknowns, bound, .. } = &script;
        let under_lets = |body: &str| format!("{}{body}{}", lets.concat(), ")".repeat(lets.len()));
        let mut claim = under_lets(&format!("(= {root} #b1)"));
        if !bound.is_empty() {
            claim = format!("(forall ({bound}) {claim})");
        }
        let declarations: String = declarations.iter().map(String::as_str).collect();
        let reply = self.ask(&format!(
            "(reset)(set-option :rlimit {EFFORT}){declarations}(assert {claim})(check-sat)"
        ))?;
        match reply.lines().next() {
            Some("unsat") => return Ok(Answer::Never),
            Some("sat") => {}
            _ => return Ok(Answer::Unknown),
        }
        let mut assignment = Assignment::default();
        for (id, parts) in unknowns {
            let mut numbers = Vec::new();
            for (name, width) in parts {
                let term = if name.starts_with('t') { under_lets(name) } else { name.clone() };
                numbers
                    .extend(number(&self.ask(&format!("(eval {term} :completion true)"))?, *width));
            }
            let value = (numbers.len() == parts.len()).then(|| numbers.pop()).flatten();
            assignment.extend(value.map(|value| ((*id, numbers), value)));
        }
        Ok(Answer::With(assignment))
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        // It may be gone already.
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// Reads `#x1f` or `#b101`.
fn number(reply: &str, width: u32) -> Option<ApInt> {
    let (bits, digits) = reply
        .strip_prefix("#x")
        .map(|it| (4, it))
        .or(reply.strip_prefix("#b").map(|it| (1, it)))?;
    let digits = digits.chars().map_while(|digit| digit.to_digit(16));
    Some(
        digits.fold(ApInt::zero(width), |high, digit| {
            high.shl(bits) | ApInt::new(width, digit.into())
        }),
    )
}

/// A formula as text, in which each term is named once.
#[derive(Default)]
struct Script {
    names: FxHashMap<u128, String>,
    declarations: BTreeSet<String>,
    bound: String,
    lets: Vec<String>,
    /// Each use of a free unknown: its arguments and then itself, with their widths.
    unknowns: Vec<(u32, Vec<(String, u32)>)>,
}

impl Script {
    fn name(&mut self, bits: &Bits) -> String {
        let term = match bits {
            Bits::Term(term) => term,
            _ if bits.width() > 64 => {
                let half = bits.width() / 2;
                return format!(
                    "(concat {} {})",
                    self.name(&bits.field(half, bits.width() - half)),
                    self.name(&bits.field(0, half))
                );
            }
            _ => {
                return format!(
                    "(_ bv{} {})",
                    bits.known().map_or(0, ApInt::low_word),
                    bits.width()
                );
            }
        };
        if let Some(name) = self.names.get(&term.digest) {
            return name.clone();
        }
        let args: Vec<_> = term.args.iter().map(|arg| self.name(arg)).collect();
        let (all, width, mut name) = (args.join(" "), term.width, format!("t{}", self.lets.len()));
        let text = match term.op {
            Op::Eq => format!("(ite (= {all}) #b1 #b0)"),
            Op::Ult => format!("(ite (bvult {all}) #b1 #b0)"),
            Op::Pick => format!("(ite (= {} #b1) {} {})", args[0], args[1], args[2]),
            Op::Field(low) => format!("((_ extract {} {low}) {all})", low + width - 1),
            Op::Sext => format!("((_ sign_extend {}) {all})", width - term.args[0].width()),
            Op::Concat => format!("(concat {all})"),
            Op::Unknown { id, is_bound } => {
                name = if args.is_empty() { format!("u{id}") } else { name };
                let widths = || term.args.iter().map(Bits::width);
                if is_bound {
                    let _ = write!(self.bound, "(u{id} (_ BitVec {width}))");
                } else {
                    let sorts: String =
                        widths().map(|width| format!("(_ BitVec {width})")).collect();
                    self.declarations
                        .insert(format!("(declare-fun u{id} ({sorts}) (_ BitVec {width}))"));
                    self.unknowns.push((
                        id,
                        args.iter().cloned().zip(widths()).chain([(name.clone(), width)]).collect(),
                    ));
                }
                format!("(u{id} {all})")
            }
            // The other operations have SMT-LIB's names.
            op => {
                format!("(bv{} {all})", format!("{op:?}").trim_start_matches("Bit").to_lowercase())
            }
        };
        self.lets.extend(name.starts_with('t').then(|| format!("(let (({name} {text})) ")));
        self.names.insert(term.digest, name.clone());
        name
    }
}
