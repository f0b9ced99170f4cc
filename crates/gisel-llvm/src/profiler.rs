//! Measures, with Callgrind, where in a combiner LLVM's instructions go.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, file_hash};
use crate::valgrind::{self, Calls};
use crate::{Pass, Probe, Scratch, Tool, run};

/// The combiner profiler. Its answers are kept in a [`Cache`], under the content of the input.
#[derive(Clone, Debug)]
pub struct Profiler {
    cache: Cache,
    program: PathBuf,
}

/// The instructions that one run over one file executed in `Combiner::combineMachineInstrs`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profile {
    /// All of them.
    pub total: u64,
    /// Those in visits of an opcode that has no rules.
    pub visits_without_rules: u64,
    /// Those in the other visits, less `rules`.
    pub match_table: u64,
    /// Those in each rule's C++, matching and applying, by id.
    pub rules: BTreeMap<u16, u64>,
    /// Those of all the above that are in known bits and sign bits.
    pub tracking: u64,
    /// The calls of `computeKnownBitsImpl`.
    pub known_bits_nodes: u64,
    /// The calls of `computeNumSignBits` for some lanes.
    pub sign_bits_nodes: u64,
    /// Operations that are no part of `total`, run once over the file. Only the first variant has
    /// them: `opcodeTest`, `operandTest`, `mapInsertion`, `cacheAccess` and `queue`.
    pub operations: BTreeMap<String, Calls>,
}

impl Profiler {
    /// Builds it, unless `cache` has it.
    pub fn new(cache: &Cache) -> Result<Self> {
        // Its header comes with it.
        Tool::Valgrind.path()?;
        let program = cache.built("combiner-profiler", Probe::CombinerProfiler)?;
        Ok(Self { cache: cache.clone(), program })
    }

    /// Runs `pass` on each of `files` under each of `variants`: a list of files for each variant.
    ///
    /// A variant is the oracle's flags for the strategy, the rules and known bits, and
    /// `-roots=` with the opcodes that have rules. It must settle. `flags` are `llc`'s.
    pub fn profile(
        &self,
        pass: Pass,
        flags: &[String],
        variants: &[Vec<String>],
        files: &[&Path],
    ) -> Result<Vec<Vec<Profile>>> {
        let mut arguments = flags.to_vec();
        arguments.push(format!("-run-pass={}", pass.llc_name()));
        arguments.extend(variants.iter().map(|variant| format!("-variant={}", variant.join("\n"))));
        let contents = files.iter().map(|file| file_hash(file)).collect::<Result<Vec<_>>>()?;
        let version = Probe::CombinerProfiler.version();
        let key = format!("Profiler {version} {}\n{}", arguments.join(" "), contents.join(" "));
        let answer = self.cache.remember("profiles", &key, || {
            let mut dumps = self.dumps(&arguments, files)?;
            let mut take = |variant: usize, file: usize| {
                dumps.remove(&format!("{variant} {file}")).context("Callgrind left out a profile")
            };
            let profiles: Result<Vec<Vec<_>>> = (0..variants.len())
                .map(|variant| (0..files.len()).map(|file| take(variant, file)).collect())
                .collect();
            let mut profiles = profiles?;
            for (file, profile) in profiles.iter_mut().take(1).flatten().enumerate() {
                profile.operations = take(variants.len(), file)?.operations;
            }
            Ok(serde_json::to_string(&profiles)?)
        })?;
        serde_json::from_str(&answer).context("a cached profile is damaged")
    }

    /// Each profile, by the label that the program gave it.
    fn dumps(&self, arguments: &[String], files: &[&Path]) -> Result<BTreeMap<String, Profile>> {
        let directory = Scratch::new()?;
        let mut callgrind = valgrind::command("callgrind", &directory)?;
        callgrind.args(["--instr-atstart=no", "--compress-strings=no"]);
        callgrind.arg(format!("--callgrind-out-file={}/%p", directory.path().display()));
        run(callgrind.arg(&self.program).args(arguments).arg("--").args(files))?;
        let mut dumps = BTreeMap::new();
        for entry in fs::read_dir(directory.path())? {
            let text = String::from_utf8_lossy(&fs::read(entry?.path())?).into_owned();
            let label =
                text.lines().find_map(|it| it.strip_prefix("desc: Trigger: Client Request: "));
            if let Some(label) = label {
                dumps.insert(label.to_owned(), Profile::of(&call_graph(&text)?));
            }
        }
        Ok(dumps)
    }
}

const TRACKING: &str = "llvm::GISelValueTracking::";

/// A function of a Callgrind profile.
#[derive(Clone, Copy, Default)]
struct Node {
    calls: u64,
    own: u64,
    in_callees: u64,
    /// In it and its callees, when it was called from outside LLVM's value tracking.
    for_clients: u64,
}

