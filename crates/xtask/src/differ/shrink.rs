//! Shrinks a disagreement by editing text, and keeps each edit after which it is still there.
//!
//! The edits need not be valid: LLVM's verifier is part of the test.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Result;
use gisel_llvm::{functions, rewrite_functions, stub};
use regex_lite::Regex;

use super::judge::{Finding, Judge};
use super::source::Sample;
use crate::job::Job;

macro_rules! regex {
    ($pattern:literal) => {{
        static REGEX: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($pattern).expect("it is valid"));
        &*REGEX
    }};
}

/// A small file that shows `finding`, and the evidence.
pub fn shrink(judge: &Judge, sample: &Sample, finding: &Finding) -> Result<(String, String)> {
    // The triple must outlive the IR module.
    let mut job = sample.job.clone();
    if !job.flags.iter().any(|flag| flag.contains("-mtriple")) {
        job.flags.push(format!("-mtriple={}", sample.triple()));
    }
    let evidence = |mir: &str| judge.evidence(&job, mir, finding.kind);
    let alone = stub(&sample.mir, |name| name != finding.function);
    let alone = regex!("(?m)^#.*\n").replace_all(&alone, "").into_owned();
    if evidence(&alone)?.is_none() {
        let excuse = "It does not recur alone: it depends on addresses or on metadata numbers.";
        return Ok((alone, excuse.to_owned()));
    }
    let mut shrinker = Shrinker { mir: alone, holds: |mir: &str| Ok(evidence(mir)?.is_some()) };
    shrinker.shrink(&finding.function)?;
    if shrinker.mir.contains("\n  !") {
        let flags = job.flags.iter().map(|flag| flag.replace(job.pass.llc_name(), "none"));
        let flags =
            flags.filter(|f| f != "-simplify-mir").chain(["-simplify-mir".to_owned()]).collect();
        let renumbered = Job { flags, ..job.clone() }.llc(&shrinker.mir)?;
        shrinker.attempt(renumbered)?;
    }
    let shown = evidence(&shrinker.mir)?.unwrap_or_else(|| "It comes and goes.".to_owned());
    Ok((shrinker.mir, shown))
}

struct Shrinker<F> {
    mir: String,
    /// Whether a text still shows the disagreement.
    holds: F,
}

impl<F: Fn(&str) -> Result<bool>> Shrinker<F> {
    fn shrink(&mut self, name: &str) -> Result<()> {
        self.attempt(without_functions(&self.mir, |other| other != name))?;
        loop {
            let before = self.mir.clone();
            self.attempt(without_debug_info(&self.mir))?;
            self.edit_function(name, |document| Some(without_ir_names(document)))?;
            self.edit_function(name, bare)?;
            self.edit_function(name, |document| Some(flattened(document)))?;
            self.delete_chunks(
                |mir| Some(document(mir, name)?.lines().count()),
                |mir, lines| {
                    edited(mir, name, |document| Some(without_lines(document, lines.clone())))
                },
            )?;
            // Later lines first, since each of them cuts off more.
            for line in (0..document(&self.mir, name).map_or(0, |d| d.lines().count())).rev() {
                self.edit_function(name, |document| made_opaque(document, line))?;
                self.edit_function(name, |document| without_flags(document, line))?;
            }
            self.attempt(document(&self.mir, name).unwrap_or_default().to_owned())?;
            self.shrink_module(name)?;
            if self.mir == before {
                return Ok(());
            }
        }
    }

    /// Drops the other functions, then the IR's other entities.
    fn shrink_module(&mut self, name: &str) -> Result<()> {
        self.delete_chunks(
            |mir| Some(functions(mir).len()),
            |mir, chosen| {
                let names: Vec<_> = functions(mir)[chosen].iter().map(|f| f.name).collect();
                without_functions(mir, |other| other != name && names.contains(&other))
            },
        )?;
        let entity = regex!(r"(?m)^  (?:[@!%$;]|declare |attributes |source_filename).*\n");
        self.delete_chunks(
            |mir| Some(entity.find_iter(ir_module(mir)).count()),
            |mir, chosen| {
                let spans: Vec<_> = entity.find_iter(ir_module(mir)).map(|m| m.range()).collect();
                let mut mir = mir.to_owned();
                spans[chosen].iter().rev().for_each(|span| mir.replace_range(span.clone(), ""));
                mir
            },
        )
    }

