//! A `.mir` file, read just far enough that its functions can be handled one by one.

use std::ops::Range;
use std::sync::Arc;

use gisel_aarch64::{AArch64, CodeModel, CodegenOptions};
use gisel_combiner::Context;
use gisel_files::HOW_TO_MAKE_MIR;
use gisel_ir::{AttrSet, Attrs, InputError, Module, Triple};
use gisel_mir::{Documents, Function, ParseOptions};
use gisel_subtarget::{Machine, Resolver, Subtarget, Unit, Warning};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// The flags of `llc` that describe the target.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TargetOptions {
    /// `-mtriple`, which overrides the file's.
    pub triple: Option<Triple>,
    /// `-mcpu`
    pub cpu: String,
    /// `-mattr`
    pub features: String,
    /// Whether the level is above `-O0`.
    pub optimizes: bool,
    /// The relocation and code models.
    pub codegen: CodegenOptions,
}

/// As `llc` without flags: `-O2`, and all else from the file.
impl Default for TargetOptions {
    fn default() -> Self {
        let (cpu, features, codegen) = Default::default();
        Self { triple: None, cpu, features, optimizes: true, codegen }
    }
}

impl TargetOptions {
    /// The same target, above `-O0` or at it.
    #[must_use]
    pub fn optimizing(self, optimizes: bool) -> Self {
        Self { optimizes, ..self }
    }

    /// These options, with those of `fallback` where they say nothing. Features add up.
    pub(crate) fn or(mut self, fallback: Self) -> Self {
        self.triple = self.triple.or(fallback.triple);
        self.cpu = if self.cpu.is_empty() { fallback.cpu } else { self.cpu };
        self.features = format!("{},{}", fallback.features, self.features);
        let CodegenOptions { relocation_model, code_model, .. } = &mut self.codegen;
        *relocation_model = relocation_model.or(fallback.codegen.relocation_model);
        *code_model = code_model.or(fallback.codegen.code_model);
        self
    }

    fn machine(&self, triple: Triple) -> Machine {
        Machine::from_llc_flags(triple, &self.cpu, &self.features)
    }
}

/// A file's IR module, and where its machine functions lie. Their bodies are not yet read, so
/// threads can share it, and only as many functions are in memory as there are threads.
pub struct MirFile<'a> {
    text: &'a str,
    ir: Option<Range<usize>>,
    module: Module<'a>,
    triple: Triple,
    options: TargetOptions,
    functions: Vec<FunctionEntry>,
    warnings: Vec<Warning>,
}

/// One function of a [`MirFile`].
pub struct FunctionEntry {
    name: String,
    /// `None` for a function that only the IR defines.
    document: Option<Range<usize>>,
    attrs: AttrSet,
    subtarget: Arc<Subtarget>,
}

/// The triple of a [`MirFile`], and the attributes of its functions.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outline {
    triple: String,
    attrs: Vec<String>,
    /// Positions in `attrs`.
    functions: Vec<usize>,
}

/// A function's name, where that stands, and its document.
type Located = (String, usize, Option<Range<usize>>);

impl<'a> MirFile<'a> {
    /// Reads the IR module, and asks the subtarget cache about each function.
    pub fn read(text: &'a str, options: &TargetOptions) -> Result<Self, InputError> {
        refuse_bare_ir(text)?;
        let documents = Documents::split(text)?;
        let ir = documents.ir.clone().unwrap_or(0..0);
        let mut context = gisel_ir::Context::new();
        let module =
            Module::parse(&text[ir.clone()], &mut context).map_err(|e| e.shifted(ir.start))?;
        let triple = match &options.triple {
            Some(triple) => triple.clone(),
            None => module.triple().map_err(|error| error.shifted(ir.start))?.unwrap_or_default(),
        };

        let mut resolver = Resolver::for_llc(options.machine(triple.clone()));
        let no_attrs = context.intern(&Attrs::default());
        let mut functions = Vec::new();
        for (name, offset, document) in in_printing_order(text, &documents, &module)? {
            let attrs =
                module.function(&name).map_or(&no_attrs, |function| function.attrs()).clone();
            let subtarget =
                resolver.get(&attrs).map_err(|error| InputError::new(offset, error.to_string()))?;
            functions.push(FunctionEntry { name, document, attrs, subtarget });
        }
        let (mut options, warnings) = (options.clone(), resolver.warnings().to_vec());
        options.codegen.code_model = options.codegen.code_model.or_else(|| CodeModel::of(&module));
        Ok(Self { text, ir: documents.ir, module, triple, options, functions, warnings })
    }

    /// The functions, in the order in which `llc` prints them.
    pub fn functions(&self) -> &[FunctionEntry] {
        &self.functions
    }

    /// The target: that of the options, or else the file's.
    pub fn triple(&self) -> &Triple {
        &self.triple
    }

