//! IR types, as far as they decide a size.

use crate::InputError;
use crate::lexer::{Lexer, Result, Symbol, Token};

const MAX_NESTING: u32 = 256;
const MAX_INTEGER_BITS: u64 = 1 << 23;

#[derive(Debug)]
pub(crate) enum Type<'a> {
    Integer {
        bits: u64,
    },
    Float {
        bits: u64,
    },
    Pointer {
        address_space: u32,
    },
    Array(u64, Box<Type<'a>>),
    Vector(u64, Box<Type<'a>>),
    Struct {
        packed: bool,
        fields: Vec<Type<'a>>,
    },
    Named(Symbol<'a>),
    /// A function, an opaque struct, a scalable vector and the like.
    Unsized,
}

impl<'a> Type<'a> {
    pub fn parse(lexer: &mut Lexer<'a>) -> Result<Self> {
        Self::parse_at_depth(lexer, 0)
    }

    fn parse_at_depth(lexer: &mut Lexer<'a>, depth: u32) -> Result<Self> {
        check_nesting(depth, lexer.offset())?;
        let mut ty = match lexer.peek() {
            Token::Sigil(b'%', _) => Self::Named(lexer.symbol()?),
            Token::Punct(b'{') => Self::parse_struct(lexer, false, depth)?,
            Token::Punct(b'[') => {
                lexer.next()?;
                let (count, element) = Self::parse_sequence(lexer, depth)?;
                lexer.expect_punct(b']')?;
                Self::Array(count, element)
            }
            Token::Punct(b'<') => {
                lexer.next()?;
                let ty = Self::parse_in_angle_brackets(lexer, depth)?;
                lexer.expect_punct(b'>')?;
                ty
            }
            _ => Self::parse_primitive(lexer)?,
        };
        loop {
            ty = match lexer.peek() {
                Token::Punct(b'(') => {
                    lexer.skip_tree()?;
                    Self::Unsized
                }
                Token::Punct(b'*') | Token::Word("addrspace") => {
                    let address_space = address_space(lexer)?;
                    lexer.expect_punct(b'*')?;
                    Self::Pointer { address_space }
                }
                _ => return Ok(ty),
            };
        }
    }

    fn parse_primitive(lexer: &mut Lexer<'a>) -> Result<Self> {
        if lexer.eat(Token::Word("ptr"))? {
            return Ok(Self::Pointer { address_space: address_space(lexer)? });
        }
        let offset = lexer.offset();
        let ty = lexer.word("a type", |word| {
            Some(match word {
                "half" | "bfloat" => Self::Float { bits: 16 },
                "float" => Self::Float { bits: 32 },
                "double" => Self::Float { bits: 64 },
                "x86_fp80" => Self::Float { bits: 80 },
                "fp128" | "ppc_fp128" => Self::Float { bits: 128 },
                "void" | "opaque" | "label" | "token" | "metadata" | "target" => Self::Unsized,
                _ => Self::Integer { bits: word.strip_prefix('i')?.parse().ok()? },
            })
        })?;
        match ty {
            Self::Integer { bits } if !(1..=MAX_INTEGER_BITS).contains(&bits) => {
                Err(InputError::new(offset, "an integer type must have 1 to 2^23 bits"))
            }
            _ => Ok(ty),
        }
    }

    fn parse_in_angle_brackets(lexer: &mut Lexer<'a>, depth: u32) -> Result<Self> {
        if lexer.peek() == Token::Punct(b'{') {
            return Self::parse_struct(lexer, true, depth);
        }
        let scalable = lexer.eat(Token::Word("vscale"))?;
        if scalable {
            times(lexer)?;
        }
        let (count, element) = Self::parse_sequence(lexer, depth)?;
        Ok(if scalable { Self::Unsized } else { Self::Vector(count, element) })
    }

    fn parse_sequence(lexer: &mut Lexer<'a>, depth: u32) -> Result<(u64, Box<Self>)> {
        let count = lexer.number()?;
        times(lexer)?;
        Ok((count, Box::new(Self::parse_at_depth(lexer, depth + 1)?)))
    }

    fn parse_struct(lexer: &mut Lexer<'a>, packed: bool, depth: u32) -> Result<Self> {
        lexer.expect_punct(b'{')?;
        let mut fields = Vec::new();
        while !lexer.eat_punct(b'}')? {
            if !fields.is_empty() {
                lexer.expect_punct(b',')?;
            }
            fields.push(Self::parse_at_depth(lexer, depth + 1)?);
        }
        Ok(Self::Struct { packed, fields })
    }
}

pub(crate) fn check_nesting(depth: u32, offset: usize) -> Result<()> {
    if depth > MAX_NESTING {
        return Err(InputError::new(offset, format!("type nesting deeper than {MAX_NESTING}")));
    }
    Ok(())
}

fn times(lexer: &mut Lexer<'_>) -> Result<()> {
    lexer.word("`x`", |word| (word == "x").then_some(()))
}

fn address_space(lexer: &mut Lexer<'_>) -> Result<u32> {
    if !lexer.eat(Token::Word("addrspace"))? {
        return Ok(0);
    }
    lexer.expect_punct(b'(')?;
    let number = lexer.number()?;
    lexer.expect_punct(b')')?;
    Ok(number)
}
