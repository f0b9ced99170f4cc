//! Gives new atom groups the numbers that `llc` would.
//!
//! `llc` counts them through the whole file. Functions are combined in parallel here, so each counts
//! from [`Function::FIRST_NEW_ATOM_GROUP`], and is put right afterwards.

use gisel_mir::Function;

const FIELD: &str = "atomGroup: ";

/// Numbers the new groups of `functions` on from the highest in `input`. Each function is its
/// printed text, with how many groups it has made.
pub(super) fn renumber<'f>(input: &str, functions: impl Iterator<Item = (&'f mut String, u64)>) {
    let mut next = None;
    for (text, count) in functions.filter(|(_, count)| *count > 0) {
        let first = next.unwrap_or_else(|| highest(input) + 1);
        next = Some(first + count);
        let mut pieces = text.split(FIELD);
        let start = pieces.next().unwrap_or_default().to_owned();
        *text = pieces.fold(start, |text, piece| {
            let new = leading_number(piece).and_then(|(group, rest)| {
                Some((group.checked_sub(Function::FIRST_NEW_ATOM_GROUP)?, rest))
            });
            match new {
                Some((index, rest)) if index < count => {
                    text + &format!("{FIELD}{}{rest}", first + index)
                }
                _ => text + FIELD + piece,
            }
        });
    }
}

fn highest(input: &str) -> u64 {
    let groups = input.split(FIELD).skip(1).filter_map(leading_number).map(|(group, _)| group);
    groups.filter(|group| *group < Function::FIRST_NEW_ATOM_GROUP).max().unwrap_or(0)
}

fn leading_number(text: &str) -> Option<(u64, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}
