//! Sets what the lab counts beside what LLVM executes, file by file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gisel_combiner::{Pass, RuleId, Stage};
use gisel_llvm::{Profile, Profiler};
use xxhash_rust::xxh3::xxh3_64;

use crate::Registry;
use crate::error::{Error, Result};
use crate::experiment::{PassWork, Program, Setup, work_by_file};

/// Between them, these pull each kind of work apart from the others.
const VARIANTS: [&str; 6] = [
    "fixed-point",
    "single-round",
    "single-pass",
    "0:dce:0",
    "llvm",
    "llvm,disable=copy_prop+extending_loads",
];

/// One way to run a pass.
pub(super) struct Variant {
    pub name: &'static str,
    stage: Stage,
    setup: Setup,
}

/// One run of a pass over one file.
pub(super) struct Sample<'a> {
    pub variant: &'a Variant,
    pub work: PassWork,
    pub profile: Profile,
}

/// All runs of a pass over one program.
pub(super) struct Samples<'a> {
    pub program: String,
    pub samples: Vec<Sample<'a>>,
}

impl Variant {
    pub fn all(registry: &Registry, stage: Stage) -> Result<Vec<Self>> {
        let variant = |name: &'static str| {
            let mut setup = Setup::new(&name.parse()?, registry, &[stage])?;
            if !name.starts_with("llvm") {
                setup.avoid_loops();
            }
            Ok(Self { name, stage, setup })
        };
        VARIANTS.into_iter().map(variant).collect()
    }

    pub fn pass(&self) -> &Pass {
        self.setup.pass(self.stage)
    }

    /// As the profiler spells it.
    fn spelling(&self) -> String {
        let Pass { rules, strategy, .. } = self.pass();
        let is_off = |id| rules.rule(id).roots().next().is_some() && !rules.is_enabled(id);
        let ids = (0..rules.rules().len() as u16).map(RuleId::Table);
        let off: Vec<_> = ids.filter(|id| is_off(*id)).map(|id| id.to_string()).collect();
        format!("{strategy}:{}", off.join("+"))
    }
}

impl<'a> Samples<'a> {
    /// Runs each variant on up to `bytes` of the program's files, in the lab and in LLVM.
    pub fn measure(
        program: &Program,
        variants: &'a [Variant],
        bytes: u64,
        profiler: &Profiler,
    ) -> Result<Self> {
        let stage = variants[0].stage;
        let mut samples = Vec::new();
        let roots = variants[0].pass().rules.iter().flat_map(|(_, rule)| rule.roots());
        let roots = Vec::from_iter(roots.map(|root| root.name()).collect::<BTreeSet<_>>());
        let setups: Vec<_> = variants.iter().map(|variant| &variant.setup).collect();
        let spellings: Vec<_> = variants.iter().map(Variant::spelling).collect();
        for (flags, files) in choose_files(program, stage, bytes)? {
            // The lab goes first, since nothing would stop a loop under Callgrind.
            let part =
                program.only(|input| files.iter().any(|file| input.text.path() == Some(file)));
            let works = work_by_file(&part, &setups)?;
            let files: Vec<&Path> = works.iter().map(|(file, _)| file.as_path()).collect();
            if files.is_empty() {
                continue;
            }
            let pass = stage.key().parse()?;
            let profiles = profiler.profile(pass, &flags, &roots, &spellings, &files)?;
            for (number, (variant, profiles)) in variants.iter().zip(profiles).enumerate() {
                for ((_, works), profile) in works.iter().zip(profiles) {
                    samples.push(Sample { variant, work: works[number].clone(), profile });
                }
            }
        }
        Ok(Self { program: program.name().into(), samples })
    }
}

/// Up to `bytes` of the files that the pass at `stage` reads, grouped by their flags for `llc`.
fn choose_files(
    program: &Program,
    stage: Stage,
    mut bytes: u64,
) -> Result<BTreeMap<Vec<String>, Vec<&Path>>> {
    let mut units: Vec<_> = program.units.iter().collect();
    // An order that has nothing to do with directories or sizes.
    units.sort_by_key(|unit| xxh3_64(unit.name.as_bytes()));
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for unit in units {
        for input in unit.mir.iter().filter(|input| input.stages == [stage]) {
            let Some((path, recorded)) = input.text.path().zip(unit.recorded.as_ref()) else {
                let name = program.name();
                return Err(Error::Input(format!("{name} is not a corpus: `import` makes one")));
            };
            if let Some(left) = bytes.checked_sub(input.text.bytes()) {
                bytes = left;
                let mut flags = recorded.llc_flags.clone();
                flags.push(format!("-O{}", recorded.level));
                groups.entry(flags).or_default().push(path);
            }
        }
    }
    Ok(groups)
}
