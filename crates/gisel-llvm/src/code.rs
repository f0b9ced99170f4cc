//! The executable bytes of objects, as a linker would count them.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use object::{BinaryFormat, Object, ObjectComdat, ObjectSection, ObjectSymbol, SectionKind};
use serde::{Deserialize, Serialize};

/// The code of one object, or of several.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    own: u64,
    /// Inline functions and templates, of which a program keeps one copy, by name.
    shared: BTreeMap<String, u64>,
}

impl Code {
    /// Reads the object file at `path`.
    pub fn of(path: &Path) -> Result<Self> {
        let bytes = fs::read(path)?;
        let object = object::File::parse(&*bytes).context("LLVM wrote no object")?;
        let text = || object.sections().filter(|section| section.kind() == SectionKind::Text);
        let sizes: HashMap<_, _> =
            text().map(|section| (section.index(), section.size())).collect();
        let mut shared = BTreeMap::new();
        for group in object.comdats() {
            let bytes = group.sections().filter_map(|section| sizes.get(&section)).sum();
            shared.insert(group.name()?.to_owned(), bytes);
        }
        // Mach-O has no groups. A weak definition reaches to the next symbol.
        for section in text().filter(|_| object.format() == BinaryFormat::MachO) {
            let symbols = object.symbols().filter(|it| it.section_index() == Some(section.index()));
            let mut symbols: Vec<_> = symbols.collect();
            symbols.sort_by_key(|symbol| (symbol.address(), symbol.is_weak()));
            let ends = symbols.iter().skip(1).map(ObjectSymbol::address);
            let ends = ends.chain([section.address() + section.size()]);
            for (symbol, end) in symbols.iter().zip(ends).filter(|(symbol, _)| symbol.is_weak()) {
                shared.insert(symbol.name()?.to_owned(), end - symbol.address());
            }
        }
        shared.retain(|_, bytes| *bytes > 0);
        Ok(Self { own: sizes.values().sum::<u64>() - shared.values().sum::<u64>(), shared })
    }

    /// Adds the next object of a link. The first copy of shared code stays.
    pub fn link(&mut self, next: &Self) {
        self.own += next.own;
        for (name, bytes) in &next.shared {
            self.shared.entry(name.clone()).or_insert(*bytes);
        }
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.own + self.shared.values().sum::<u64>()
    }
}
