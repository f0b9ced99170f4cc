//! How two sets of timings differ, and how far that can be trusted.

use std::fmt;

use serde::Serialize;

use super::estimate::{Estimate, Samples};

/// The change from old to new, in percent of old.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The best estimate.
    pub percent: f64,
    /// Where the true change lies, with [`CONFIDENCE`](super::CONFIDENCE). One pair of timings gives none.
    pub interval: Option<[f64; 2]>,
}

/// What can be said of the new side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    /// It takes less time.
    Faster,
    /// It takes more time.
    Slower,
    /// Noise could explain the difference.
    Indistinguishable,
}

impl Estimate {
    /// What it comes to in percent.
    pub fn difference(&self) -> Difference {
        let (percent, interval) = self.percents();
        Difference { percent, interval }
    }
}

impl Difference {
    /// The geometric mean of the changes of `programs`. Lists of one length are read as pairs.
    pub fn of(programs: &[Samples]) -> Self {
        let estimate = |it: &Samples| match it.old.len() == it.new.len() {
            true => Estimate::paired(it),
            false => Estimate::unpaired(it),
        };
        Estimate::mean(&Vec::from_iter(programs.iter().map(estimate))).difference()
    }

    /// Whether the interval lies wholly on one side of no change.
    pub fn verdict(&self) -> Conclusion {
        self.verdict_beyond(0.0)
    }

    /// The same, where a change of up to `floor` percent counts as none.
    pub(super) fn verdict_beyond(&self, floor: f64) -> Conclusion {
        match self.interval {
            Some([low, _]) if low > floor => Conclusion::Slower,
            Some([_, high]) if high < -floor => Conclusion::Faster,
            _ => Conclusion::Indistinguishable,
        }
    }
}

/// Shows `+1.20% (+0.40% to +2.01%)`.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:+.2}%", self.percent)?;
        self.interval.map_or(Ok(()), |[low, high]| write!(f, " ({low:+.2}% to {high:+.2}%)"))
    }
}

impl fmt::Display for Conclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["faster", "slower", "not distinguishable"][*self as usize])
    }
}
