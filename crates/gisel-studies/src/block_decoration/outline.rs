//! A form of the types in which ours and those of `llc` can be compared.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Code, Decoration, Op};

/// The arrays and structs of a module, each spelled out with its decorations and its parts.
///
/// It leaves out numbering and repeats, since `llc` merges equal types and renumbers the rest.
pub type Outline = BTreeSet<String>;

impl Code {
    /// Its outline.
    pub fn outline(&self) -> Outline {
        let mut spelling = Spelling::default();
        for id in self.ids() {
            let (head, parts) = match self.op(id) {
                Op::Int(bits) => (format!("Int{bits}"), vec![]),
                Op::Float(bits) => (format!("Float{bits}"), vec![]),
                Op::Vector(element, length) => (format!("Vector{length}"), vec![*element]),
                Op::Array(element, length) => (format!("Array{length}"), vec![*element]),
                Op::Struct(members) => ("Struct".into(), members.to_vec()),
                op @ (Op::Image | Op::Sampler | Op::SampledImage) => (format!("{op:?}"), vec![]),
                Op::Decorate(..) => continue,
            };
            spelling.add(id, head, &parts, self.decorations(id).collect());
        }
        spelling.outline()
    }
}

/// The outline of the SPIR-V text that `llc` prints, or `None` if it is malformed.
pub fn outline_of_assembly(text: &str) -> Option<Outline> {
    let number = |word: &str| word.parse::<i64>().ok().map(|number| number as u32);
    let mut decorations: FxHashMap<&str, Vec<Decoration>> = FxHashMap::default();
    let mut constants = FxHashMap::default();
    let mut spelling = Spelling::default();
    for line in text.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let mut decorate = |id, decoration| decorations.entry(id).or_default().push(decoration);
        match words[..] {
            ["OpDecorate", id, "Block"] => decorate(id, Decoration::Block),
            ["OpDecorate", id, "ArrayStride", bytes] => {
                decorate(id, Decoration::ArrayStride(number(bytes)?));
            }
            ["OpMemberDecorate", id, member, "Offset", bytes] => {
                decorate(id, Decoration::Offset(number(member)?, number(bytes)?));
            }
            [id, "=", "OpConstant", _, value] => _ = constants.insert(id, value),
            [id, "=", opcode, ref operands @ ..] => {
                let (head, parts) = match (opcode.strip_prefix("OpType"), operands) {
                    (Some(kind @ ("Int" | "Float")), [bits, ..]) => {
                        (format!("{kind}{bits}"), &[][..])
                    }
                    (Some("Vector"), [_, length]) => (format!("Vector{length}"), &operands[..1]),
                    (Some("Array"), [_, length]) => {
                        (format!("Array{}", constants.get(length)?), &operands[..1])
                    }
                    (Some("Struct"), _) => ("Struct".into(), operands),
                    (Some(kind), _) => (kind.into(), &[][..]),
                    (None, _) => continue,
                };
                parts.iter().try_for_each(|part| spelling.0.get(part).map(drop))?;
                spelling.add(id, head, parts, decorations.remove(id).unwrap_or_default());
            }
            _ => {}
        }
    }
    Some(spelling.outline())
}

struct Spelling<K>(FxHashMap<K, String>);

impl<K> Default for Spelling<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Hash + Eq> Spelling<K> {
    fn add(&mut self, id: K, mut text: String, parts: &[K], mut decorations: Vec<Decoration>) {
        decorations.sort();
        for decoration in decorations {
            _ = write!(text, " {decoration:?}");
        }
        if !parts.is_empty() {
            let parts: Vec<_> = parts.iter().map(|part| self.0[part].as_str()).collect();
            _ = write!(text, " {{{}}}", parts.join(", "));
        }
        self.0.insert(id, text);
    }

    fn outline(self) -> Outline {
        let is_aggregate = |text: &String| text.starts_with("Array") || text.starts_with("Struct");
        self.0.into_values().filter(is_aggregate).collect()
    }
}
