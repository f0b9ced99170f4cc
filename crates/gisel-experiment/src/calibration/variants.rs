//! The ways in which a pass is run, in the lab and in LLVM.

use gisel_combiner::{RuleId, Stage};
use gisel_cost::{Bill, CostModel, PassWork};
use gisel_files::{Error, Result};
use gisel_llvm::cache::Cache;

use crate::by_file::work_by_file;
use crate::catalog::Catalog;
use crate::config::{Config, Setting};
use crate::oracle_table::lack;
use crate::program::Program;
use crate::setup::Setup;

const STEPS: &str = include_str!("steps.td");

/// How many rules of a pass a check takes out, one at a time.
const DEAREST_RULES: usize = 15;

/// One way to run a pass.
pub(super) struct Variant {
    pub name: String,
    pub setup: Setup,
}

impl Variant {
    fn new(name: &str, config: &Config, catalog: &Catalog, stage: Stage) -> Result<Self> {
        let mut setup = Setup::new(config, catalog, &[stage])?;
        if setup.runs_at_basic(&[stage]) {
            setup.avoid_loops();
        }
        match lack(setup.pass(stage)) {
            Some(lack) => Err(Error::Usage(format!("LLVM 22 cannot run {name}: it lacks {lack}"))),
            None => Ok(Self { name: name.into(), setup }),
        }
    }

    fn named(name: &str, catalog: &Catalog, stage: Stage) -> Result<Self> {
        Self::new(name, &name.parse()?, catalog, stage)
    }
}

/// Between them, these pull each kind of work apart from the others. The first is LLVM's own.
pub(super) fn for_fitting(catalog: &Catalog, stage: Stage, cache: &Cache) -> Result<Vec<Variant>> {
    let own: &[_] = match stage {
        Stage::Unoptimized => &[
            "single-pass",
            "disable=copy_prop+extending_loads",
            "delete=ptr_add_immed_chain+not_cmp_fold",
        ],
        Stage::PreLegalizer => &[
            "single-round",
            "disable=copy_prop+extending_loads",
            "disable=200,delete=ptr_add_immed_chain+redundant_and,known-bits-depth=4",
        ],
        Stage::PostLegalizer => &[
            "single-round",
            "disable=copy_prop+extending_loads",
            "delete=ptr_add_immed_chain+redundant_and,known-bits-depth=4",
        ],
        _ => &[
            "single-round",
            "disable=adjust_icmp_imm+form_truncstore",
            "delete=swap_icmp_operands+form_truncstore",
        ],
    };
    let names = ["llvm", "fixed-point", "0:dce:0"].iter().chain(own);
    let mut variants =
        names.map(|it| Variant::named(it, catalog, stage)).collect::<Result<Vec<_>>>()?;
    let steps = Config { settings: vec![Setting::File(Some(stage), cache.keep("td", STEPS)?)] };
    for (name, off) in [
        ("steps.td", "delete=step_source+step_type+step_same+build_three"),
        ("steps.td, the other half", "delete=step_constant+step_cpp+step_fold+build_one"),
    ] {
        let config = [steps.clone(), off.parse()?].into_iter().collect();
        variants.push(Variant::new(name, &config, catalog, stage)?);
    }
    Ok(variants)
}

/// LLVM's own pass, and then each of `configs`. If there are none, each of the rules that are
/// dearest on `programs` is deleted in turn.
pub(super) fn for_checking(
    catalog: &Catalog,
    stage: Stage,
    programs: &[Program],
    configs: &[Config],
) -> Result<Vec<Variant>> {
    let mut variants = vec![Variant::named("llvm", catalog, stage)?];
    for config in configs {
        variants.push(Variant::new(&config.to_string(), config, catalog, stage)?);
    }
    if configs.is_empty() {
        for rule in dearest_rules(catalog.cost_model(), &variants[0].setup, stage, programs)? {
            variants.push(Variant::named(&format!("delete={rule}"), catalog, stage)?);
        }
    }
    Ok(variants)
}

fn dearest_rules(
    model: &CostModel,
    setup: &Setup,
    stage: Stage,
    programs: &[Program],
) -> Result<Vec<String>> {
    let (pass, mut work) = (setup.pass(stage), PassWork::default());
    for program in programs {
        let files = work_by_file(&program.only(|input| input.stages == [stage]), &[setup])?;
        files.iter().for_each(|(_, works)| work.add(&works[0]));
    }
    let mut rules = model.price(&Bill::of(pass, &work)).unwrap_or_default().rules().to_vec();
    rules.retain(|it| matches!(pass.rules.id_of(&it.name), Some(RuleId::Table(_))));
    rules.sort_by(|a, b| b.instructions.total_cmp(&a.instructions));
    Ok(rules.into_iter().take(DEAREST_RULES).map(|it| it.name).collect())
}
