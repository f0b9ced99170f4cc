//! Where the differ's inputs come from, and the flags that go with each.

use std::fs;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use gisel_llvm::Pass;
use gisel_synth::functions::{FunctionStream, Idioms};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::job::Job;
use crate::strategy::Strategy;
use crate::synthetic;

#[derive(clap::Args)]
pub struct SourceArgs {
    /// MIR files to try [default: synthetic functions]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The pass: o0, pre, post or lowering. A file's `RUN:` line comes first
    #[arg(long, default_value = "pre")]
    pass: Pass,

    #[arg(long, default_value = "llvm")]
    strategy: Strategy,

    /// Switch off all other rules, as in 14,170 or 0-12
    #[arg(long, value_name = "IDS")]
    only_enable_rule: Option<String>,

    /// Switch off these rules
    #[arg(long, value_name = "IDS")]
    disable_rule: Option<String>,

    /// In each file, switch off another random share of the rules
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u32).range(..=100))]
    random_rules_off: Option<u32>,

    /// A seed, or a range such as 1-20
    #[arg(long, default_value = "1", value_parser = seeds, conflicts_with = "files")]
    seeds: RangeInclusive<u64>,

    /// Functions for each seed
    #[arg(long, default_value_t = 1000, value_name = "N", conflicts_with = "files")]
    functions: u64,

    /// Only these idioms: families, idioms or .idioms files
    #[arg(long, value_delimiter = ',', value_name = "NAME|FILE", conflicts_with = "files")]
    idioms: Vec<String>,

    /// Functions like real ones, rather than small ones full of idioms
    #[arg(long, conflicts_with = "files")]
    realistic: bool,
}

/// A file that has yet to be read or generated.
pub enum Source {
    File(PathBuf, Job),
    Batch(Arc<FunctionStream>, Range<u64>, Job),
}

/// A file, and how to run it.
pub struct Sample {
    pub name: String,
    pub mir: String,
    pub job: Job,
}

impl SourceArgs {
    pub fn is_synthetic(&self) -> bool {
        self.files.is_empty()
    }

    pub fn sources(&self) -> Result<Vec<Source>> {
        let mut rng = Pcg64Mcg::seed_from_u64(*self.seeds.start());
        if !self.is_synthetic() {
            let mut source = |path: &PathBuf| {
                Ok(Source::File(path.clone(), self.with_switches(self.job(&read(path)?), &mut rng)))
            };
            return self.files.iter().map(&mut source).collect();
        }
        let idioms: Idioms = self.idioms.iter().map(|name| idioms(name)).collect::<Result<_>>()?;
        let make = if self.realistic { synthetic::stream } else { synthetic::dense_stream };
        let mut sources = Vec::new();
        for seed in self.seeds.clone() {
            let mut stream = make(self.pass, seed);
            if !self.idioms.is_empty() {
                stream.idioms = idioms.clone();
            }
            let stream = Arc::new(stream);
            for numbers in synthetic::batches(self.functions) {
                let job = self.with_switches(Job::new(self.pass, self.strategy), &mut rng);
                sources.push(Source::Batch(stream.clone(), numbers, job));
            }
        }
        Ok(sources)
    }

    fn job(&self, mir: &str) -> Job {
        let job = mir.lines().find_map(|line| run_line_job(line, self.strategy));
        job.unwrap_or_else(|| {
            let mut job = Job::new(self.pass, self.strategy);
            job.flags
                .extend((!mir.contains("target triple")).then(|| "-mtriple=aarch64".to_owned()));
            job
        })
    }

