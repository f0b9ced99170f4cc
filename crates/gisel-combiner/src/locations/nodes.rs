//! Locations and scopes, read from the module's text when they are needed.
//!
//! A node is known by its reference, which is `!12` or else the node written out. Equal nodes have
//! equal references, unless they are `distinct`.

use std::fmt;

use gisel_ir::Module;

/// A `!DILocation`.
#[derive(Clone, Copy)]
pub(super) struct Location<'a> {
    pub line: u32,
    pub column: u32,
    pub scope: &'a str,
    pub inlined_at: Option<&'a str>,
    pub is_implicit: bool,
    pub atom: Atom,
}

/// The step of a debugger that an instruction is part of, and how central it is. 0 is none.
#[derive(Clone, Copy, Default)]
pub(super) struct Atom {
    pub group: u64,
    pub rank: u8,
}

/// A subprogram, or a block within one.
pub(super) struct Scope<'a> {
    pub reference: &'a str,
    pub file: Option<&'a str>,
    /// The line and column, unless the scope only changes the file or discriminator.
    pub start: Option<(u32, u32)>,
    /// `None` for a subprogram.
    parent: Option<&'a str>,
}

/// A module's debug metadata.
#[derive(Clone, Copy)]
pub(super) struct Nodes<'a>(pub &'a Module<'a>);

impl<'a> Nodes<'a> {
    pub(super) fn location(self, reference: &'a str) -> Option<Location<'a>> {
        let mut location = Location::new("", (0, 0), None);
        for (name, value) in fields(self.text(reference)?.strip_prefix("!DILocation")?) {
            match name {
                "line" => location.line = value.parse().ok()?,
                "column" => location.column = value.parse().ok()?,
                "scope" => location.scope = value,
                "inlinedAt" => location.inlined_at = Some(value),
                "isImplicitCode" => location.is_implicit = value == "true",
                "atomGroup" => location.atom.group = value.parse().ok()?,
                "atomRank" => location.atom.rank = value.parse().ok()?,
                _ => {}
            }
        }
        Some(location)
    }

    /// `innermost`, and the scopes around it up to the subprogram.
    pub(super) fn scopes(self, innermost: &'a str) -> Option<Vec<Scope<'a>>> {
        let mut scopes = vec![self.scope(innermost)?];
        while let Some(parent) = scopes.last()?.parent {
            // Malformed scopes may form a cycle, which in time repeats the middle one.
            if scopes[scopes.len() / 2].reference == parent {
                return None;
            }
            scopes.push(self.scope(parent)?);
        }
        Some(scopes)
    }

    fn scope(self, reference: &'a str) -> Option<Scope<'a>> {
        let text = self.text(reference)?;
        let (kind, list) = text.split_at(text.find('(')?);
        let (mut file, mut parent, mut start) = (None, None, (0, 0));
        for (name, value) in fields(list) {
            match name {
                "file" => file = Some(value),
                "scope" => parent = Some(value),
                "line" => start.0 = value.parse().ok()?,
                "column" => start.1 = value.parse().ok()?,
                _ => {}
            }
        }
        let (start, parent) = match kind {
            "!DISubprogram" => (Some(start), None),
            "!DILexicalBlock" => (Some(start), Some(parent?)),
            "!DILexicalBlockFile" => (None, Some(parent?)),
            _ => return None,
        };
        Some(Scope { reference, file, start, parent })
    }

    /// How to refer to `location`: by number if the module has it.
    pub(super) fn reference(self, location: &Location<'_>) -> String {
        let text = location.to_string();
        self.0.find_debug_node(&text).map_or(text, |number| format!("!{number}"))
    }

    /// The block that is like `block`, but lies directly in `parent`.
    ///
    /// If the module has none, LLVM makes one, and prints an address that it cannot read back.
    /// Then `block` itself is the answer.
    pub(super) fn moved_into(self, block: &Scope<'_>, parent: &Scope<'_>) -> String {
        let moved = || {
            let old = format!("(scope: {}", block.parent?);
            let new = format!("(scope: {}", parent.reference);
            let text = self.text(block.reference)?.replacen(&old, &new, 1);
            self.0.find_debug_node(&text).filter(|_| block.reference != parent.reference)
        };
        moved().map_or_else(|| block.reference.to_owned(), |number| format!("!{number}"))
    }

    /// The node as it is written, without `distinct`.
    fn text<'t>(self, reference: &'t str) -> Option<&'t str>
    where
        'a: 't,
    {
        let text = number(reference).map_or(Some(reference), |number| self.0.metadata(number))?;
        Some(text.strip_prefix("distinct").unwrap_or(text).trim_start())
    }
}

/// The 12 in `!12`.
pub(super) fn number(reference: &str) -> Option<u32> {
    reference.strip_prefix('!')?.parse().ok()
}

/// The fields of `(name: value, ...)` that are not `null`.
fn fields(list: &str) -> impl Iterator<Item = (&str, &str)> {
    let (mut depth, mut is_quoted) = (0i64, false);
    let ends_field = move |c| {
        match c {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '{' => depth += 1,
            ')' | '}' => depth -= 1,
            _ => {}
        }
        !is_quoted && matches!((c, depth), (',' | '(', 1) | (')', 0))
    };
    let pairs = list.split(ends_field).filter_map(|field| field.split_once(':'));
    pairs.map(|(name, value)| (name.trim(), value.trim())).filter(|(_, value)| *value != "null")
}

impl<'a> Location<'a> {
    pub(super) fn new(scope: &'a str, place: (u32, u32), inlined_at: Option<&'a str>) -> Self {
        let (line, column) = place;
        Self { line, column, scope, inlined_at, is_implicit: false, atom: Atom::default() }
    }
}

/// As LLVM prints it.
impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "!DILocation(line: {}", self.line)?;
        if self.column != 0 {
            write!(f, ", column: {}", self.column)?;
        }
        write!(f, ", scope: {}", self.scope)?;
        if let Some(call) = self.inlined_at {
            write!(f, ", inlinedAt: {call}")?;
        }
        if self.is_implicit {
            f.write_str(", isImplicitCode: true")?;
        }
        if self.atom.group != 0 {
            write!(f, ", atomGroup: {}", self.atom.group)?;
        }
        if self.atom.rank != 0 {
            write!(f, ", atomRank: {}", self.atom.rank)?;
        }
        f.write_str(")")
    }
}

impl Atom {
    /// The one with the lower rank, and then the lower group, where none comes last.
    pub(super) fn foremost(self, other: Self) -> Self {
        let key = |atom: &Self| (atom.rank.wrapping_sub(1), atom.group.wrapping_sub(1));
        std::cmp::min_by_key(self, other, key)
    }
}
