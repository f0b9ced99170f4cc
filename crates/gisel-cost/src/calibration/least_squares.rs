//! Least squares in which no coefficient is negative.

/// Enough for columns that differ by a few percent to be told apart.
const MOST_SWEEPS: usize = 100_000;

/// No row is taken to be more exact than one of this many instructions.
const LEAST_INSTRUCTIONS: f64 = 1000.0;

/// Counts, and the instructions that they are to explain.
pub(super) struct Row {
    pub counts: Vec<f64>,
    pub instructions: f64,
    /// What its squared error is multiplied by.
    pub weight: f64,
}

impl Row {
    /// The errors of instructions add up, so the variance of their sum grows with it.
    pub fn new(counts: Vec<f64>, instructions: f64) -> Self {
        Self { counts, instructions, weight: 1.0 / instructions.abs().max(LEAST_INSTRUCTIONS) }
    }

    /// `count` events of one of `columns`, at `price`.
    pub fn of_one(column: usize, columns: usize, count: f64, price: f64) -> Self {
        let counts = (0..columns).map(|it| if it == column { count } else { 0.0 });
        Self::new(counts.collect(), count * price)
    }

    /// Its difference from `other`, with the noise of the `share` of that on top of its own.
    pub fn less(self, other: &Self, share: f64) -> Self {
        let counts = self.counts.iter().zip(&other.counts).map(|(own, other)| own - other);
        let row = Self::new(counts.collect(), self.instructions - other.instructions);
        Self { weight: 1.0 / (1.0 / row.weight + share / other.weight), ..row }
    }
}

/// The price of each of `columns` counts that best explains `rows`, by coordinate descent.
///
/// A count that is always 0 gets the price 0.
pub(super) fn solve(rows: &[Row], columns: usize) -> Vec<f64> {
    let moment =
        |product: &dyn Fn(&Row) -> f64| rows.iter().map(|it| it.weight * product(it)).sum();
    let gram: Vec<Vec<f64>> = (0..columns)
        .map(|i| (0..columns).map(|j| moment(&|row| row.counts[i] * row.counts[j])).collect())
        .collect();
    let targets: Vec<f64> =
        (0..columns).map(|i| moment(&|it| it.counts[i] * it.instructions)).collect();
    let mut prices = vec![0.0_f64; columns];
    for _ in 0..MOST_SWEEPS {
        let mut largest_step = 0.0_f64;
        for i in (0..columns).filter(|&i| gram[i][i] > 0.0) {
            let explained: f64 =
                gram[i].iter().zip(&prices).map(|(count, price)| count * price).sum();
            let price = (prices[i] + (targets[i] - explained) / gram[i][i]).max(0.0);
            largest_step = largest_step.max((price - prices[i]).abs());
            prices[i] = price;
        }
        if largest_step < 1e-7 {
            break;
        }
    }
    prices
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prices(rows: &[([f64; 3], f64)]) -> Vec<f64> {
        let row = |&(counts, instructions): &([f64; 3], f64)| Row {
            counts: counts.into(),
            instructions,
            weight: 1.0,
        };
        let prices = solve(&rows.iter().map(row).collect::<Vec<_>>(), 3);
        prices.iter().map(|price| (price * 100.0).round() / 100.0).collect()
    }

    #[test]
    fn exact_prices_are_recovered_from_similar_columns() {
        let rows = [([100.0, 98.0, 0.0], 990.0), ([200.0, 210.0, 0.0], 2050.0)];
        assert_eq!(prices(&rows), [5.0, 5.0, 0.0]);
    }

    #[test]
    fn a_price_that_would_be_negative_is_zero_and_the_others_adjust() {
        // Without the bound, the answer is 4 and -2.
        assert_eq!(prices(&[([1.0, 0.0, 0.0], 4.0), ([1.0, 1.0, 0.0], 2.0)]), [3.0, 0.0, 0.0]);
    }
}