    fn with_switches(&self, mut job: Job, rng: &mut Pcg64Mcg) -> Job {
        let is_off = |_: &u32| self.random_rules_off.is_some_and(|it| rng.random_ratio(it, 100));
        let drawn =
            Vec::from_iter((0..job.pass.rule_count()).filter(is_off).map(|id| id.to_string()));
        let drawn = (!drawn.is_empty()).then(|| drawn.join(","));
        let prefix = job.pass.llc_name().replace('-', "").to_lowercase();
        for (switch, ids) in [
            ("only-enable", &self.only_enable_rule),
            ("disable", &self.disable_rule),
            ("disable", &drawn),
        ] {
            job.flags.extend(ids.iter().map(|ids| format!("-{prefix}-{switch}-rule={ids}")));
        }
        job
    }
}

impl Source {
    pub fn sample(&self, oracle: &Path) -> Result<Sample> {
        let (name, mir, job) = match self {
            Source::File(path, job) => {
                let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                (name, read(path)?, job)
            }
            Source::Batch(stream, numbers, job) => {
                let mir = synthetic::batch(oracle, stream, job.pass, numbers.clone())?;
                (format!("{}-seed{}", job.pass, stream.seed), mir, job)
            }
        };
        Ok(Sample { name, mir, job: job.clone() })
    }
}

impl Sample {
    pub fn file_name(&self, function: &str) -> String {
        let safe = function.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
        format!("{}-{}.mir", self.name, String::from_iter(safe.take(100)))
    }

    /// `mir` as a test case, which `cargo xtask record` accepts.
    pub fn standalone(&self, mir: &str) -> String {
        let Job { pass, strategy, flags } = &self.job;
        let mut text = format!("# RUN: {}\n", flags.join(" "));
        if !mir.contains("target triple") && !text.contains("-mtriple") {
            text = text.replace("RUN:", &format!("RUN: -mtriple={}", self.triple()));
        }
        if *strategy != Strategy::Llvm {
            text += &format!("# It shows under {}\n", strategy.lab_flags(*pass).join(" "));
        }
        text + mir
    }

    pub fn triple(&self) -> &str {
        let triple =
            self.mir.split_once("target triple = \"").and_then(|(_, rest)| rest.split_once('"'));
        triple.map_or("aarch64", |(triple, _)| triple)
    }
}

/// The job of a `RUN:` line that names a combiner: one of ours, or one of LLVM's `lit` tests.
fn run_line_job(line: &str, strategy: Strategy) -> Option<Job> {
    let command = line.strip_prefix('#')?.trim().strip_prefix("RUN:")?.split('|').next()?;
    let pass = Pass::ALL.into_iter().find(|pass| command.contains(pass.llc_name()))?;
    let (mut words, mut flags) = (command.split_whitespace(), Vec::new());
    while let Some(word) = words.next() {
        match word {
            "-o" | "-x" => drop(words.next()),
            "llc" | "%s" | "<" | "\\" | "-o-" | "-x=mir" | "2>&1" => {}
            _ => flags.push(word.replace(['"', '\''], "")),
        }
    }
    Some(Job { pass, strategy, flags })
}

fn read(path: &Path) -> Result<String> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn idioms(name: &str) -> Result<Idioms> {
    if name.ends_with(".idioms") {
        let text = read(Path::new(name))?;
        return Idioms::parse(&text).map_err(|error| {
            anyhow!("{name}:{}: {error}", text[..error.offset()].split('\n').count())
        });
    }
    let families = Vec::from_iter(Idioms::families()).join(", ");
    Idioms::named(name).with_context(|| format!("`{name}` is no idiom, and none of {families}"))
}

fn seeds(text: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Ok(first.parse()?..=last.parse()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lit_line_gives_the_flags_alone() {
        let line = "# RUN: llc -o - -mtriple aarch64 -run-pass=aarch64-postlegalizer-combiner %s | FileCheck %s";
        let job = run_line_job(line, Strategy::Llvm).unwrap();
        assert_eq!(job.pass, Pass::Post);
        assert_eq!(job.flags, ["-mtriple", "aarch64", "-run-pass=aarch64-postlegalizer-combiner"]);
        assert!(run_line_job("# RUN: llc -run-pass=legalizer %s", Strategy::Llvm).is_none());
    }
}