    /// Tries to delete runs of items, from long runs to single items.
    fn delete_chunks(
        &mut self,
        count: impl Fn(&str) -> Option<usize>,
        delete: impl Fn(&str, Range<usize>) -> String,
    ) -> Result<()> {
        let mut length = count(&self.mir).unwrap_or(0);
        while length > 0 {
            let mut end = usize::MAX;
            while end > 0 {
                end = end.min(count(&self.mir).unwrap_or(0));
                let start = end.saturating_sub(length);
                self.attempt(delete(&self.mir, start..end))?;
                end = start;
            }
            length /= 2;
        }
        Ok(())
    }

    fn edit_function(&mut self, name: &str, edit: impl Fn(&str) -> Option<String>) -> Result<()> {
        self.attempt(edited(&self.mir, name, edit))
    }

    fn attempt(&mut self, candidate: String) -> Result<()> {
        if candidate != self.mir && !functions(&candidate).is_empty() && (self.holds)(&candidate)? {
            self.mir = candidate;
        }
        Ok(())
    }
}

fn ir_module(mir: &str) -> &str {
    &mir[..functions(mir).first().map_or(0, |function| function.document.start)]
}

fn document<'m>(mir: &'m str, name: &str) -> Option<&'m str> {
    functions(mir).into_iter().find(|f| f.name == name).map(|f| &mir[f.document])
}

fn edited(mir: &str, name: &str, edit: impl Fn(&str) -> Option<String>) -> String {
    rewrite_functions(mir, |other, document| (other == name).then(|| edit(document)).flatten())
}

/// Removes the chosen functions' documents and their IR.
fn without_functions(mir: &str, is_chosen: impl Fn(&str) -> bool) -> String {
    let mir = rewrite_functions(mir, |name, _| is_chosen(name).then(String::new));
    let definition =
        regex!(r#"(?m)^  define [^@\n]*@"?([^"(]*)"?\((?:.*\}\n|.*\n(?:.*\n)*?  \}\n)"#);
    let keep =
        |found: &regex_lite::Captures| if is_chosen(&found[1]) { "" } else { &found[0] }.to_owned();
    definition.replace_all(&mir, keep).into_owned()
}

fn without_debug_info(mir: &str) -> String {
    let debug =
        regex!(r"(?m)^ +(?:DBG_|#dbg_).*\n|,? debug-location !(?:\d+|\w+\(.*?\)+)|,? !dbg !\d+");
    debug.replace_all(mir, "").into_owned()
}

/// Without the names that tie accesses and blocks to the IR, so that the IR can go.
fn without_ir_names(document: &str) -> String {
    let names =
        regex!(r" (?:from|into|on) %ir\.[\w.-]+(?: \+ \d+)?|, ![\w.]+ !\d+| \(%ir-block\.\d+\)");
    regex!(r"\b(bb\.\d+)\.[\w.-]+").replace_all(&names.replace_all(document, ""), "$1").into_owned()
}

/// Without the keys that LLVM prints for every function, in one step.
fn bare(document: &str) -> Option<String> {
    let (keys, body) = document.split_at(document.find("\nbody:")?);
    let needed = regex!(r"^(?:---|name:|(?:legalized|tracksRegLiveness): +true)");
    let keys = Vec::from_iter(keys.lines().filter(|line| needed.is_match(line))).join("\n");
    let stack = regex!(r"G_FRAME_INDEX %[\w.-]+");
    Some(keys + &stack.replace_all(body, "COPY $$sp"))
}

/// One block: without branches and later labels, and with each phi a copy of its first input.
fn flattened(document: &str) -> String {
    let Some(entry) = regex!(r"(?m)^ +bb\.\d+.*\n").find(document) else {
        return document.to_owned();
    };
    let control = regex!(r"(?m)^ +(?:bb\.\d+|successors:|G_BR|RET_).*\n");
    let rest = control.replace_all(&document[entry.end()..], "");
    document[..entry.end()].to_owned() + &regex!(r"G_PHI (%[\w-]+).*").replace_all(&rest, "COPY $1")
}

/// Without these lines, and without all that depends on their results.
fn without_lines(document: &str, chosen: Range<usize>) -> String {
    let lines: Vec<_> = document.split_inclusive('\n').collect();
    let is_frame =
        |line: &str| ["---", "...", "name:", "body:"].iter().any(|key| line.starts_with(key));
    let mut dropped: BTreeSet<_> = chosen.filter(|&index| !is_frame(lines[index])).collect();
    let mut undefined = BTreeSet::new();
    loop {
        let known = undefined.len();
        for (index, line) in lines.iter().enumerate() {
            if dropped.contains(&index) || registers(line).any(|r| undefined.contains(r)) {
                dropped.insert(index);
                undefined
                    .extend(registers(line.split_once(" = ").map_or("", |(results, _)| results)));
            }
        }
        if undefined.len() == known {
            return (0..lines.len()).filter(|i| !dropped.contains(i)).map(|i| lines[i]).collect();
        }
    }
}

fn registers(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"%[\w.-]+").find_iter(text).map(|found| found.as_str())
}

