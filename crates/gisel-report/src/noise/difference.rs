//! How two sets of timings differ, and how far that can be trusted.
//!
//! All is done on logarithms, so that a mean is a geometric mean and each program counts alike.

use std::fmt;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The share of intervals that hold the true difference.
pub const CONFIDENCE: f64 = 0.99;

/// From this many repeats, the outer fifths are trimmed, since timings have wild outliers.
const TRIMMED_FROM: usize = 10;

/// One program's repeated timings, which must be positive. Lists of one length are read as pairs.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// The baseline's.
    pub old: Vec<f64>,
    /// The other side's.
    pub new: Vec<f64>,
}

/// The change from old to new, in percent of old.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The best estimate.
    pub percent: f64,
    /// Where the true change lies, with [`CONFIDENCE`]. One pair of timings gives none.
    pub interval: Option<[f64; 2]>,
}

/// What can be said of the new side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It takes less time.
    Faster,
    /// It takes more time.
    Slower,
    /// Noise could explain the difference.
    Indistinguishable,
}

impl Difference {
    /// The geometric mean of the changes of `programs`.
    ///
    /// Noise is taken from the repeats. A program that has none is assumed to be as noisy as the
    /// others are. If no program has any, all variation between programs is taken to be noise.
    pub fn of(programs: &[Samples]) -> Self {
        let means: Vec<_> = programs.iter().map(Samples::log_ratio).collect();
        let count = means.len() as f64;
        let value = means.iter().map(|mean| mean.value).sum::<f64>() / count;
        let repeated: Vec<_> = means.iter().filter_map(|mean| mean.noise).collect();
        let noise = match Noise::sum(&repeated) {
            Some(known) => {
                let typical =
                    repeated.iter().map(|it| it.variance * (it.freedom + 1.0)).sum::<f64>()
                        / repeated.len() as f64;
                let assumed = typical * (means.len() - repeated.len()) as f64;
                Some(Noise { variance: (known.variance + assumed) / count.powi(2), ..known })
            }
            None => Mean::of(means.iter().map(|mean| mean.value).collect(), 0).noise,
        };
        let percent = |log: f64| log.exp_m1() * 100.0;
        let interval =
            noise.map(Noise::margin).map(|margin| [value - margin, value + margin].map(percent));
        Self { percent: percent(value), interval }
    }

    /// Whether the interval lies wholly on one side of no change.
    pub fn verdict(&self) -> Verdict {
        self.verdict_beyond(0.0)
    }

    /// The same, where a change of up to `floor` percent counts as none.
    pub(super) fn verdict_beyond(&self, floor: f64) -> Verdict {
        match self.interval {
            Some([low, _]) if low > floor => Verdict::Slower,
            Some([_, high]) if high < -floor => Verdict::Faster,
            _ => Verdict::Indistinguishable,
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

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["faster", "slower", "not distinguishable"][*self as usize])
    }
}

impl Samples {
    fn log_ratio(&self) -> Mean {
        let mean = |logs: Vec<f64>| {
            let trimmed = if logs.len() < TRIMMED_FROM { 0 } else { logs.len() / 5 };
            Mean::of(logs, trimmed)
        };
        if self.old.len() == self.new.len() {
            return mean(
                self.old.iter().zip(&self.new).map(|(old, new)| new.ln() - old.ln()).collect(),
            );
        }
        let [old, new] =
            [&self.old, &self.new].map(|side| mean(side.iter().map(|time| time.ln()).collect()));
        let noise = match (old.noise, new.noise) {
            (Some(old), Some(new)) => Noise::sum(&[old, new]),
            // The side that ran once is taken to be as noisy as one run of the other.
            (one, other) => {
                one.or(other).map(|it| Noise { variance: it.variance * (it.freedom + 2.0), ..it })
            }
        };
        Mean { value: new.value - old.value, noise }
    }
}

struct Mean {
    value: f64,
    noise: Option<Noise>,
}

/// The variance of a mean, and the degrees of freedom with which that is known.
#[derive(Clone, Copy)]
struct Noise {
    variance: f64,
    freedom: f64,
}

impl Mean {
    /// Yuen's mean without the `trimmed` lowest and highest values. With 0 it is Student's.
    fn of(mut values: Vec<f64>, trimmed: usize) -> Self {
        values.sort_by(f64::total_cmp);
        let kept = &values[trimmed..values.len() - trimmed];
        let count = kept.len() as f64;
        let noise = (kept.len() > 1).then(|| {
            let clamped = || values.iter().map(|value| value.clamp(kept[0], kept[kept.len() - 1]));
            let centre = clamped().sum::<f64>() / values.len() as f64;
            let squares: f64 = clamped().map(|value| (value - centre).powi(2)).sum();
            Noise { variance: squares / (count * (count - 1.0)), freedom: count - 1.0 }
        });
        Self { value: kept.iter().sum::<f64>() / count, noise }
    }
}

impl Noise {
    /// The noise of a sum of independent means, by Welch and Satterthwaite.
    fn sum(parts: &[Self]) -> Option<Self> {
        let variance: f64 = parts.iter().map(|part| part.variance).sum();
        let doubt: f64 = parts.iter().map(|part| part.variance.powi(2) / part.freedom).sum();
        let freedom = if doubt > 0.0 { variance.powi(2) / doubt } else { 1.0 };
        (!parts.is_empty()).then_some(Self { variance, freedom })
    }

    /// Half the width of the interval.
    fn margin(self) -> f64 {
        let student = StudentsT::new(0.0, 1.0, self.freedom).expect("there is a degree of freedom");
        student.inverse_cdf((1.0 + CONFIDENCE) / 2.0) * self.variance.sqrt()
    }
}
