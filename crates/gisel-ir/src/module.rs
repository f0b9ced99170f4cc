//! An IR module's top level.

mod header;
mod scanner;

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::lexer::Symbol;
use crate::{AttrSet, Context, Global, InputError, Triple};

/// The top level of an IR module, borrowed from its text. The default is a module with nothing in it.
#[derive(Debug, Default)]
pub struct Module<'a> {
    text: &'a str,
    /// The text of `target triple`, and its offset.
    triple: Option<(Cow<'a, str>, usize)>,
    functions: Vec<Function<'a>>,
    globals: Vec<Entry>,
    /// Positions in `globals`.
    symbols: FxHashMap<Symbol<'a>, usize>,
    /// Sorted by number.
    metadata: Vec<(u32, Range<u32>)>,
    /// Positions in `metadata`, by text. Few modules need it.
    debug_nodes: OnceLock<HashTable<u32>>,
}

#[derive(Debug)]
struct Entry {
    global: Global,
    /// The position in `functions`, if it is one.
    function: Option<usize>,
}

/// A function that a module defines or declares.
#[derive(Clone, Debug)]
pub struct Function<'a> {
    name: Cow<'a, str>,
    offset: usize,
    is_definition: bool,
    attrs: AttrSet,
}

impl<'a> Module<'a> {
    /// Reads a `.ll` file or, indented as it is, the IR document of a `.mir` file.
    ///
    /// Function bodies, initializers and metadata are skipped, so a fault in them goes unnoticed.
    pub fn parse(text: &'a str, context: &mut Context) -> Result<Self, InputError> {
        scanner::scan(text, context)
    }

    /// The module's `target triple`, if it has one. It is an error if that is not AArch64's.
    pub fn triple(&self) -> Result<Option<Triple>, InputError> {
        let Some((text, offset)) = &self.triple else { return Ok(None) };
        let triple = Triple::parse_by_position(text);
        triple.map(Some).map_err(|error| InputError::new(*offset, error.to_string()))
    }

    /// Definitions and declarations, in the order of the text.
    pub fn functions(&self) -> &[Function<'a>] {
        &self.functions
    }

    /// The function of this name, which has no `@`, quotes or escapes.
    pub fn function(&self, name: &str) -> Option<&Function<'a>> {
        Some(&self.functions[self.entry(&Symbol::Named(name.into()))?.function?])
    }

    /// The global of this name, which has no `@`, quotes or escapes.
    pub fn global(&self, name: &str) -> Option<&Global> {
        Some(&self.entry(&Symbol::Named(name.into()))?.global)
    }

    /// The global that is written `@written`: a plain name, a quoted one, or a number.
    pub fn global_as_written(&self, written: &str) -> Option<&Global> {
        match (written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')), written.parse()) {
            (Some(quoted), _) => self.global(&crate::unescape(quoted)?),
            (None, Ok(number)) => Some(&self.entry(&Symbol::Numbered(number))?.global),
            (None, Err(_)) => self.global(written),
        }
    }

    /// The text to the right of `!number = `.
    pub fn metadata(&self, number: u32) -> Option<&'a str> {
        let position = self.metadata.binary_search_by_key(&number, |node| node.0).ok()?;
        Some(self.slice(&self.metadata[position].1))
    }

    /// The number and text of each metadata node, by rising number.
    pub fn metadata_nodes(&self) -> impl ExactSizeIterator<Item = (u32, &'a str)> {
        self.metadata.iter().map(|(number, range)| (*number, self.slice(range)))
    }

    /// The value of the module flag `name`, if it is a number. This searches all metadata.
    pub fn integer_flag(&self, name: &str) -> Option<i64> {
        self.metadata_nodes().find_map(|(_, node)| {
            let mut fields = node.strip_prefix("!{")?.split([',', '}']).map(str::trim).skip(1);
            let key = fields.next()?.strip_prefix("!\"")?.strip_suffix('"')?;
            fields.next().filter(|_| key == name)?.split_whitespace().nth(1)?.parse().ok()
        })
    }

    /// The number of the location or lexical block that is written `text`, and is not `distinct`.
    /// The first call indexes them all.
    pub fn find_debug_node(&self, text: &str) -> Option<u32> {
        let text_at = |position: &u32| self.slice(&self.metadata[*position as usize].1).trim_end();
        let hash_at = |position: &u32| FxBuildHasher.hash_one(text_at(position));
        let table = self.debug_nodes.get_or_init(|| {
            let mut table = HashTable::with_capacity(self.metadata.len());
            for position in 0..self.metadata.len() as u32 {
                let text = text_at(&position);
                if text.starts_with("!DILocation(") || text.starts_with("!DILexicalBlock") {
                    table.insert_unique(hash_at(&position), position, hash_at);
                }
            }
            table
        });
        let position = table.find(FxBuildHasher.hash_one(text), |at| text_at(at) == text)?;
        Some(self.metadata[*position as usize].0)
    }

    fn entry(&self, symbol: &Symbol<'_>) -> Option<&Entry> {
        Some(&self.globals[*self.symbols.get(symbol)?])
    }

    fn slice(&self, range: &Range<u32>) -> &'a str {
        &self.text[range.start as usize..range.end as usize]
    }
}

impl Function<'_> {
    /// The name without `@`, quotes or escapes. An unnamed function gives its number.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The byte at which the name is written, for pointing at the function in a message.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Whether the function has a body.
    pub fn is_definition(&self) -> bool {
        self.is_definition
    }

    /// The function attributes, from the header and its groups together.
    pub fn attrs(&self) -> &AttrSet {
        &self.attrs
    }
}