/// With the result of this line read from a physical register, so that its inputs can go.
fn made_opaque(document: &str, line: usize) -> Option<String> {
    edit_line(document, line, |text| {
        let found = regex!(r"^ +%[\w-]+:_\((?:<(\d+) x )?([sp])(\d+)>?\) = ").captures(text)?;
        let lanes = found.get(1).map_or(Some(1), |lanes| lanes.as_str().parse().ok())?;
        let bits: u32 = if &found[2] == "p" { 64 } else { found[3].parse().ok()? };
        let file = match lanes * bits {
            8 => 'b',
            16 => 'h',
            32 => 'w',
            64 => 'x',
            128 => 'q',
            _ => return None,
        };
        registers(&text[found[0].len()..]).next()?;
        Some(format!("{}COPY ${file}{}\n", &found[0], line % 8))
    })
}

fn without_flags(document: &str, line: usize) -> Option<String> {
    edit_line(document, line, |text| {
        Some(regex!("= (?:[a-z]+ )+G_").replace(text, "= G_").into_owned())
    })
}

fn edit_line(document: &str, line: usize, edit: impl Fn(&str) -> Option<String>) -> Option<String> {
    let mut lines: Vec<_> = document.split_inclusive('\n').collect();
    let edited = edit(lines.get(line)?)?;
    lines[line] = &edited;
    Some(lines.concat())
}

#[cfg(test)]
mod tests {
    use gisel_synth::functions::{FunctionStream, Profile};

    use super::*;

    #[test]
    fn only_what_the_fault_needs_is_left() {
        let mut stream = FunctionStream::new(Profile::O2, 1);
        (stream.size, stream.debug_percent) = (Some(200), 100);
        let mir = stream.module(0..3);
        let is_closed = |body: &str| {
            registers(body).all(|r| r.contains('.') || body.contains(&format!("{r}:")))
        };
        let holds = |mir: &str| {
            Ok(document(mir, "f1")
                .is_some_and(|body| body.contains("G_PTR_ADD") && is_closed(body)))
        };
        assert!(holds(&mir).unwrap());
        let mut shrinker = Shrinker { mir, holds };
        shrinker.shrink("f1").unwrap();
        let small = shrinker.mir;
        assert!(small.starts_with("---\nname: f1\n") && small.lines().count() <= 7, "{small}");
        assert!(holds(&small).unwrap() && !small.contains("debug-location"), "{small}");
    }
}
