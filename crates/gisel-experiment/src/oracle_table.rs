//! Tells the oracle how a pass differs from LLVM's own.

mod library;
mod screen;

use gisel_aarch64::{PASSES, is_own_rule};
use gisel_combiner::{BitsCache, Pass, Rule, RuleId, Screening, Stage};
use gisel_files::{Error, Result};
use gisel_llvm::Failure;
use gisel_llvm::cache::Cache;
use gisel_mir::Opcode;
use gisel_pattern::{Listing, Table};

use crate::llc::disable_flag;
use crate::tablegen;

/// LLVM 22's pass at `stage`.
pub(crate) fn stock(stage: Stage) -> Pass {
    PASSES.iter().find(|it| it.stage == stage).expect("each stage has a pass").build()
}

/// Where LLVM would get one of the rules of a pass.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// It has it in this pass, with this id.
    Stock(RuleId),
    /// From a user's TableGen.
    Entries,
    /// From `Combine.td`, since it has been moved here.
    Moved,
    /// Nowhere: it is written in Rust.
    Lab,
}

fn origin(rule: &Rule, stock: &Pass) -> Origin {
    let is_built_in = || {
        let mut passes = PASSES.iter().map(|it| it.build());
        passes.any(|pass| pass.rules.rules().iter().any(|it| it.is_clone_of(rule)))
    };
    match stock.rules.id_of(rule.name()) {
        _ if rule.entries().next().is_some() => Origin::Entries,
        Some(id) => Origin::Stock(id),
        None if !is_own_rule(rule.name()) && is_built_in() => Origin::Moved,
        None => Origin::Lab,
    }
}

/// What keeps LLVM's own combiner from doing the work of `pass`, if anything does.
pub(crate) fn lack(pass: &Pass) -> Option<String> {
    let stock = stock(pass.stage);
    let is_lacking = |(id, rule): &(RuleId, &Rule)| match origin(rule, &stock) {
        _ if rule.is_deleted() => false,
        _ if matches!(id, RuleId::HandWritten(_)) => {
            !stock.rules.iter().any(|(own, it)| own == *id && it.name() == rule.name())
        }
        Origin::Stock(own) => own != *id || !stock.rules.rule(own).is_clone_of(rule),
        origin => origin == Origin::Lab,
    };
    let hand_written = |pass: &Pass| pass.rules.iter().count() - pass.rules.rules().len();
    let epilogue = |pass: &Pass| pass.epilogue.map(|function| function as usize);
    if pass.requeue.is_some() {
        Some("its requeue policy".into())
    } else if pass.tracking.cache != BitsCache::None {
        Some("its cache of known bits".into())
    } else if pass.screening == Screening::Needs && pass.tracking.sees_further() {
        Some("its screening for deeper known bits".into())
    } else if let Some(switch) = pass.switches.first() {
        Some(format!("the switch {switch}"))
    } else if let Some((_, rule)) = pass.rules.iter().find(is_lacking) {
        Some(format!("its rule {}", rule.name()))
    } else if hand_written(pass) != hand_written(&stock) || epilogue(pass) != epilogue(&stock) {
        Some("its changes outside the match table".into())
    } else {
        (pass.screening == Screening::Needs && !pass.rules.screens().holds_back)
            .then(|| "its screening of rules whose needs are unknown".into())
    }
}

/// The oracle's flags for all of `pass` that LLVM can run. New rules are compiled, unless the cache has them.
pub(crate) fn nearest_flags(pass: &Pass) -> Result<Vec<String>> {
    let mut flags = output_flags(pass)?;
    // The needs of a rule that LLVM lacks say nothing of the one that it runs instead.
    if lack(pass).is_none() {
        flags.extend(screen::flag(pass)?);
    }
    Ok(flags)
}

/// Those of them that can change its output.
pub(crate) fn output_flags(pass: &Pass) -> Result<Vec<String>> {
    let (stock, key) = (stock(pass.stage), pass.stage.key());
    let origins = Vec::from_iter(pass.rules.rules().iter().map(|rule| origin(rule, &stock)));
    let origin =
        |id| if let RuleId::Table(id) = id { origins[usize::from(id)] } else { Origin::Lab };
    let moved = match origins.contains(&Origin::Moved) {
        true => tablegen::table_of(pass)?,
        false => Table::default(),
    };

    let mut flags = vec![format!("-strategy={key}:{}", pass.strategy)];
    flags.extend(pass.tracking.depth.map(|depth| format!("-known-bits-depth={key}:{depth}")));
    let mut added = Vec::<&Listing>::new();
    for &root in Opcode::ALL {
        let mut unused = Vec::from_iter(moved.listings.iter().filter(|it| it.root == root.name()));
        let mut order = Vec::new();
        for (id, entry) in pass.rules.attempts(root) {
            let listing = match origin(id) {
                Origin::Stock(id) => {
                    order.push(id.to_string());
                    continue;
                }
                Origin::Lab => continue,
                Origin::Entries => entry.map(|entry| &entry.listing),
                Origin::Moved => {
                    let name = pass.rules.rule(id).name();
                    unused.iter().position(|it| it.rule == name).map(|next| unused.remove(next))
                }
            };
            order.extend(listing.map(|_| format!("{id}={}", added.len())));
            added.extend(listing);
        }
        let in_table = stock.rules.order(root).filter(|id| matches!(id, RuleId::Table(_)));
        if !in_table.map(|id| id.to_string()).eq(order.iter().cloned()) {
            flags.push(format!("-order={key}:{root}:{}", order.join(",")));
        }
    }
    if !added.is_empty() {
        let library =
            Cache::open()?.rule_library(&library::source(&added)).map_err(compile_error)?;
        flags.push(format!("-rules={key}={}", library.display()));
    }

    let off = pass.rules.iter().filter(|(id, _)| !pass.rules.is_enabled(*id));
    let off = off.filter_map(|(id, _)| match origin(id) {
        Origin::Stock(id) => Some(id.to_string()),
        origin => (origin != Origin::Lab).then(|| id.to_string()),
    });
    let off = off.collect::<Vec<_>>().join(",");
    flags.extend((!off.is_empty()).then(|| disable_flag(stock.name, &off)));
    Ok(flags)
}

/// The compiler's messages are about the user's C++.
fn compile_error(error: anyhow::Error) -> Error {
    match error.downcast_ref::<Failure>().filter(|it| it.stderr.contains(" error: ")) {
        Some(failure) => {
            let lines = failure.stderr.lines().filter(|line| line.contains(" error: ")).take(5);
            Error::Input(format!(
                "a rule's C++ does not compile\n{}",
                lines.collect::<Vec<_>>().join("\n")
            ))
        }
        None => Error::Tool(error),
    }
}
