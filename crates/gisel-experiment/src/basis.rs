//! All that a program's figures depend on, beyond its MIR and its configuration.

use std::collections::BTreeMap;

use gisel_cost::Bill;
use gisel_subtarget::{Costs, Work};
use serde::{Deserialize, Serialize};

/// What lets a saved result be priced again, or refused beside a run that is unlike it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Basis {
    /// For each file, the flags of `llc` that describe its target and change its passes.
    pub llc_flags: Vec<String>,
    /// A digest of each trace.
    pub traces: Vec<u64>,
    /// The LLVM that measured the size.
    pub llvm: Option<String>,
    /// One for each pass that ran.
    pub bills: Vec<Bill>,
    pub cache_bill: CacheBill,
}

/// The work of a subtarget cache, by the entries of a cost table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CacheBill {
    counts: BTreeMap<String, u64>,
    /// The prices that the configuration set.
    own_prices: BTreeMap<String, u32>,
}

impl Basis {
    /// How the input or the tools of `self` and `other` differ.
    pub fn mismatch(&self, other: &Self) -> Option<String> {
        let mut flags = self.llc_flags.iter().zip(&other.llc_flags);
        let mut tools = self.llvm.iter().zip(&other.llvm);
        if let Some((old, new)) = flags.find(|(old, new)| old != new) {
            Some(format!("the old side ran with `{old}`, and the new side with `{new}`"))
        } else if self.traces != other.traces {
            Some("a trace has changed since the result was saved".into())
        } else {
            let (old, new) = tools.find(|(old, new)| old != new)?;
            Some(format!("{old} measured the old size, and {new} the new one"))
        }
    }
}

impl CacheBill {
    pub fn new(costs: Costs, work: &Work) -> Self {
        let (items, defaults) = (costs.items(work), Costs::default().items(work));
        let changed = items.iter().filter(|item| !defaults.contains(item));
        Self {
            counts: items.iter().map(|&(name, _, count)| (name.into(), count)).collect(),
            own_prices: changed.map(|&(name, price, _)| (name.into(), price)).collect(),
        }
    }

    /// LLVM's instructions, at today's prices.
    pub fn price(&self) -> u64 {
        let price = |(name, default, _)| {
            let price = self.own_prices.get(name).copied().unwrap_or(default);
            self.counts.get(name).map_or(0, |count| count.saturating_mul(price.into()))
        };
        let items = Costs::default().items(&Work::default());
        items.into_iter().map(price).fold(0, u64::saturating_add)
    }
}
