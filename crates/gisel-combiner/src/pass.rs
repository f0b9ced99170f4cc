//! A combiner pass: rules, and the services that they get.

use std::time::{Duration, Instant};

use gisel_mir::Function;

use crate::cse::CseTable;
use crate::driver::{Driver, Setting};
use crate::observer::Observer;
use crate::{
    Context, Counters, MakeRequeue, Requeue, Rewriter, RuleSet, Screening, Stage, Strategy,
    Tracking, Unsettled, View,
};

/// A combiner pass. Change its public fields to try an idea.
#[derive(Clone)]
#[non_exhaustive]
pub struct Pass {
    /// What `-run-pass` calls it.
    pub name: &'static str,
    /// Where it runs.
    pub stage: Stage,
    /// Its rules.
    pub rules: RuleSet,
    /// How it goes over a function.
    pub strategy: Strategy,
    /// Which instructions and rules it passes over.
    pub screening: Screening,
    /// How it finds known bits.
    pub tracking: Tracking,
    /// What it revisits, beyond what its strategy's level does.
    pub requeue: Option<MakeRequeue>,
    /// What it does to each function after the driver.
    pub epilogue: Option<fn(&mut Rewriter<'_>)>,
    /// Names that its rules can ask about, through [`Context::switches`].
    pub switches: Vec<&'static str>,
}

impl Pass {
    /// A pass with no epilogue.
    pub fn new(name: &'static str, stage: Stage, rules: RuleSet, strategy: Strategy) -> Self {
        Self {
            name,
            stage,
            rules,
            strategy,
            screening: Screening::None,
            tracking: Tracking::default(),
            requeue: None,
            epilogue: None,
            switches: Vec::new(),
        }
    }

    /// Combines `function`, and adds the work to `counters`.
    ///
    /// Returns the time in the driver, which leaves out filling the CSE table and the epilogue.
    /// A function that is not [combinable](Function::is_combinable) is left alone.
    pub fn run(
        &self,
        function: &mut Function,
        context: Context<'_>,
        counters: Option<&mut Counters>,
    ) -> Result<Duration, Unsettled> {
        self.run_watched(function, context, counters, &mut [])
    }

    /// As [`Self::run`], and tells `watchers` of each visit and edit, after the pass's own policy.
    pub fn run_watched(
        &self,
        function: &mut Function,
        context: Context<'_>,
        counters: Option<&mut Counters>,
        watchers: &mut [&mut dyn Requeue],
    ) -> Result<Duration, Unsettled> {
        if !function.is_combinable() {
            return Ok(Duration::ZERO);
        }
        let context = Context { switches: &self.switches, ..context };
        let cse = self.stage.has_analyses().then(|| CseTable::new(function, context.optimizes));
        // LLVM's match table is compiled before it runs, too.
        let table = self.rules.match_table();
        let screens = (self.screening == Screening::Needs).then(|| self.rules.screens());

        let start = Instant::now();
        let observer = Observer::new(self.strategy.level, cse);
        let mut view = View::new(function, context, self.stage);
        view.tracking = self.tracking;
        let mut rewriter = Rewriter::new(view, observer);
        let mut own_policy = self.requeue.as_ref().map(|make| make());
        let mut policies: Vec<&mut dyn Requeue> = Vec::new();
        policies.extend(own_policy.iter_mut().map(|policy| &mut **policy as &mut dyn Requeue));
        policies.extend(watchers.iter_mut().map(|watcher| &mut **watcher as &mut dyn Requeue));
        let (rules, strategy, screening) = (&self.rules, self.strategy, self.screening);
        let setting = Setting { rules, table, strategy, screening, screens };
        let mut unwanted = Counters::default();
        let counters = counters.unwrap_or(&mut unwanted);
        Driver::new(setting, &mut rewriter, policies, counters).run()?;
        let time = start.elapsed();
        counters.requeue_work += own_policy.map_or(0, |policy| policy.work());

        if let Some(epilogue) = self.epilogue {
            epilogue(&mut rewriter);
        }
        match rewriter.view.unanswered.take() {
            None => Ok(time),
            question => Err(Unsettled { cycle: Vec::new(), question }),
        }
    }
}
