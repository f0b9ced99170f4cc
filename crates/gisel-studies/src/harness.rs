//! What a study provides, and what it gets for that.

mod property;
mod sweep;
mod work;

use std::fmt::Debug;
use std::hint::black_box;
use std::rc::Rc;

pub use property::{CheckError, Counterexample, samples};
use proptest::strategy::BoxedStrategy;
use serde::Serialize;
pub use sweep::{Curve, Sample};
pub use work::Work;

/// A question, designs that answer it, and workloads to ask it of. The crate's page has an example.
pub trait Study: Sized + Send + Sync + 'static {
    /// What a design is given.
    type Workload: Debug;
    /// What it returns, on which all designs should agree.
    type Answer: Debug + PartialEq;

    /// Its name on the command line.
    const NAME: &str;
    /// What a workload's size counts, such as `arrays`.
    const SIZE: &str;
    /// What [`Work::step`] counts, such as `uses walked`.
    const STEPS: &str;
    /// The largest size that is accepted from a user, so that the slowest design still ends.
    const MAX_SIZE: usize = 1_000_000;

    /// The designs. The first is the reference for the answers, and the baseline for the work.
    fn designs(&self) -> Vec<Design<Self>>;

    /// The sizes of a sweep, unless the user names others.
    fn sizes(&self) -> Vec<usize>;

    /// The sweep's workload of a size from 1 to [`MAX_SIZE`](Self::MAX_SIZE).
    fn workload(&self, size: usize) -> Self::Workload;

    /// Small workloads that reach every corner, for the equivalence property.
    fn arbitrary(&self) -> BoxedStrategy<Self::Workload>;

    /// Workloads that are strictly smaller, to shrink a counterexample further than proptest can.
    fn smaller(&self, _workload: &Self::Workload) -> Vec<Self::Workload> {
        Vec::new()
    }

    /// The workload as LLVM IR, if it has such a form. Counterexamples are then shown in it.
    fn to_ir(&self, _workload: &Self::Workload) -> Option<String> {
        None
    }
}

type Run<S> = dyn Fn(&<S as Study>::Workload, &Work) -> <S as Study>::Answer;

/// One way of answering a study's question.
pub struct Design<S: Study> {
    description: DesignDescription,
    run: Box<Run<S>>,
}

impl<S: Study> Design<S> {
    /// A design that starts afresh in each call of `run`, and tells the [`Work`] what it does.
    pub fn new(
        name: &'static str,
        summary: &'static str,
        run: impl Fn(&S::Workload, &Work) -> S::Answer + 'static,
    ) -> Self {
        Self { description: DesignDescription { name, summary }, run: Box::new(run) }
    }
}

/// What a report says about a study.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// See [`Study::NAME`].
    pub name: &'static str,
    /// See [`Study::SIZE`].
    pub size: &'static str,
    /// See [`Study::STEPS`].
    pub steps: &'static str,
    /// See [`Study::sizes`].
    pub sizes: Vec<usize>,
    /// See [`Study::MAX_SIZE`].
    pub max_size: usize,
    /// The reference, and then the others.
    pub designs: Vec<DesignDescription>,
}

/// What a report says about a design.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct DesignDescription {
    /// A short name, unique in its study.
    pub name: &'static str,
    /// How it works, in a line.
    pub summary: &'static str,
}

/// One run of a design on a prepared workload, for a clock to time.
pub type Routine<'s> = Box<dyn Fn() + 's>;

/// What every [`Study`] can do, whatever its types.
pub trait AnyStudy: Send + Sync {
    /// Its names and designs.
    fn describe(&self) -> Description;

    /// The equivalence property: `design` answers as the reference does on seeded, arbitrary
    /// workloads. Returns their number, or the first that fails, shrunk.
    ///
    /// `PROPTEST_CASES` sets the number, and `PROPTEST_RNG_SEED` chooses others.
    fn check(&self, design: &str) -> Result<u32, CheckError>;

    /// Each design's counted work at each of `sizes`.
    fn sweep(&self, sizes: &[usize]) -> Vec<Curve>;

    /// For each design, its name and a routine that runs it at `size`.
    fn routines(&self, size: usize) -> Vec<(&'static str, Routine<'_>)>;

    /// The workload of `size` as LLVM IR, if it has such a form.
    fn ir(&self, size: usize) -> Option<String>;
}

impl<S: Study> AnyStudy for S {
    fn describe(&self) -> Description {
        Description {
            name: S::NAME,
            size: S::SIZE,
            steps: S::STEPS,
            sizes: self.sizes(),
            max_size: S::MAX_SIZE,
            designs: self.designs().iter().map(|design| design.description).collect(),
        }
    }

    fn check(&self, design: &str) -> Result<u32, CheckError> {
        property::check(self, design)
    }

    fn sweep(&self, sizes: &[usize]) -> Vec<Curve> {
        sweep::sweep(self, sizes)
    }

    fn routines(&self, size: usize) -> Vec<(&'static str, Routine<'_>)> {
        let workload = Rc::new(self.workload(size));
        let routine = |Design { description, run }: Design<S>| {
            let workload = workload.clone();
            let once = move || drop(black_box(run(black_box(&workload), &Work::ignored())));
            (description.name, Box::new(once) as Routine<'_>)
        };
        self.designs().into_iter().map(routine).collect()
    }

    fn ir(&self, size: usize) -> Option<String> {
        self.to_ir(&self.workload(size))
    }
}
