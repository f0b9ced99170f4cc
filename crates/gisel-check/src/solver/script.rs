//! A formula as SMT-LIB text, in which each term is named once.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::bits::{Bits, Op, Role, Term};

#[derive(Default)]
pub(super) struct Script {
    names: FxHashMap<u128, String>,
    declarations: BTreeSet<String>,
    /// The variables under the quantifier.
    bound: String,
    lets: Vec<String>,
    /// Each use of an input: its number, and the name and width of its arguments and of itself.
    pub unknowns: Vec<(u32, Vec<(String, u32)>)>,
}

impl Script {
    /// The commands that assert `truth`.
    pub fn assertion(&mut self, truth: &Bits) -> String {
        let name = self.name(truth);
        let mut claim = format!("(= {} #b1)", self.closed(&name));
        if self.has_quantifier() {
            claim = format!("(forall ({}) {claim})", self.bound);
        }
        self.declarations.iter().cloned().chain([format!("(assert {claim})")]).collect()
    }

    pub fn has_quantifier(&self) -> bool {
        !self.bound.is_empty()
    }

    pub fn memory_reads(&self) -> usize {
        self.unknowns.iter().filter(|(_, parts)| parts.len() > 1).count()
    }

    /// `name` under the definitions that it needs.
    pub fn closed(&self, name: &str) -> String {
        let count =
            name.strip_prefix('t').and_then(|it| it.parse().ok()).map_or(0, |n: usize| n + 1);
        format!("{}{name}{}", self.lets[..count].concat(), ")".repeat(count))
    }

    fn name(&mut self, bits: &Bits) -> String {
        let Bits::Term(term) = bits else { return literal(bits) };
        if let Some(name) = self.names.get(&term.digest) {
            return name.clone();
        }
        let args: Vec<_> = term.args.iter().map(|arg| self.name(arg)).collect();
        let mut name = self.text(term, &args);
        if !args.is_empty() {
            let text = std::mem::replace(&mut name, format!("t{}", self.lets.len()));
            self.lets.push(format!("(let (({name} {text})) "));
        }
        if let Op::Unknown(id, Role::Input | Role::Poison) = term.op {
            let args = args.into_iter().zip(term.args.iter().map(Bits::width));
            self.unknowns.push((id, args.chain([(name.clone(), term.width)]).collect()));
        }
        self.names.insert(term.digest, name.clone());
        name
    }

    fn text(&mut self, term: &Term, args: &[String]) -> String {
        let (all, width) = (args.join(" "), term.width);
        match term.op {
            Op::Eq => format!("(ite (= {all}) #b1 #b0)"),
            Op::Ult => format!("(ite (bvult {all}) #b1 #b0)"),
            Op::Pick => format!("(ite (= {} #b1) {} {})", args[0], args[1], args[2]),
            Op::Field(low) => format!("((_ extract {} {low}) {all})", low + width - 1),
            Op::Sext => format!("((_ sign_extend {}) {all})", width - term.args[0].width()),
            Op::Concat => format!("(concat {all})"),
            Op::Unknown(id, Role::Excuse) => {
                self.bound += &format!("(u{id} (_ BitVec {width}))");
                format!("u{id}")
            }
            Op::Unknown(id, _) => self.call(format!("u{id}"), term, &all),
            Op::Float(opcode) => {
                self.call(format!("{opcode:?}_{}_{width}", term.args[0].width()), term, &all)
            }
            // The other operations have SMT-LIB's names.
            op => {
                format!("(bv{} {all})", format!("{op:?}").trim_start_matches("Bit").to_lowercase())
            }
        }
    }

    /// Declares `function`, of which nothing is known, and applies it.
    fn call(&mut self, function: String, term: &Term, args: &str) -> String {
        let sort = |width| format!("(_ BitVec {width})");
        let sorts: String = term.args.iter().map(|arg| sort(arg.width())).collect();
        self.declarations
            .insert(format!("(declare-fun {function} ({sorts}) {})", sort(term.width)));
        if args.is_empty() { function } else { format!("({function} {args})") }
    }
}

fn literal(bits: &Bits) -> String {
    let (width, half) = (bits.width(), bits.width() / 2);
    match bits.known().expect("a formula has no undefined bits").to_u64() {
        Some(number) => format!("(_ bv{number} {width})"),
        None => {
            let [high, low] = [bits.field(half, width - half), bits.field(0, half)];
            format!("(concat {} {})", literal(&high), literal(&low))
        }
    }
}
