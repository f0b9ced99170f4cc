//! The grammar of one global or function, and of where it ends.

use crate::attrs::AttrsParser;
use crate::lexer::{Lexer, Result, Symbol, Token};
use crate::types::Type;
use crate::{Attrs, Global, GlobalKind};

/// A function, before its attribute groups are known.
pub(super) struct FunctionHeader<'a> {
    pub symbol: Symbol<'a>,
    pub offset: usize,
    pub global: Global,
    pub attrs: WrittenAttrs,
}

/// The attributes of a function as its header gives them.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct WrittenAttrs {
    pub inline: Attrs,
    pub groups: Vec<u32>,
}

/// Consumes a `define` with its body, or a `declare`.
pub(super) fn function<'a>(lexer: &mut Lexer<'a>) -> Result<FunctionHeader<'a>> {
    let mut global = Global::new(GlobalKind::Function);
    global.is_declaration = lexer.next()? == Token::Word("declare");
    loop {
        match lexer.peek() {
            _ if at_top_level(lexer) => return Err(lexer.expected("a function name")),
            Token::Sigil(b'@', _) => break,
            Token::Word(keyword) => global.apply_keyword(keyword),
            _ => {}
        }
        lexer.skip_tree()?;
    }
    let offset = lexer.offset();
    let symbol = lexer.symbol()?;
    if lexer.peek() != Token::Punct(b'(') {
        return Err(lexer.expected("`(`"));
    }
    lexer.skip_tree()?;
    let attrs = function_suffix(lexer)?;
    if !global.is_declaration {
        if lexer.peek() != Token::Punct(b'{') {
            return Err(lexer.expected("a function body"));
        }
        lexer.skip_body()?;
    }
    Ok(FunctionHeader { symbol, offset, global, attrs })
}

fn function_suffix(lexer: &mut Lexer<'_>) -> Result<WrittenAttrs> {
    let mut inline = AttrsParser::default();
    let mut groups = Vec::new();
    while lexer.peek() != Token::Punct(b'{') && !at_top_level(lexer) {
        match lexer.peek() {
            Token::Sigil(b'#', _) => groups.push(lexer.numbered(b'#')?),
            Token::Word("unnamed_addr" | "local_unnamed_addr" | "addrspace" | "comdat") => {
                skip_with_arguments(lexer)?;
            }
            Token::Word("section" | "partition" | "gc") => {
                lexer.next()?;
                lexer.string()?;
            }
            Token::Word("prefix" | "prologue" | "personality") => {
                lexer.next()?;
                Type::parse(lexer)?;
                skip_constant(lexer)?;
            }
            // The name of an attachment, or its node: `!7`, `!{...}` or `!DISubprogram(...)`.
            Token::Sigil(b'!', "") => {
                lexer.next()?;
                lexer.skip_tree()?;
            }
            Token::Sigil(b'!', _) => skip_with_arguments(lexer)?,
            _ => inline.attribute(lexer)?,
        }
    }
    Ok(WrittenAttrs { inline: inline.finish(), groups })
}

/// Consumes what follows `@name =`, and returns it with the value type.
pub(super) fn global<'a>(lexer: &mut Lexer<'a>) -> Result<(Global, Type<'a>)> {
    let mut global = Global::new(GlobalKind::Variable);
    let mut is_external = false;
    global.kind = loop {
        match lexer.peek() {
            Token::Word("global" | "constant") => break GlobalKind::Variable,
            Token::Word("alias") => break GlobalKind::Alias,
            Token::Word("ifunc") => break GlobalKind::IFunc,
            Token::Word(keyword) if !at_top_level(lexer) => {
                is_external |= matches!(keyword, "external" | "extern_weak");
                global.apply_keyword(keyword);
                skip_with_arguments(lexer)?;
            }
            _ => return Err(lexer.expected("`global`, `constant`, `alias` or `ifunc`")),
        }
    };
    global.is_declaration = is_external && global.kind == GlobalKind::Variable;
    lexer.next()?;
    let ty = Type::parse(lexer)?;
    while !at_top_level(lexer) {
        global.is_tagged |= lexer.peek() == Token::Word("sanitize_memtag");
        lexer.skip_tree()?;
    }
    Ok((global, ty))
}

/// Consumes the rest of whatever the lexer is in.
pub(super) fn skip_to_top_level(lexer: &mut Lexer<'_>) -> Result<()> {
    while !at_top_level(lexer) {
        lexer.skip_tree()?;
    }
    Ok(())
}

/// Line ends mean nothing in IR, so one definition ends only where the next one starts.
fn at_top_level(lexer: &Lexer<'_>) -> bool {
    match lexer.peek() {
        Token::End => true,
        Token::Word(word) => {
            matches!(
                word,
                "define" | "declare" | "attributes" | "target" | "source_filename" | "module"
            ) && !second_token_is(lexer, b'(')
        }
        Token::Sigil(..) => second_token_is(lexer, b'='),
        Token::String(_) | Token::Punct(_) => false,
    }
}

fn second_token_is(lexer: &Lexer<'_>, punct: u8) -> bool {
    let mut ahead = *lexer;
    ahead.next().is_ok() && ahead.peek() == Token::Punct(punct)
}

fn skip_with_arguments(lexer: &mut Lexer<'_>) -> Result<()> {
    lexer.next()?;
    if lexer.peek() == Token::Punct(b'(') {
        lexer.skip_tree()?;
    }
    Ok(())
}

fn skip_constant(lexer: &mut Lexer<'_>) -> Result<()> {
    if matches!(lexer.peek(), Token::Word("c" | "dso_local_equivalent" | "no_cfi")) {
        lexer.next()?;
    }
    lexer.skip_tree()?;
    while let Token::Punct(b'(') | Token::Word("inbounds" | "inrange" | "nuw" | "nusw" | "nsw") =
        lexer.peek()
    {
        lexer.skip_tree()?;
    }
    Ok(())
}
