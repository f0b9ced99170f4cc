//! The value of the `memory` attribute: a read bit and a write bit for each kind of location.

use std::fmt;

use crate::lexer::{Lexer, Result, Token};

const ACCESSES: [&str; 4] = ["none", "read", "write", "readwrite"];
const LOCATIONS: [&str; 5] =
    ["argmem", "inaccessiblemem", "errnomem", "target_mem0", "target_mem1"];
/// The position of "any other memory", which has no keyword.
const OTHER: usize = LOCATIONS.len();
/// Multiplies an access into every location.
const EVERYWHERE: u64 = 0b01_01_01_01_01_01;

/// The effects of a keyword that LLVM upgrades to `memory`. Several such keywords intersect.
pub(super) fn from_legacy_keyword(keyword: &str) -> Option<u64> {
    Some(match keyword {
        "readnone" => 0,
        "readonly" => EVERYWHERE,
        "writeonly" => 2 * EVERYWHERE,
        "argmemonly" => 0b00_11,
        "inaccessiblememonly" => 0b11_00,
        "inaccessiblemem_or_argmemonly" => 0b11_11,
        _ => return None,
    })
}

/// Reads what stands between the parentheses.
pub(super) fn parse(lexer: &mut Lexer<'_>) -> Result<u64> {
    let access = |lexer: &mut Lexer<'_>| {
        lexer.word("`none`, `read`, `write` or `readwrite`", |word| position(&ACCESSES, word))
    };
    let mut effects = 0;
    if matches!(lexer.peek(), Token::Word(word) if ACCESSES.contains(&word)) {
        effects = access(lexer)? * EVERYWHERE;
        if !lexer.eat_punct(b',')? {
            return Ok(effects);
        }
    }
    loop {
        let shift = 2 * lexer.word("a memory location", |word| position(&LOCATIONS, word))?;
        lexer.expect_punct(b':')?;
        effects = effects & !(0b11 << shift) | access(lexer)? << shift;
        if !lexer.eat_punct(b',')? {
            return Ok(effects);
        }
    }
}

/// Writes what stands between the parentheses.
pub(super) fn print(effects: u64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let access = |location: usize| ACCESSES[(effects >> (2 * location) & 0b11) as usize];
    let mut separator = "";
    if effects == 0 || access(OTHER) != "none" {
        f.write_str(access(OTHER))?;
        separator = ", ";
    }
    for (location, name) in LOCATIONS.iter().enumerate() {
        if access(location) != access(OTHER) {
            write!(f, "{separator}{name}: {}", access(location))?;
            separator = ", ";
        }
    }
    Ok(())
}

pub(super) fn position(names: &[&str], word: &str) -> Option<u64> {
    names.iter().position(|&name| name == word).map(|index| index as u64)
}
