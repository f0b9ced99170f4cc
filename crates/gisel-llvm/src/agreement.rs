//! What it means for the lab to agree with LLVM.

use std::fmt::{self, Write};

use diffy::DiffOptions;
use rustc_hash::FxHashMap;

use crate::functions;

/// How many of the expected functions have the same body in another file.
///
/// Displays as the first few differences and a total.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Agreement {
    /// Functions whose bodies agree.
    pub agreeing: usize,
    /// Functions in the expected text.
    pub total: usize,
    /// The others, in the order of the expected text.
    pub differences: Vec<Difference>,
}

/// A function whose body differs or is missing. Displays as a unified diff.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The function's name.
    pub function: String,
    /// The expected body, with registers renamed.
    pub expected: String,
    /// The actual body, with registers renamed, if there is one.
    pub actual: Option<String>,
}

/// Compares the function bodies of two MIR texts.
///
/// Virtual registers are renamed in order of first mention. Indentation, comment lines, blank
/// lines and metadata addresses are ignored.
///
/// ```
/// let expected = "name: f\nbody: |\n  %7:_(s64) = COPY $x0\n";
/// let actual = "name: f\nbody: |\n  %x:_(s64) = COPY $x0\n";
/// assert!(gisel_llvm::agreement(expected, actual).is_complete());
/// ```
pub fn agreement(expected: &str, actual: &str) -> Agreement {
    let actual: FxHashMap<_, _> = functions(actual).iter().map(|f| (f.name, f.body)).collect();
    let expected = functions(expected);
    let mut differences = Vec::new();
    for function in &expected {
        let body = actual.get(function.name).copied();
        if body == Some(function.body) {
            continue;
        }
        let (expected, actual) = (canonical(function.body), body.map(canonical));
        if actual.as_ref() != Some(&expected) {
            differences.push(Difference { function: function.name.to_owned(), expected, actual });
        }
    }
    Agreement { agreeing: expected.len() - differences.len(), total: expected.len(), differences }
}

impl Agreement {
    /// Whether there are functions and all of them agree.
    pub fn is_complete(&self) -> bool {
        self.total > 0 && self.differences.is_empty()
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for difference in self.differences.iter().take(3) {
            for line in difference.to_string().lines().take(40) {
                writeln!(f, "{line}")?;
            }
        }
        write!(f, "{} of {} functions agree", self.agreeing, self.total)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = &self.function;
        let Some(actual) = &self.actual else { return writeln!(f, "{name} is missing") };
        let mut diff = DiffOptions::new();
        diff.set_original_filename(format!("{name} (expected)"));
        diff.set_modified_filename(format!("{name} (actual)"));
        write!(f, "{}", diff.create_patch(&self.expected, actual))
    }
}

fn canonical(body: &str) -> String {
    let mut numbers = FxHashMap::default();
    let mut out = String::with_capacity(body.len());
    for mut rest in body.lines().map(str::trim).filter(|l| !l.is_empty() && !l.starts_with(';')) {
        while let Some(at) = memchr::memchr2(b'%', b'<', rest.as_bytes()) {
            out.push_str(&rest[..at]);
            rest = &rest[at..];
            let length = if let Some(length) = register_length(rest) {
                let next = numbers.len();
                let number = numbers.entry(&rest[..length]).or_insert(next);
                write!(out, "%{number}").expect("a String accepts any text");
                length
            } else if let Some(length) = address_length(rest) {
                out.push_str("<address>");
                length
            } else {
                out.push_str(&rest[..1]);
                1
            };
            rest = &rest[length..];
        }
        out.push_str(rest);
        out.push('\n');
    }
    out
}

/// The length of the virtual register that starts `text`.
fn register_length(text: &str) -> Option<usize> {
    let name = text.strip_prefix('%')?.as_bytes();
    let is_name_byte = |b: &&u8| b.is_ascii_alphanumeric() || b"_$-".contains(b);
    match name.first()? {
        b'0'..=b'9' => Some(1 + name.iter().take_while(|b| b.is_ascii_digit()).count()),
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => {
            let length = name.iter().take_while(is_name_byte).count();
            // `%bb.1`, `%stack.0` and `%ir.x` are not registers.
            (name.get(length) != Some(&b'.')).then_some(1 + length)
        }
        _ => None,
    }
}

/// The length of the `<0x...>` that starts `text`, as LLVM prints unreachable metadata.
fn address_length(text: &str) -> Option<usize> {
    let digits = text.strip_prefix("<0x")?;
    let rest = digits.trim_start_matches(|c| matches!(c, '0'..='9' | 'a'..='f'));
    (rest.len() < digits.len() && rest.starts_with('>')).then(|| text.len() - rest.len() + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(body: &str) -> String {
        format!("--- |\n  name: ir\n...\n---\nname:  'f'\nbody:  |\n  {body}\n...\n")
    }

    fn agree(expected: &str, actual: &str) -> bool {
        agreement(&file(expected), &file(actual)).is_complete()
    }

    #[test]
    fn spelling_does_not_matter() {
        assert!(agree("%4 = G_ADD %9, %4.sub_32", "%2 = G_ADD %1, %2.sub_32"));
        assert!(agree("%4 = COPY %5", "%a-b = COPY %_c"));
        assert!(agree("DBG_VALUE <0x12ab>", "; note\n\n     DBG_VALUE <0x9>"));
    }

    #[test]
    fn meaning_does() {
        assert!(!agree("%0 = G_SUB %1, %0", "%0 = G_SUB %0, %1"));
        assert!(!agree("G_BR %bb.1", "G_BR %bb.2"));
        assert!(!agree("G_LOAD %stack.0", "G_LOAD %ir.0"));
        assert!(!agree("%0:_(<2 x s32>)", "%0:_(<4 x s32>)"));
    }

    #[test]
    fn missing_functions_and_empty_files_do_not_agree() {
        assert_eq!(agreement(&file("RET"), "").to_string(), "f is missing\n0 of 1 functions agree");
        assert!(!agreement("", "").is_complete());
    }

    #[test]
    fn the_diff_shows_both_sides() {
        let shown = agreement(&file("%5 = G_ADD"), &file("%6 = G_SUB")).to_string();
        assert!(shown.contains("-%0 = G_ADD\n+%0 = G_SUB\n"), "{shown}");
    }
}
