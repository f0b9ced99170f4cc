//! Counted work against size.

use serde::Serialize;

use super::{Study, Work};

/// One design's work over a sweep.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Curve {
    /// The design's name.
    pub design: &'static str,
    /// The `k` for which `size^k` best fits its work. There is none without two sizes.
    pub exponent: Option<f64>,
    /// A sample for each size.
    pub samples: Vec<Sample>,
}

/// One design's work at one size.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Sample {
    /// The workload's size.
    pub size: usize,
    /// See [`Work::step`].
    pub steps: u64,
    /// See [`Work::look_up`].
    pub lookups: u64,
    /// Whether its answer was the reference's. If not, it did another job.
    pub agrees: bool,
}

impl Sample {
    /// Steps and lookups together.
    pub fn work(&self) -> u64 {
        self.steps + self.lookups
    }
}

pub(super) fn sweep<S: Study>(study: &S, sizes: &[usize]) -> Vec<Curve> {
    let designs = study.designs();
    let mut samples = vec![Vec::new(); designs.len()];
    for &size in sizes {
        let workload = study.workload(size);
        let mut expected = None;
        for (design, samples) in designs.iter().zip(&mut samples) {
            let work = Work::default();
            let answer = (design.run)(&workload, &work);
            let agrees = expected.as_ref().is_none_or(|expected| *expected == answer);
            expected.get_or_insert(answer);
            samples.push(Sample { size, steps: work.steps(), lookups: work.lookups(), agrees });
        }
    }
    let curves = designs.iter().zip(samples).map(|(design, samples)| Curve {
        design: design.description.name,
        exponent: growth_exponent(samples.iter().map(|it| (it.size as f64, it.work() as f64))),
        samples,
    });
    curves.collect()
}

/// The `k` for which `cost = c * size^k` best fits points of `(size, cost)`, by least squares on
/// their logarithms. There is none without two sizes, or with a cost of 0.
fn growth_exponent(points: impl IntoIterator<Item = (f64, f64)>) -> Option<f64> {
    let (xs, ys): (Vec<_>, Vec<_>) = points.into_iter().map(|(x, y)| (x.ln(), y.ln())).unzip();
    xs.iter().find(|x| **x != xs[0])?;
    let mean = xs.iter().sum::<f64>() / xs.len() as f64;
    let moment = |values: &[f64]| xs.iter().zip(values).map(|(x, v)| (x - mean) * v).sum::<f64>();
    Some(moment(&ys) / moment(&xs)).filter(|slope| slope.is_finite())
}

#[cfg(test)]
mod tests {
    use super::growth_exponent;

    #[test]
    fn a_power_law_gives_its_exponent_and_too_little_gives_none() {
        let points = [10.0, 30.0, 500.0].map(|size: f64| (size, 7.0 * size.powf(1.5)));
        assert!((growth_exponent(points).unwrap() - 1.5).abs() < 1e-9);
        assert_eq!(growth_exponent([]), None);
        assert_eq!(growth_exponent([(3.0, 1.0), (3.0, 2.0), (3.0, 4.0)]), None);
        assert_eq!(growth_exponent([(1.0, 0.0), (2.0, 2.0)]), None);
    }
}
