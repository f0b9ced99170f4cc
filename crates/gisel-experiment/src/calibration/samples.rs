//! Sets what the lab counts beside what LLVM executes, file by file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gisel_combiner::{Pass, RuleId, Stage};
use gisel_cost::calibration::{Sample, Samples, Variant};
use gisel_files::{Error, Result};
use gisel_llvm::Profiler;
use xxhash_rust::xxh3::xxh3_64;

use crate::by_file::work_by_file;
use crate::catalog::Catalog;
use crate::program::Program;
use crate::setup::Setup;

/// Between them, these pull each kind of work apart from the others.
fn variants(stage: Stage) -> [&'static str; 6] {
    let busy_rules_off = match stage {
        Stage::Lowering => "llvm,disable=adjust_icmp_imm+form_truncstore",
        _ => "llvm,disable=copy_prop+extending_loads",
    };
    ["fixed-point", "single-round", "single-pass", "0:dce:0", "llvm", busy_rules_off]
}

/// The variants of one pass, ready to run in the lab and in LLVM.
pub(super) struct Sampler {
    pub variants: Vec<Variant>,
    setups: Vec<Setup>,
    stage: Stage,
}

impl Sampler {
    pub fn new(catalog: &Catalog, stage: Stage) -> Result<Self> {
        let mut sampler = Self { variants: Vec::new(), setups: Vec::new(), stage };
        for name in variants(stage) {
            let mut setup = Setup::new(&name.parse()?, catalog, &[stage])?;
            if !name.starts_with("llvm") {
                setup.avoid_loops();
            }
            sampler.variants.push(Variant { name, pass: setup.pass(stage).clone() });
            sampler.setups.push(setup);
        }
        Ok(sampler)
    }

    /// Runs each variant on up to `bytes` of the program's files, in the lab and in LLVM.
    pub fn measure(
        &self,
        program: &Program,
        bytes: u64,
        profiler: &Profiler,
    ) -> Result<Samples<'_>> {
        let Self { variants, stage, .. } = self;
        let mut samples = Vec::new();
        let roots = variants[0].pass.rules.iter().flat_map(|(_, rule)| rule.roots());
        let roots = Vec::from_iter(roots.map(|root| root.name()).collect::<BTreeSet<_>>());
        let setups: Vec<_> = self.setups.iter().collect();
        let spellings: Vec<_> = variants.iter().map(|variant| spelling(&variant.pass)).collect();
        for (flags, files) in choose_files(program, *stage, bytes)? {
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
        Ok(Samples { program: program.name().into(), samples })
    }
}

/// A variant, as the profiler spells it.
fn spelling(Pass { rules, strategy, .. }: &Pass) -> String {
    let is_off = |id| rules.rule(id).roots().next().is_some() && !rules.is_enabled(id);
    let ids = (0..rules.rules().len() as u16).map(RuleId::Table);
    let off: Vec<_> = ids.filter(|id| is_off(*id)).map(|id| id.to_string()).collect();
    format!("{strategy}:{}", off.join("+"))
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
