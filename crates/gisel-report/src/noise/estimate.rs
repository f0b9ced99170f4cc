//! A change, and the noise in it.
//!
//! All is done on logarithms, so that a mean is a geometric mean and each program counts alike.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The share of intervals that hold the true difference.
pub const CONFIDENCE: f64 = 0.99;

/// From this many repeats, the outer fifths are trimmed, since timings have wild outliers.
const TRIMMED_FROM: usize = 10;

/// One program's repeated timings, which must be positive.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// The baseline's.
    pub old: Vec<f64>,
    /// The other side's.
    pub new: Vec<f64>,
}

impl Samples {
    /// The most by which rounding each time to a multiple of `step` can have moved their change.
    pub fn rounding(&self, step: f64) -> f64 {
        let side = |times: &[f64]| {
            let errors = times.iter().map(|time| -(-(step / time).min(1.0) / 2.0).ln_1p());
            errors.sum::<f64>() / times.len() as f64
        };
        side(&self.old) + side(&self.new)
    }
}

/// The logarithm of new over old, as well as it is known.
#[derive(Clone, Copy)]
pub struct Estimate {
    value: f64,
    noise: Option<Noise>,
    rounding: f64,
}

/// The variance of a mean, and the degrees of freedom with which that is known.
#[derive(Clone, Copy)]
struct Noise {
    variance: f64,
    freedom: f64,
}

impl Estimate {
    /// From times that were taken in pairs, and so share whatever drifts.
    pub fn paired(samples: &Samples) -> Self {
        let pairs = samples.old.iter().zip(&samples.new);
        Self::of_repeats(pairs.map(|(old, new)| new.ln() - old.ln()).collect())
    }

    /// From separate runs, whose order means nothing.
    pub fn unpaired(samples: &Samples) -> Self {
        let [old, new] = [&samples.old, &samples.new]
            .map(|side| Self::of_repeats(side.iter().map(|time| time.ln()).collect()));
        let noise = match (old.noise, new.noise) {
            (Some(old), Some(new)) => Noise::sum(&[old, new]),
            // The side that ran once is taken to be as noisy as one run of the other.
            (one, other) => {
                one.or(other).map(|it| Noise { variance: it.variance * (it.freedom + 2.0), ..it })
            }
        };
        Self { value: new.value - old.value, noise, rounding: 0.0 }
    }

    /// The same, with an interval that is no narrower than [`Samples::rounding`].
    #[must_use]
    pub fn with_rounding(self, rounding: f64) -> Self {
        Self { rounding, ..self }
    }

    /// The geometric mean over programs.
    ///
    /// Noise is taken from the repeats. A program that has none is assumed to be as noisy as the
    /// others are. If no program has any, all variation between programs is taken to be noise.
    pub fn mean(programs: &[Self]) -> Self {
        let count = programs.len() as f64;
        let across = Self::trimmed(programs.iter().map(|it| it.value).collect(), 0);
        let repeated: Vec<_> = programs.iter().filter_map(|it| it.noise).collect();
        let within = Noise::sum(&repeated).map(|known| {
            let singles = repeated.iter().map(|it| it.variance * (it.freedom + 1.0));
            let typical = singles.sum::<f64>() / repeated.len() as f64;
            let assumed = typical * (programs.len() - repeated.len()) as f64;
            Noise { variance: (known.variance + assumed) / count.powi(2), ..known }
        });
        let rounding = programs.iter().map(|it| it.rounding).sum::<f64>() / count;
        Self { value: across.value, noise: within.or(across.noise), rounding }
    }

    /// The change in percent, and its interval.
    pub(super) fn percents(&self) -> (f64, Option<[f64; 2]>) {
        let percent = |log: f64| log.exp_m1() * 100.0;
        let margin = self.noise.map(|noise| noise.margin().max(self.rounding));
        (percent(self.value), margin.map(|it| [self.value - it, self.value + it].map(percent)))
    }

    fn of_repeats(logs: Vec<f64>) -> Self {
        let trimmed = if logs.len() < TRIMMED_FROM { 0 } else { logs.len() / 5 };
        Self::trimmed(logs, trimmed)
    }

    /// Yuen's mean without the `trimmed` lowest and highest values. With 0 it is Student's.
    fn trimmed(mut values: Vec<f64>, trimmed: usize) -> Self {
        values.sort_by(f64::total_cmp);
        let kept = &values[trimmed..values.len() - trimmed];
        let count = kept.len() as f64;
        let noise = (kept.len() > 1).then(|| {
            let clamped = || values.iter().map(|value| value.clamp(kept[0], kept[kept.len() - 1]));
            let centre = clamped().sum::<f64>() / values.len() as f64;
            let squares: f64 = clamped().map(|value| (value - centre).powi(2)).sum();
            Noise { variance: squares / (count * (count - 1.0)), freedom: count - 1.0 }
        });
        Self { value: kept.iter().sum::<f64>() / count, noise, rounding: 0.0 }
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
