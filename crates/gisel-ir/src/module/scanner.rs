//! One pass over a module's text, then the resolution of forward references.

use std::borrow::Cow;

use memchr::memchr3;
use rustc_hash::FxHashMap;

use super::header::{self, FunctionHeader, WrittenAttrs};
use super::{Entry, Function, Module};
use crate::attrs::AttrsParser;
use crate::layout::{NamedTypes, Sizer};
use crate::lexer::{Lexer, Result, Symbol, Token};
use crate::types::Type;
use crate::{AttrSet, Attrs, Context, Global, InputError};

pub(super) fn scan<'a>(text: &'a str, context: &mut Context) -> Result<Module<'a>> {
    if u32::try_from(text.len()).is_err() {
        return Err(InputError::new(0, "the module is larger than 4 GiB"));
    }
    let mut scanner =
        Scanner { module: Module { text, ..Module::default() }, ..Scanner::default() };
    let mut lexer = Lexer::new(text)?;
    while lexer.peek() != Token::End {
        scanner.definition(&mut lexer)?;
    }
    scanner.resolve_sizes()?;
    scanner.resolve_attrs(context)?;
    scanner.sort_metadata()?;
    Ok(scanner.module)
}

#[derive(Default)]
struct Scanner<'a> {
    module: Module<'a>,
    headers: Vec<FunctionHeader<'a>>,
    groups: FxHashMap<u32, Attrs>,
    types: NamedTypes<'a>,
    value_types: Vec<ValueType<'a>>,
}

struct ValueType<'a> {
    global: usize,
    offset: usize,
    ty: Type<'a>,
}

impl<'a> Scanner<'a> {
    fn definition(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        match lexer.peek() {
            Token::Word("define" | "declare") => self.function(lexer),
            Token::Word("attributes") => self.attribute_group(lexer),
            Token::Word("target") => self.target(lexer),
            Token::Sigil(b'@', _) => self.global(lexer),
            Token::Sigil(b'%', _) => self.named_type(lexer),
            Token::Sigil(b'!', name) if name.starts_with(|c: char| c.is_ascii_digit()) => {
                self.metadata(lexer)
            }
            Token::Sigil(b'!' | b'$' | b'^', _)
            | Token::Word("source_filename" | "module" | "uselistorder" | "uselistorder_bb") => {
                lexer.next()?;
                header::skip_to_top_level(lexer)
            }
            _ => Err(lexer.expected("a definition or a declaration")),
        }
    }

    fn target(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        lexer.next()?;
        let is_triple = lexer.word("`triple` or `datalayout`", |word| {
            matches!(word, "triple" | "datalayout").then_some(word == "triple")
        })?;
        lexer.expect_punct(b'=')?;
        let offset = lexer.offset();
        let value = lexer.string()?;
        if is_triple {
            self.module.triple = (!value.is_empty()).then_some((value, offset));
        }
        Ok(())
    }

    fn function(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let header = header::function(lexer)?;
        let position = Some(self.headers.len());
        self.add_global(header.symbol.clone(), header.offset, header.global.clone(), position)?;
        self.headers.push(header);
        Ok(())
    }

    fn global(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let offset = lexer.offset();
        let symbol = lexer.symbol()?;
        lexer.expect_punct(b'=')?;
        let (global, ty) = header::global(lexer)?;
        self.value_types.push(ValueType { global: self.module.globals.len(), offset, ty });
        self.add_global(symbol, offset, global, None)
    }

    fn add_global(
        &mut self,
        symbol: Symbol<'a>,
        offset: usize,
        global: Global,
        function: Option<usize>,
    ) -> Result<()> {
        if self.module.symbols.contains_key(&symbol) {
            return Err(InputError::new(offset, format!("`@{symbol}` is defined twice")));
        }
        self.module.symbols.insert(symbol, self.module.globals.len());
        self.module.globals.push(Entry { global, function });
        Ok(())
    }

    fn named_type(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let offset = lexer.offset();
        let symbol = lexer.symbol()?;
        if self.types.contains_key(&symbol) {
            return Err(InputError::new(offset, format!("`%{symbol}` is defined twice")));
        }
        lexer.expect_punct(b'=')?;
        lexer.word("`type`", |word| (word == "type").then_some(()))?;
        self.types.insert(symbol, Type::parse(lexer)?);
        Ok(())
    }