fn call_graph(profile: &str) -> Result<BTreeMap<&str, Node>> {
    let mut nodes = BTreeMap::<_, Node>::new();
    let (mut function, mut callee, mut is_call) = ("", "", false);
    for line in profile.lines() {
        let number = |text: &str, position| {
            let field = text.split(' ').nth(position).unwrap_or("0");
            field.parse::<u64>().with_context(|| format!("Callgrind wrote `{line}`"))
        };
        match line.split_once('=') {
            Some(("fn", name)) => function = name,
            Some(("cfn", name)) => callee = name,
            Some(("calls", fields)) => {
                nodes.entry(callee).or_default().calls += number(fields, 0)?;
                is_call = true;
            }
            None if line.starts_with(|first: char| "0123456789+-*".contains(first)) => {
                let is_call = std::mem::take(&mut is_call);
                if is_call && !function.starts_with(TRACKING) {
                    nodes.entry(callee).or_default().for_clients += number(line, 1)?;
                }
                let node = nodes.entry(function).or_default();
                *(if is_call { &mut node.in_callees } else { &mut node.own }) += number(line, 1)?;
            }
            _ => {}
        }
    }
    Ok(nodes)
}

impl Profile {
    fn of(graph: &BTreeMap<&str, Node>) -> Self {
        let mut profile = Self::default();
        let mut probes = BTreeMap::<_, Node>::new();
        for (signature, node) in graph {
            let name = signature.split('(').next().unwrap_or_default().trim_start_matches("bool ");
            if let Some(name) = name.strip_prefix("operation::") {
                let calls = Calls { count: node.calls, instructions: node.own + node.in_callees };
                profile.operations.insert(name.into(), calls);
            } else if let Some(name) = name.strip_prefix(TRACKING) {
                let is_query = name.contains("Known") || name.contains("SignBits");
                profile.tracking += if is_query { node.for_clients } else { 0 };
                if name == "computeKnownBitsImpl" {
                    profile.known_bits_nodes += node.calls;
                } else if name == "computeNumSignBits" && signature.contains("APInt") {
                    profile.sign_bits_nodes += node.calls;
                }
            } else if let Some(name) = name.strip_prefix("profile::") {
                let id =
                    name.strip_prefix("rule<").and_then(|it| it.strip_suffix("u>")?.parse().ok());
                profile.rules.extend(id.map(|id: u16| (id, node.in_callees)));
                let sum = probes.entry(if id.is_some() { "rule" } else { name }).or_default();
                sum.own += node.own;
                sum.in_callees += node.in_callees;
            }
        }
        if let Some(queued) = profile.operations.remove("queued") {
            profile.operations.entry("queue".into()).or_default().count = queued.count;
        }
        profile.operations.remove("measureOn");

        let probe = |name: &str| probes.get(name).copied().unwrap_or_default();
        let own = |names: &[&'static str]| names.iter().map(|name| probe(name).own).sum::<u64>();
        let within_visits = own(&["attempt", "predicate", "action", "rule"]);
        let around_visits = own(&["visit", "visitWithRules", "visitWithoutRules"]);
        profile.total = probe("driver").in_callees.saturating_sub(within_visits + around_visits);
        profile.visits_without_rules = probe("visitWithoutRules").in_callees;
        profile.match_table = (probe("visitWithRules").in_callees)
            .saturating_sub(within_visits + probe("rule").in_callees);
        profile
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_probes_own_instructions_are_taken_out() {
        let text = "\
events: Ir\nsummary: 9999\n
fn=profile::driver(llvm::Combiner&)\n0 4\ncfn=llvm::Combiner::combineMachineInstrs()\ncalls=1 0\n0 1000\n
fn=profile::visit(void*)\n0 10\ncfn=profile::visitWithRules(void*)\ncalls=2 0\n0 606\n
fn=profile::visitWithRules(void*)\n0 6\ncfn=try\ncalls=2 0\n0 600\n
fn=profile::visitWithoutRules(void*)\n0 3\ncfn=try\ncalls=1 0\n0 90\n
fn=profile::attempt(void*)\n0 7\n+1 7\ncfn=test\ncalls=2 0\n* 20\n
fn=bool profile::rule<17u>(void*)\n0 5\ncfn=operator=(int)\ncalls=1 0\n0 400\n
fn=operation::measureOn(int)\n0 50\ncfn=operation::queued()\ncalls=5 0\n0 5\ncfn=operation::queue(int)\ncalls=1 0\n0 70\n
fn=operation::queue(int)\n0 30\ncfn=grow\ncalls=1 0\n0 40\n";
        let profile = Profile::of(&call_graph(text).unwrap());
        assert_eq!(profile.total, 1000 - 10 - 6 - 3 - 14 - 5);
        assert_eq!(profile.visits_without_rules, 90);
        assert_eq!(profile.match_table, 600 - 14 - 5 - 400);
        assert_eq!(profile.rules, [(17, 400)].into());
        assert_eq!(
            profile.operations,
            [("queue".into(), Calls { count: 5, instructions: 70 })].into()
        );
    }
}
