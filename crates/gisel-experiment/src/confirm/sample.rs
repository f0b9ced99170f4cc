//! Chooses the functions to measure, and estimates a total over all from them.
//!
//! Functions that a change reaches are sampled apart from the others, each with a chance that grows
//! with the root of its size. One that is not measured is taken to be what the lab predicts, plus
//! the sample's residual for that many instructions.

/// A stratum with fewer functions is measured whole. Fewer would say little about their spread.
const LEAST: usize = 8;

/// An interval reaches this many standard errors, since a few functions make most of a change.
const STANDARD_ERRORS: f64 = 3.0;

/// Where code changes, an optimizing register allocator may take another course, the more so in a
/// large function: turning one rule off saves 5% of zlib's `inflate`, of 3,800 instructions, and
/// under 0.5% of its other large functions. No sample shows that, so a volatile member has a standard
/// deviation of its own: this share for each of its instructions, up to the second figure.
const VOLATILITY: (f64, f64) = (7.5e-6, 0.03);

/// Volatile members above this size are measured first, in up to this share of the budget.
const FIRST: (f64, f64) = (1500.0, 0.7);

/// One function, as the lab counted it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    /// Its instructions.
    pub size: f64,
    /// Whether the two sides combine it differently.
    pub is_reached: bool,
    /// Whether they give an optimizing back end different live code.
    pub is_volatile: bool,
}

/// Members are known by their positions.
#[derive(Debug)]
pub(crate) struct Sample {
    sizes: Vec<f64>,
    strata: Vec<Stratum>,
    /// What the volatile members that are not measured add to an interval, as a share of all work.
    pub volatility: f64,
}

#[derive(Debug, Default)]
struct Stratum {
    /// Each with the chance that it had.
    chosen: Vec<(usize, f64)>,
    passed_over: Vec<usize>,
    /// These had no chance, since one alone would take most of the time.
    too_large: Vec<usize>,
}

/// A total over all members.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Total {
    pub value: f64,
    /// Half the width of its interval.
    pub error: f64,
}

impl Sample {
    /// At most `most` members, whose sizes add up to about `budget`.
    pub fn choose(members: &[Member], budget: f64, most: usize) -> Self {
        let sizes: Vec<_> = members.iter().map(|member| member.size).collect();
        let first = Stratum::of_the_volatile(members, budget * FIRST.1, most / 4);
        let rest = (0..members.len()).filter(|it| first.chosen.iter().all(|own| own.0 != *it));
        let (reached, others): (Vec<_>, Vec<_>) = rest.partition(|it| members[*it].is_reached);
        let size_of = |part: &mut dyn Iterator<Item = usize>| part.map(|it| sizes[it]).sum::<f64>();
        let budget = budget - size_of(&mut first.chosen.iter().map(|it| it.0));
        let most = most - first.chosen.len();
        // Each gets half, or what the other leaves.
        let share = (budget / 2.0).max(budget - size_of(&mut others.iter().copied()));
        let places = (most / 2).max(most.saturating_sub(others.len()));
        let reached = Stratum::choose(reached, &sizes, share, places);
        let left = budget - size_of(&mut reached.chosen.iter().map(|it| it.0));
        let others = Stratum::choose(others, &sizes, left, most - reached.chosen.len());
        let strata = vec![first, reached, others];
        let unmeasured = strata.iter().flat_map(|it| it.passed_over.iter().chain(&it.too_large));
        let deviation = |it: &usize| sizes[*it] * (VOLATILITY.0 * sizes[*it]).min(VOLATILITY.1);
        let volatile = unmeasured.filter(|it| members[**it].is_volatile);
        let variance: f64 = volatile.map(|it| deviation(it).powi(2)).sum();
        let volatility = STANDARD_ERRORS * variance.sqrt() / sizes.iter().sum::<f64>();
        Self { sizes, strata, volatility }
    }

    /// The members to measure.
    pub fn chosen(&self) -> impl Iterator<Item = usize> {
        self.strata.iter().flat_map(|stratum| &stratum.chosen).map(|it| it.0)
    }

    /// The total of what is `measured` of the chosen members, and `predicted` of all.
    pub fn total(
        &self,
        measured: impl Fn(usize) -> f64,
        predicted: impl Fn(usize) -> f64,
    ) -> Total {
        let (mut value, mut variance) = (0.0, 0.0);
        for Stratum { chosen, passed_over, too_large } in
            self.strata.iter().filter(|it| !it.chosen.is_empty())
        {
            // A member stands for those like it that were passed over.
            let weighted = |figure: &dyn Fn(usize) -> f64| -> f64 {
                chosen.iter().map(|&(it, chance)| (1.0 / chance - 0.999) * figure(it)).sum()
            };
            let rate =
                weighted(&|it| measured(it) - predicted(it)) / weighted(&|it| self.sizes[it]);
            let expected = |it: usize| predicted(it) + rate * self.sizes[it];
            value += chosen.iter().map(|it| measured(it.0)).sum::<f64>();
            value += passed_over.iter().chain(too_large).map(|it| expected(*it)).sum::<f64>();

            // Some passes are not linear, so no smaller member says what these will do.
            variance += too_large.iter().map(|it| predicted(*it).powi(2)).sum::<f64>();
            let count = chosen.len() as f64;
            let large: f64 = too_large.iter().map(|it| self.sizes[*it].powi(2)).sum();
            for &(it, chance) in chosen {
                let square = (measured(it) - expected(it)).powi(2) * count / (count - 1.0).max(1.0);
                variance += square * (1.0 - chance) / chance.powi(2);
                variance += square / self.sizes[it].powi(2) / count * large;
            }
        }
        Total { value, error: STANDARD_ERRORS * variance.sqrt() }
    }
}