    fn attribute_group(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        lexer.next()?;
        let number = lexer.numbered(b'#')?;
        lexer.expect_punct(b'=')?;
        lexer.expect_punct(b'{')?;
        let mut parser = AttrsParser::default();
        while !lexer.eat_punct(b'}')? {
            parser.attribute(lexer)?;
        }
        self.groups.entry(number).or_default().merge(&parser.finish());
        Ok(())
    }

    fn metadata(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let text = lexer.text();
        let mut offset = lexer.offset();
        // Debug information is most of a module that has any, so it goes a line at a time.
        while let Some(line) = DebugNodeLine::at(text, offset) {
            self.module.metadata.push((line.number, line.start as u32..line.end as u32));
            offset = line.next;
        }
        lexer.seek(offset)?;
        let number = lexer.numbered(b'!')?;
        lexer.expect_punct(b'=')?;
        let start = lexer.offset();
        header::skip_to_top_level(lexer)?;
        if lexer.previous_end() <= start {
            return Err(lexer.expected("a metadata node"));
        }
        self.module.metadata.push((number, start as u32..lexer.previous_end() as u32));
        Ok(())
    }

    fn resolve_sizes(&mut self) -> Result<()> {
        let (mut narrow, mut wide) = (Sizer::new(&self.types, 32), Sizer::new(&self.types, 64));
        for ValueType { global, offset, ty } in &self.value_types {
            let global = &mut self.module.globals[*global].global;
            global.size_with_32_bit_pointers = narrow.alloc_size(ty, *offset)?;
            global.size_with_64_bit_pointers = wide.alloc_size(ty, *offset)?;
        }
        Ok(())
    }

    fn resolve_attrs(&mut self, context: &mut Context) -> Result<()> {
        let mut resolved = FxHashMap::<&WrittenAttrs, AttrSet>::default();
        for header in &self.headers {
            let attrs = match resolved.get(&header.attrs) {
                Some(attrs) => attrs.clone(),
                None => {
                    let attrs = context.intern(&self.merged_attrs(header)?);
                    resolved.insert(&header.attrs, attrs.clone());
                    attrs
                }
            };
            let name = match &header.symbol {
                Symbol::Named(name) => name.clone(),
                Symbol::Numbered(number) => Cow::Owned(number.to_string()),
            };
            let is_definition = !header.global.is_declaration;
            self.module.functions.push(Function {
                name,
                offset: header.offset,
                is_definition,
                attrs,
            });
        }
        Ok(())
    }

    fn merged_attrs(&self, header: &FunctionHeader<'a>) -> Result<Attrs> {
        let mut attrs = header.attrs.inline.clone();
        // As in LLVM, a group overrides the header, and one that is never defined is empty.
        for group in header.attrs.groups.iter().filter_map(|number| self.groups.get(number)) {
            attrs.merge(group);
        }
        match attrs.fault() {
            Some(fault) => Err(InputError::new(header.offset, fault)),
            None => Ok(attrs),
        }
    }

    fn sort_metadata(&mut self) -> Result<()> {
        let nodes = &mut self.module.metadata;
        nodes.sort_unstable_by_key(|(number, range)| (*number, range.start));
        match nodes.array_windows().find(|[first, second]| first.0 == second.0) {
            Some([_, (number, range)]) => {
                Err(InputError::new(range.start as usize, format!("`!{number}` is defined twice")))
            }
            None => Ok(()),
        }
    }
}

/// A line `!N = ...)` as LLVM prints it, followed by another that starts with `!N = `.
struct DebugNodeLine {
    number: u32,
    start: usize,
    end: usize,
    /// Where the following node starts.
    next: usize,
}

impl DebugNodeLine {
    fn at(text: &str, offset: usize) -> Option<Self> {
        let bytes = text.as_bytes();
        let (number, start) = node_number(bytes, offset)?;
        let stop = start + memchr3(b'\n', b'\r', b';', &bytes[start..])?;
        let node = bytes[start..stop].trim_ascii_end();
        if !node.ends_with(b")") {
            return None;
        }
        let next = bytes.len() - bytes[stop..].trim_ascii_start().len();
        node_number(bytes, next)?;
        Some(Self { number, start, end: start + node.len(), next })
    }
}

/// Reads `!N = ` at `offset`, giving `N` and the offset after it.
fn node_number(bytes: &[u8], offset: usize) -> Option<(u32, usize)> {
    let rest = bytes[offset..].strip_prefix(b"!")?;
    let (digits, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
    let rest = rest.strip_prefix(b" = ")?.trim_ascii_start();
    Some((str::from_utf8(digits).ok()?.parse().ok()?, bytes.len() - rest.len()))
}
