//! `--cheaper`: what a cheaper or lazier construction would save.

use std::str::FromStr;

use gisel_subtarget::{ConstructionPart, Costs, Work};
use serde::{Serialize, Serializer};

/// Parts of a construction, and the percentage of each that is avoided.
#[derive(Clone)]
pub(super) struct Cheaper(Vec<(ConstructionPart, f64)>);

impl Cheaper {
    /// The fraction of a construction that is avoided.
    pub(super) fn share(&self) -> f64 {
        self.0.iter().map(|(part, percent)| part.share * percent / 100.0).sum()
    }

    pub(super) fn saving(&self, work: &Work, costs: &Costs) -> u64 {
        work.constructions * (f64::from(costs.construction) * self.share()).round() as u64
    }
}

impl FromStr for Cheaper {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts: Vec<(ConstructionPart, f64)> = Vec::new();
        for item in text.split(',') {
            let (part, percent) = parse_item(item)?;
            let overlap = |other| other == part || [other, part].contains(&ConstructionPart::WHOLE);
            if let Some((other, _)) = parts.iter().find(|(other, _)| overlap(*other)) {
                return Err(format!("`{}` overlaps `{}`", part.name, other.name));
            }
            parts.push((part, percent));
        }
        Ok(Self(parts))
    }
}

fn parse_item(item: &str) -> Result<(ConstructionPart, f64), String> {
    let (name, percent) = item.split_once('=').unwrap_or((item, ""));
    let part = ConstructionPart::ALL.iter().find(|part| part.name == name.trim());
    let percent = percent.trim().trim_end_matches('%').parse().ok();
    part.copied().zip(percent.filter(|percent| (0.0..=100.0).contains(percent))).ok_or_else(|| {
        let names: Vec<_> = ConstructionPart::ALL.iter().map(|part| part.name).collect();
        format!("expected one of {}, then `=` and a percentage from 0 to 100", names.join(", "))
    })
}

impl Serialize for Cheaper {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(part, percent)| (part.name, percent)))
    }
}
