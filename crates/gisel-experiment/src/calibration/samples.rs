//! Sets what the lab counts beside what LLVM executes, file by file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gisel_combiner::Stage;
use gisel_cost::calibration::{Sample, Samples};
use gisel_cost::{Bill, PassWork};
use gisel_files::{Error, Result};
use gisel_llvm::Profiler;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::variants::Variant;
use crate::by_file::work_by_file;
use crate::corpus::llvm_pass;
use crate::oracle_table::nearest_flags;
use crate::program::Program;

/// Callgrind is slow to start a variant, so one run takes as many files as fit in this.
const BYTES_PER_RUN: u64 = 24_000_000;

/// A file, and the lab's work on it under each variant.
struct Counted {
    program: usize,
    path: PathBuf,
    works: Vec<PassWork>,
}

/// Runs each of `variants` of the pass at `stage` on up to `bytes` of the files of each of
/// `programs`, in the lab and in LLVM. A program without such files is left out.
pub(super) fn measure(
    stage: Stage,
    variants: &[Variant],
    programs: &[Program],
    bytes: u64,
    profiler: &Profiler,
) -> Result<Vec<Samples>> {
    let passes = Vec::from_iter(variants.iter().map(|it| it.setup.pass(stage)));
    let spellings = passes.iter().map(|pass| nearest_flags(pass)).collect::<Result<Vec<_>>>()?;
    // The lab goes first, since nothing would stop a loop under Callgrind.
    let by_flags = count(stage, variants, programs, bytes)?;
    let runs = by_flags.iter().flat_map(|(flags, files)| {
        let bytes: u64 = files.iter().map(|it| it.path.metadata().map_or(0, |it| it.len())).sum();
        let runs = bytes.div_ceil(BYTES_PER_RUN).max(1) as usize;
        files.chunks(files.len().div_ceil(runs).max(1)).map(move |files| (flags, files))
    });
    let runs = Vec::from_iter(runs);
    let profile = |(flags, files): &(&Vec<String>, &[Counted])| {
        let roots = |pass: &&gisel_combiner::Pass| {
            let roots = pass.rules.iter().flat_map(|(_, rule)| rule.roots());
            Vec::from_iter(roots.map(|root| root.name()).collect::<BTreeSet<_>>()).join(",")
        };
        let with_roots = spellings.iter().zip(&passes).map(|(flags, pass)| {
            flags.iter().cloned().chain([format!("-roots={}", roots(pass))]).collect()
        });
        let files = Vec::from_iter(files.iter().map(|it| it.path.as_path()));
        profiler.profile(llvm_pass(stage), flags, &Vec::from_iter(with_roots), &files)
    };
    let profiles: Vec<_> = runs.par_iter().map(profile).collect();

    let names = Vec::from_iter(variants.iter().map(|it| it.name.clone()));
    let empty = |it: &Program| Samples {
        program: format!("{} -O{}", it.name(), it.level()),
        variants: names.clone(),
        files: Vec::new(),
    };
    let mut all = Vec::from_iter(programs.iter().map(empty));
    for ((_, files), profiles) in runs.iter().zip(profiles) {
        let profiles = profiles?;
        for (number, file) in files.iter().enumerate() {
            let sample = |variant: usize| Sample {
                bill: Bill::of(passes[variant], &file.works[variant]),
                profile: profiles[variant][number].clone(),
            };
            all[file.program].files.push((0..variants.len()).map(sample).collect());
        }
    }
    all.retain(|it| !it.files.is_empty());
    if all.is_empty() {
        let (names, pass) = (super::names(programs).join(", "), stage.key());
        return Err(Error::Input(format!(
            "{names}: no file for the pass `{pass}` is within --megabytes and has a function"
        )));
    }
    Ok(all)
}

/// The files, by their flags for `llc`.
fn count(
    stage: Stage,
    variants: &[Variant],
    programs: &[Program],
    bytes: u64,
) -> Result<BTreeMap<Vec<String>, Vec<Counted>>> {
    let setups = Vec::from_iter(variants.iter().map(|it| &it.setup));
    let mut by_flags = BTreeMap::<_, Vec<_>>::new();
    for (number, program) in programs.iter().enumerate() {
        for (flags, files) in choose_files(program, stage, bytes)? {
            let part = program.only(|input| files.iter().any(|it| input.text.path() == Some(it)));
            let counted = work_by_file(&part, &setups)?.into_iter();
            let counted = counted.map(|(path, works)| Counted { program: number, path, works });
            by_flags.entry(flags).or_default().extend(counted);
        }
    }
    Ok(by_flags)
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
