//! Reads attributes in IR syntax.

use std::str::FromStr;

use super::{ALLOC_KINDS, Attr, Attrs, NO_ELEMENT_COUNT, SYNC_UNWIND_TABLE, memory, pack};
use crate::InputError;
use crate::lexer::{Lexer, Result, Token};

impl FromStr for Attrs {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self> {
        let mut lexer = Lexer::new(text)?;
        let mut parser = AttrsParser::default();
        while lexer.peek() != Token::End {
            parser.attribute(&mut lexer)?;
        }
        Ok(parser.finish())
    }
}

/// Collects the attributes of one function header or one group.
#[derive(Default)]
pub(crate) struct AttrsParser {
    attrs: Attrs,
    legacy_memory: Option<u64>,
}

impl AttrsParser {
    /// Consumes one attribute.
    pub fn attribute(&mut self, lexer: &mut Lexer<'_>) -> Result<()> {
        match lexer.peek() {
            Token::String(_) => {
                let key = lexer.string()?;
                let value = if lexer.eat_punct(b'=')? { lexer.string()? } else { "".into() };
                self.attrs.set_string(&key, &value);
            }
            Token::Word(word) if let Some(effects) = memory::from_legacy_keyword(word) => {
                lexer.next()?;
                *self.legacy_memory.get_or_insert(effects) &= effects;
            }
            // Neither ends up in a function's set: one is its alignment, the other is for calls.
            Token::Word("align" | "preallocated") => {
                lexer.next()?;
                lexer.eat_punct(b'=')?;
                lexer.skip_tree()?;
            }
            _ => {
                let attr = lexer.word("a function attribute", Attr::from_keyword)?;
                let value = value(attr, lexer)?;
                let zero_means_absent =
                    matches!(attr, Attr::VScaleRange | Attr::AlignStack | Attr::AllocKind);
                if value != 0 || !zero_means_absent {
                    self.attrs.keywords.insert(attr, value);
                }
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Attrs {
        if let Some(effects) = self.legacy_memory {
            self.attrs.keywords.insert(Attr::Memory, effects);
        }
        self.attrs
    }
}

fn value(attr: Attr, lexer: &mut Lexer<'_>) -> Result<u64> {
    let arguments: fn(&mut Lexer<'_>) -> Result<u64> = match attr {
        Attr::AlignStack if lexer.eat_punct(b'=')? => return lexer.number(),
        Attr::AlignStack => |lexer| lexer.number(),
        Attr::AllocKind => alloc_kind,
        Attr::AllocSize => |lexer| pair(lexer, |_| NO_ELEMENT_COUNT),
        Attr::Memory => memory::parse,
        Attr::UwTable if lexer.peek() == Token::Punct(b'(') => unwind_table,
        Attr::VScaleRange => |lexer| pair(lexer, |min| min),
        _ => return Ok(0),
    };
    lexer.expect_punct(b'(')?;
    let value = arguments(lexer)?;
    lexer.expect_punct(b')')?;
    Ok(value)
}

fn pair(lexer: &mut Lexer<'_>, default_second: fn(u32) -> u32) -> Result<u64> {
    let first = lexer.number()?;
    let second = if lexer.eat_punct(b',')? { lexer.number()? } else { default_second(first) };
    Ok(pack(first, second))
}

fn unwind_table(lexer: &mut Lexer<'_>) -> Result<u64> {
    lexer.word("`sync` or `async`", |word| match word {
        "sync" => Some(SYNC_UNWIND_TABLE),
        "async" => Some(0),
        _ => None,
    })
}

fn alloc_kind(lexer: &mut Lexer<'_>) -> Result<u64> {
    let offset = lexer.offset();
    lexer.string()?.split(',').try_fold(0, |kinds, name| {
        match memory::position(&ALLOC_KINDS, name) {
            Some(bit) => Ok(kinds | 1 << bit),
            None => Err(InputError::new(offset, format!("unknown allockind '{name}'"))),
        }
    })
}
