//! Brings what LLVM reads in several spellings into the one that it prints.

use std::borrow::Cow;

use gisel_ir::{Quoted, unescape};

/// A name, in quotes only if it needs them, and with LLVM's escapes.
#[inline]
pub(super) fn name(written: &str) -> Cow<'_, str> {
    let quoted = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let Some(name) = quoted.and_then(unescape) else { return written.into() };
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    if is_plain { name } else { Quoted(&name).to_string().into() }
}

/// A name that may follow `sigil`, as in `%ir."p"`.
#[inline]
pub(super) fn name_after<'a>(sigil: &str, written: &'a str) -> Cow<'a, str> {
    match written.strip_prefix(sigil) {
        Some(rest) if rest.starts_with('"') => [sigil, &name(rest)].concat().into(),
        _ => written.into(),
    }
}

/// A pointer constant such as `` `i32* undef` ``, with an opaque type, and its address space.
pub(super) fn pointer_constant(written: &str) -> Option<(String, u32)> {
    let (ty, value) = written.strip_prefix('`')?.strip_suffix('`')?.rsplit_once(' ')?;
    matches!(value, "undef" | "poison" | "null").then_some(())?;
    let ty = ty.strip_suffix('*').unwrap_or(ty).trim_end();
    let space = ty.strip_suffix(')').and_then(|rest| rest.rsplit_once("addrspace("));
    Some(match space.and_then(|(_, number)| number.parse().ok()).unwrap_or(0) {
        0 => (format!("`ptr {value}`"), 0),
        space => (format!("`ptr addrspace({space}) {value}`"), space),
    })
}

/// Whether [`header_line`] changes any of the `lines` of the key `name`.
pub(super) fn is_outdated(name: &str, lines: &str) -> bool {
    let is_empty = |value: &str| value.trim_ascii_start().starts_with("''");
    let is_point = |at: usize| lines[at..].strip_prefix("Point:").is_some_and(is_empty);
    name == "hasEHCatchret"
        || (name == "frameInfo" && memchr::memchr_iter(b'P', lines.as_bytes()).any(is_point))
}

/// A line of the header as LLVM 22 has it, or `None` if 22 leaves it out. The cases are LLVM 19's.
pub(super) fn header_line(line: &str) -> Option<Cow<'_, str>> {
    match line.split_once(':').map(|(key, value)| (key.trim_start(), value.trim())) {
        Some(("hasEHCatchret", value)) => Some(format!("hasEHContTarget: {value}").into()),
        Some(("savePoint" | "restorePoint", "''")) => None,
        _ => Some(line.into()),
    }
}
