//! The functions that a change made largest.

use std::cmp::Reverse;

use diffy::Line;
use gisel_files::Result;
use serde::Serialize;

use crate::comparison::{Comparison, outcomes};
use crate::outcome::live_text;
use crate::program::{MirInput, Program, Unit};
use crate::setup::Setup;
use crate::walk::fold_files;

/// A function with more live instructions under the new configuration.
#[derive(Clone, Debug, Serialize)]
pub struct Growth {
    /// Its program.
    pub input: String,
    /// That program's `-O` level.
    pub level: u8,
    /// Its source file.
    pub source: String,
    /// The passes after which it is larger.
    pub passes: String,
    /// Its name.
    pub function: String,
    /// Its live instructions under the old configuration.
    pub old_instrs: u32,
    /// The same under the new one.
    pub new_instrs: u32,
    /// A unified diff of its live code, once [`Self::add_diffs`] has made it.
    pub diff: Option<String>,
    #[serde(skip)]
    unit: usize,
}

impl Comparison {
    /// Up to `count` functions, those that gained the most live instructions first.
    pub fn grew_most(&self, count: usize) -> Vec<Growth> {
        let mut grown = Vec::new();
        for (old, new) in self.pairs() {
            let sizes = outcomes(old, new)
                .map(|(file, name, pair)| (file, name, pair.map(|it| it.live.instrs)));
            grown.extend(sizes.filter(|(.., [old, new])| new > old).map(|it| (new, it)));
        }
        grown.sort_by_key(|(_, (.., [old, new]))| Reverse(new - old));
        let growth =
            grown.into_iter().take(count).map(|(program, (file, name, [old, new]))| Growth {
                input: program.name.clone(),
                level: program.level,
                source: file.source.clone(),
                passes: file.passes.clone(),
                function: name.into(),
                old_instrs: old,
                new_instrs: new,
                diff: None,
                unit: file.unit,
            });
        growth.collect()
    }
}

impl Growth {
    /// Runs the old and the new setup once more, on the functions of `grown` alone.
    pub fn add_diffs(grown: &mut [Self], programs: &[Program], setups: [&Setup; 2]) -> Result<()> {
        let wanted = |program: &Program, unit: usize, input: &MirInput| -> Vec<_> {
            let is_here = |it: &Self| {
                (&it.input, it.level, it.unit) == (&program.name, program.level, unit)
                    && it.passes == input.pass_keys()
            };
            (0..grown.len()).filter(|index| is_here(&grown[*index])).collect()
        };
        let needed = |program: &Program| {
            let units = program.units.iter().enumerate().map(|(number, unit)| {
                let mir =
                    unit.mir.iter().filter(|input| !wanted(program, number, input).is_empty());
                Unit { mir: mir.cloned().collect(), ..Unit::default() }
            });
            Program { name: program.name.clone(), units: units.collect(), ..*program }
        };
        let diffs = fold_files(&programs.iter().map(needed).collect::<Vec<_>>(), |file| {
            let mut diffs = Vec::new();
            for index in wanted(file.program, file.unit_number, file.input) {
                let mut entries = file.mir.functions().iter();
                let Some(position) = entries.position(|it| it.name() == grown[index].function)
                else {
                    continue;
                };
                let subject = file.subject(position)?;
                if let [Ok(old), Ok(new)] = setups.map(|setup| subject.combine(setup)) {
                    diffs.push((index, diff(&live_text(old.function), &live_text(new.function))));
                }
            }
            Ok(diffs)
        })?;
        diffs.into_iter().flatten().for_each(|(index, diff)| grown[index].diff = Some(diff));
        Ok(())
    }
}

/// Lines are paired without regard to the numbers of registers, which one more rewrite shifts for
/// all that follow. An unchanged line is shown as it is in the new code.
fn diff(old: &str, new: &str) -> String {
    let [old_shapes, new_shapes] = [old, new].map(shape);
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let mut text = String::new();
    for hunk in diffy::create_patch(&old_shapes, &new_shapes).hunks() {
        text += &format!("@@ -{} +{} @@\n", hunk.old_range(), hunk.new_range());
        // Lines are numbered from 1.
        let [mut old, mut new] = [(&old, hunk.old_range()), (&new, hunk.new_range())]
            .map(|(lines, range)| lines[range.start().saturating_sub(1)..].iter());
        for change in hunk.lines() {
            let (tag, line) = match change {
                Line::Context(_) => (' ', old.next().and(new.next())),
                Line::Delete(_) => ('-', old.next()),
                Line::Insert(_) => ('+', new.next()),
            };
            text += &format!("{tag}{}\n", line.unwrap_or(&""));
        }
    }
    text
}

/// `code` without the number of any register.
fn shape(code: &str) -> String {
    code.split('%')
        .map(|part| part.trim_start_matches(|it: char| it.is_ascii_digit()))
        .collect::<Vec<_>>()
        .join("%")
}

#[test]
fn a_diff_passes_over_registers_that_were_only_renumbered() {
    let (old, new) = ("%1 = A\n%2 = B %1\n%3 = C %2\n", "%1 = A\n%7 = X %1\n%8 = C %7\n");
    assert_eq!(diff(old, new), "@@ -1,3 +1,3 @@\n %1 = A\n-%2 = B %1\n+%7 = X %1\n %8 = C %7\n");
}