impl Stratum {
    /// The largest volatile members that fit, each for certain.
    fn of_the_volatile(members: &[Member], mut budget: f64, most: usize) -> Self {
        let is_large = |it: &usize| members[*it].is_volatile && members[*it].size > FIRST.0;
        let mut large: Vec<_> = (0..members.len()).filter(is_large).collect();
        large.sort_by(|a, b| members[*b].size.total_cmp(&members[*a].size));
        large.retain(|it| {
            let fits = members[*it].size <= budget;
            budget -= if fits { members[*it].size } else { 0.0 };
            fits
        });
        Self {
            chosen: large.into_iter().take(most).map(|it| (it, 1.0)).collect(),
            ..Self::default()
        }
    }

    fn choose(mut members: Vec<usize>, sizes: &[f64], budget: f64, most: usize) -> Self {
        members.sort_by(|a, b| sizes[*a].total_cmp(&sizes[*b]));
        let fits = members.iter().map(|it| sizes[*it]).sum::<f64>() <= budget;
        let affordable = members.partition_point(|it| fits || sizes[*it] <= budget / 2.0);
        let too_large = members.split_off(affordable.max(LEAST).min(members.len()));

        let chance = |scale: f64, it: usize| (scale * sizes[it].sqrt()).min(1.0);
        let is_within = |scale| {
            let count: f64 = members.iter().map(|it| chance(scale, *it)).sum();
            let cost: f64 = members.iter().map(|it| chance(scale, *it) * sizes[*it]).sum();
            count <= LEAST as f64 || (cost <= budget && count <= most as f64)
        };
        // No member is smaller than 1, so at that scale all are certain.
        let (mut scale, mut step) = if is_within(1.0) { (1.0, 0.0) } else { (0.0, 0.5) };
        while step > 1e-12 {
            scale += if is_within(scale + step) { step } else { 0.0 };
            step /= 2.0;
        }

        // Every size has its share of the sample, and the same input gets the same sample.
        let (mut stratum, mut owed) = (Self { too_large, ..Self::default() }, 0.0);
        for it in members.iter().copied() {
            owed += chance(scale, it);
            if owed >= 0.5 {
                owed -= 1.0;
                stratum.chosen.push((it, chance(scale, it)));
            } else {
                stratum.passed_over.push(it);
            }
        }
        stratum
    }
}

#[cfg(test)]
mod tests {
    use gisel_llvm::Gauge;
    use xxhash_rust::xxh3::xxh3_64_with_seed;

    use super::*;
    use crate::confirm::Budget;

    /// Sizes with a long tail, and one member in ten reached.
    fn population(seed: u64) -> (Vec<Member>, Vec<f64>) {
        let uniform = |it: u64| xxh3_64_with_seed(&it.to_le_bytes(), seed) as f64 / u64::MAX as f64;
        let member = |it| Member {
            size: (8.0 * uniform(it).powi(2)).exp() + 9.0,
            is_reached: it % 10 == 0,
            is_volatile: false,
        };
        let members: Vec<_> = (0..700).map(member).collect();
        let spread = |it: &Member| if it.is_reached { 2.0 } else { 0.1 };
        let figure = |(it, number): (&Member, u64)| it.size * (1.0 + spread(it) * uniform(number));
        let figures = members.iter().zip(1000..).map(figure).collect();
        (members, figures)
    }

    #[test]
    fn the_interval_holds_the_true_total_and_is_narrow() {
        let holds = |seed: &u64| {
            let (members, figures) = population(*seed);
            let sample = Sample::choose(&members, 20_000.0, 255);
            let cost: f64 = sample.chosen().map(|it| members[it].size).sum();
            let (total, truth) =
                (sample.total(|it| figures[it], |_| 0.0), figures.iter().sum::<f64>());
            assert!(cost < 26_000.0 && total.error < 0.2 * truth, "{cost} {total:?}");
            (total.value - truth).abs() <= total.error
        };
        assert!((0..100).filter(holds).count() >= 95);
    }

    #[test]
    fn a_large_volatile_member_is_measured_or_widens_the_interval() {
        let (mut members, _) = population(0);
        members[0] = Member { size: 8000.0, is_reached: true, is_volatile: true };
        let [ample, scant] = [20_000.0, 5000.0].map(|it| Sample::choose(&members, it, 255));
        assert!(ample.chosen().any(|it| it == 0) && ample.volatility == 0.0);
        assert!(scant.chosen().all(|it| it != 0) && scant.volatility > 0.0);
    }

    #[test]
    fn a_member_that_is_too_large_may_be_far_from_its_prediction() {
        let (mut members, _) = population(0);
        members[0].size = 50_000.0;
        let size = |it: usize| members[it].size;
        assert!(Sample::choose(&members, 20_000.0, 255).total(size, size).error >= 100_000.0);
    }

    #[test]
    fn a_row_with_no_time_left_is_still_sampled_across_its_sizes() {
        let (members, _) = population(0);
        for level in [0, 2] {
            let code = Budget::of_seconds(30).shared_by(10).code(Gauge::Valgrind, level);
            let sample = Sample::choose(&members, code, 255);
            assert!(sample.chosen().any(|it| members[it].size > 500.0), "-O{level}");
        }
    }

    #[test]
    fn what_fits_is_measured_whole() {
        let (members, figures) = population(0);
        let total = Sample::choose(&members[..200], f64::MAX, 255).total(|it| figures[it], |_| 5.0);
        assert!((total.value - figures[..200].iter().sum::<f64>()).abs() < 1e-6);
        assert_eq!(total.error, 0.0);
    }
}