    /// What was odd about the functions' CPUs and features.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The indented text of the IR module, if there is one.
    pub fn ir_text(&self) -> Option<&'a str> {
        self.ir.clone().map(|range| &self.text[range])
    }

    /// The options that it was read with, and the triple that it has.
    pub fn target(&self) -> TargetOptions {
        TargetOptions { triple: Some(self.triple.clone()), ..self.options.clone() }
    }

    /// Models the subtarget queries of a compile: each function in turn, `count` times.
    pub(crate) fn modelled_queries(&self, count: u32) -> Unit {
        let attrs = self.functions.iter().map(|entry| (&*entry.attrs, 0));
        Unit::modelled(self.options.machine(self.triple.clone()), attrs, count)
    }

    /// What [`Self::modelled_queries`] needs, as text, unless that would not read back the same.
    pub(crate) fn outline(&self) -> Option<Outline> {
        let (mut sets, mut positions) = (Vec::new(), FxHashMap::default());
        let functions = Vec::from_iter(self.functions.iter().map(|entry| {
            *positions.entry(&entry.attrs).or_insert_with(|| {
                sets.push(&*entry.attrs);
                sets.len() - 1
            })
        }));
        let attrs = sets.iter().map(ToString::to_string).collect();
        let outline = Outline { triple: self.triple.as_str().into(), attrs, functions };
        let (triple, attrs) = outline.read()?;
        (triple == self.triple && attrs.iter().eq(sets)).then_some(outline)
    }

    /// Reads and verifies one function.
    pub fn parse(&self, entry: &FunctionEntry) -> Result<Function, InputError> {
        let mut options = ParseOptions::default();
        options.pointer_bits = self.triple.pointer_bits();
        options.module = self.ir.is_some().then_some(&self.module);
        match entry.document.clone() {
            Some(range) => Function::parse(&self.text[range.clone()], &options)
                .map_err(|e| e.shifted(range.start)),
            None => Ok(Function::without_body(&entry.name)),
        }
    }

    /// Lends `work` what a pass needs to know of one function.
    pub fn with_context<T>(&self, entry: &FunctionEntry, work: impl FnOnce(Context<'_>) -> T) -> T {
        let target =
            AArch64::new(&self.triple, self.options.codegen, &entry.subtarget, &entry.attrs);
        let mut context = Context::new(&target, &self.module, &entry.attrs);
        context.optimizes = self.options.optimizes;
        work(context)
    }
}

impl Outline {
    /// As [`MirFile::modelled_queries`], for a file that was read with `options`.
    pub fn modelled_queries(&self, options: &TargetOptions, count: u32) -> Unit {
        let (triple, attrs) = self.read().expect("it was read when it was made");
        let attrs = self.functions.iter().map(|position| (&attrs[*position], 0));
        Unit::modelled(options.machine(triple), attrs, count)
    }

    fn read(&self) -> Option<(Triple, Vec<Attrs>)> {
        let attrs = self.attrs.iter().map(|text| text.parse().ok()).collect::<Option<_>>();
        Triple::parse(&self.triple).ok().zip(attrs)
    }
}

impl FunctionEntry {
    /// The function's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The length of its document, in bytes.
    pub fn text_length(&self) -> usize {
        self.document.as_ref().map_or(0, Range::len)
    }
}

/// Fails if the first line that is no comment is one that only IR starts with.
fn refuse_bare_ir(text: &str) -> Result<(), InputError> {
    const OPENINGS: [&str; 6] = ["source_filename", "target ", "define ", "declare ", "@", "%"];
    let mut lines = text.lines().map(str::trim_start);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(';')).unwrap_or("");
    let is_ir = OPENINGS.iter().any(|opening| first.starts_with(opening))
        && (!first.starts_with('%') || first.contains("= type "));
    if is_ir {
        Err(InputError::new(0, format!("this is LLVM IR; {HOW_TO_MAKE_MIR}")))
    } else {
        Ok(())
    }
}

/// The functions in the order of the IR module or, without one, of their documents.
fn in_printing_order(
    text: &str,
    documents: &Documents,
    module: &Module<'_>,
) -> Result<Vec<Located>, InputError> {
    let ir_start = documents.ir.as_ref().map_or(0, |range| range.start);
    let definitions = module.functions().iter().filter(|function| function.is_definition());
    let mut functions: Vec<Located> =
        definitions.map(|f| (f.name().to_owned(), ir_start + f.offset(), None)).collect();
    let mut positions: FxHashMap<_, _> = functions.iter().map(|f| f.0.clone()).zip(0..).collect();
    for range in &documents.functions {
        let (name, offset) =
            Function::peek_name(&text[range.clone()]).map_err(|e| e.shifted(range.start))?;
        let offset = range.start + offset;
        let position = *positions.entry(name.clone()).or_insert(functions.len());
        match functions.get_mut(position) {
            Some((_, _, document @ None)) => *document = Some(range.clone()),
            Some(_) => return Err(InputError::new(offset, format!("`{name}` is defined twice"))),
            None if documents.ir.is_some() && module.function(&name).is_none() => {
                return Err(InputError::new(
                    offset,
                    format!("the IR module has no function `{name}`"),
                ));
            }
            None => functions.push((name, offset, Some(range.clone()))),
        }
    }
    Ok(functions)
}
