//! A criterion group that ends with a table of its contenders against a baseline.

use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput};

/// Settings under which a benchmark takes about a second. The command line overrides them.
pub fn criterion() -> Criterion {
    Criterion::default()
        .warm_up_time(Duration::from_millis(150))
        .measurement_time(Duration::from_millis(750))
        .sample_size(30)
        .nresamples(5000)
        .configure_from_args()
}

/// Contenders, such as policies, each timed on some cases.
pub struct Sweep<'c> {
    group: BenchmarkGroup<'c, WallTime>,
    title: String,
    element: &'static str,
    timings: Vec<Timing>,
}

struct Timing {
    case: String,
    contender: String,
    /// For each element, in the fastest sample: other work on the machine only ever adds time.
    nanoseconds: f64,
}

impl<'c> Sweep<'c> {
    /// A group whose throughput is counted in `element`s, such as queries.
    pub fn new(criterion: &'c mut Criterion, title: &str, element: &'static str) -> Self {
        let mut group = criterion.benchmark_group(title);
        group.sampling_mode(SamplingMode::Flat);
        Self { group, title: title.into(), element, timings: Vec::new() }
    }

    /// Times `routine`, which handles `elements` elements.
    pub fn time(&mut self, case: &str, contender: &str, elements: u64, mut routine: impl FnMut()) {
        self.time_custom(case, contender, elements, |repeats| {
            let start = Instant::now();
            (0..repeats).for_each(|_| routine());
            start.elapsed()
        });
    }

    /// The same, for a `routine` that repeats itself and says how long the part that matters took.
    pub fn time_custom(
        &mut self,
        case: &str,
        contender: &str,
        elements: u64,
        mut routine: impl FnMut(u64) -> Duration,
    ) {
        let mut samples = Vec::new();
        self.group.throughput(Throughput::Elements(elements));
        self.group.bench_function(BenchmarkId::new(case, contender), |bencher| {
            bencher.iter_custom(|repeats| {
                let elapsed = routine(repeats);
                samples.push(elapsed.as_secs_f64() * 1e9 / (repeats * elements) as f64);
                elapsed
            });
        });
        // A benchmark that was filtered out has no sample, and one that was only tested has one.
        if samples.len() > 1 {
            let nanoseconds = samples.into_iter().fold(f64::INFINITY, f64::min);
            self.timings.push(Timing {
                case: case.into(),
                contender: contender.into(),
                nanoseconds,
            });
        }
    }

    /// Prints each timing, with its ratio to that of `baseline` on the same case.
    pub fn finish(self, baseline: &str) {
        self.group.finish();
        if self.timings.is_empty() {
            return;
        }
        println!("{}: measured ns per {}, and against {baseline}", self.title, self.element);
        for case in self.timings.chunk_by(|first, second| first.case == second.case) {
            let baseline = case.iter().find(|timing| timing.contender == baseline);
            for Timing { case, contender, nanoseconds } in case {
                let ratio = baseline.map(|it| format!("{:.3}x", nanoseconds / it.nanoseconds));
                let ratio = ratio.unwrap_or_default();
                println!("  {case:<22}{contender:<20}{nanoseconds:>10.2}{ratio:>11}");
            }
        }
        println!();
    }
}
