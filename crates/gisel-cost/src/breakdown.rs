//! A prediction as its counts and prices, from which a change gets an error of its own.

use std::collections::{BTreeMap, BTreeSet};

use gisel_combiner::Pass;
use gisel_combiner::prelude::Opcode;

use crate::bill::{Bill, Code, Event, RuleWork};
use crate::prices::{LaterPrices, PassPrices, RulePrices};
use crate::term::{Group, Term};
use crate::work::PassWork;

/// The most of a figure that may rest on guessed prices, if it is to claim a known error.
const MOST_GUESSED: f64 = 0.25;

/// The error of a guessed price, as a fraction of it.
const ERROR_OF_A_GUESS: f64 = 1.0;

/// What a prediction is made of.
#[derive(Clone, Debug, Default)]
pub struct Breakdown {
    lines: BTreeMap<Item, Line>,
    rules: Vec<RuleCost>,
    /// The least error of a change.
    least_error: f64,
    /// The same as a fraction of the change.
    least_share: f64,
    spread: f64,
    is_confirmed: bool,
    later: Option<LaterPrices>,
}

/// What one rule makes LLVM execute.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RuleCost {
    /// Its name.
    pub name: String,
    /// Its steps of the match table, its C++ and its edits.
    pub instructions: f64,
    /// How far off that may be.
    pub error: f64,
    /// Those of them that are in known bits and sign bits.
    pub known_bits: f64,
}

/// A predicted difference, in instructions.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Difference {
    /// The new side less the old one.
    pub instructions: f64,
    /// How far off that may be, if it is of work like that on which the model was tested.
    pub error: Option<f64>,
}

/// How the code that a pass leaves differs, from the old side to the new one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leftovers {
    /// Live instructions gained.
    pub live: f64,
    /// Dead ones gained.
    pub dead: f64,
    /// Firings gained or lost, if any live code differs.
    pub firings: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Term(Term),
    /// One that runs inside the code of this rule.
    Within(String, Term),
    Own(String, Event),
}

#[derive(Clone, Copy, Debug)]
struct Line {
    count: f64,
    price: f64,
    /// As a fraction of the price. A guess has none.
    error: Option<f64>,
}

impl Breakdown {
    /// `None` if a rule has no price. `elsewhere` has those of a rule that has come from another pass.
    pub(crate) fn new(
        prices: &PassPrices,
        bill: &Bill,
        elsewhere: impl Fn(&str) -> Option<RulePrices>,
    ) -> Option<Self> {
        let mut whole = Self {
            least_share: prices.errors.large_change,
            spread: prices.errors.spread,
            is_confirmed: bill.is_measurable,
            later: prices.later,
            ..Self::default()
        };
        bill.terms.iter().for_each(|(term, count)| _ = whole.add_term(prices, *term, *count));
        for rule in &bill.rules {
            let own = prices.rules.get(&rule.name).filter(|_| rule.code != Code::Entries);
            if own.is_none() && rule.events.iter().any(|it| *it > 0.0) && !prices.prices_steps() {
                return None;
            }
            let error = own.and_then(|it| it.error).filter(|_| rule.code == Code::Cpp);
            let mut instructions = 0.0;
            for (&term, &count) in &rule.terms {
                instructions += match error {
                    Some(error) if Group::IN_RULES.contains(&term.group()) => {
                        let (price, error) = (prices.of_term(term), Some(error));
                        let item = Item::Within(rule.name.clone(), term);
                        whole.lines.insert(item, Line { count, price, error });
                        count * price
                    }
                    _ => whole.add_term(prices, term, count),
                };
            }
            if rule.has_own_prices() {
                let moved = || Some(RulePrices { error: None, ..elsewhere(&rule.name)? });
                let own = own.copied().or_else(moved).unwrap_or_default();
                instructions += whole.add_own(prices, &own, rule);
            }
            let known_bits = prices.of_terms(&rule.terms, &[Group::KnownBits]);
            let error = instructions
                * own.and_then(|it| it.error).or(prices.errors.rare_rule).unwrap_or(0.0);
            whole.rules.push(RuleCost { name: rule.name.clone(), instructions, error, known_bits });
        }
        whole.least_error = prices.errors.small_change * whole.instructions();
        Some(whole)
    }

    fn add_term(&mut self, prices: &PassPrices, term: Term, count: f64) -> f64 {
        let error = prices.errors.groups.get(&term.group()).unwrap_or(&prices.errors.large_change);
        let line = Line { count: 0.0, price: prices.of_term(term), error: Some(*error) };
        self.lines.entry(Item::Term(term)).or_insert(line).count += count;
        count * line.price
    }

    fn add_own(&mut self, prices: &PassPrices, own: &RulePrices, rule: &RuleWork) -> f64 {
        let error = own.error.or(prices.errors.rare_rule).unwrap_or(prices.errors.large_change);
        let mut instructions = 0.0;
        for event in Event::ALL {
            let (count, (price, is_guess)) = (rule.count(event), prices.of_event(own, event));
            if count * price > 0.0 {
                let line = Line { count, price, error: (!is_guess).then_some(error) };
                self.lines.insert(Item::Own(rule.name.clone(), event), line);
                instructions += count * price;
            }
        }
        instructions
    }

    /// All that LLVM would execute in `Combiner::combineMachineInstrs`.
    pub fn instructions(&self) -> f64 {
        self.lines.values().map(|line| line.count * line.price).sum()
    }

    /// The rules that were tried.
    pub fn rules(&self) -> &[RuleCost] {
        &self.rules
    }

    /// The instructions of the rules by the opcode of their roots, for the `work` of `pass` that this
    /// is the price of. A rule with several roots is split between them by their visits.
    pub fn by_opcode(&self, pass: &Pass, work: &PassWork) -> BTreeMap<Opcode, f64> {
        let visits = |root: Opcode| {
            work.counters.visits_by_opcode.get(root.index()).map_or(0.0, |it| *it as f64)
        };
        let mut sums = BTreeMap::new();
        for (_, rule) in pass.rules.iter() {
            let Some(cost) = self.rules.iter().find(|it| it.name == rule.name()) else { continue };
            let all: f64 = rule.roots().map(visits).sum();
            for root in rule.roots().filter(|root| visits(*root) > 0.0) {
                *sums.entry(root).or_default() += cost.instructions * visits(root) / all;
            }
        }
        sums
    }

    /// What LLVM would not execute if the rules that are off were deleted.
    pub(crate) fn rule_switches(&self) -> f64 {
        self.of_terms(Term::of(Group::Switches).chain([Term::AttemptOfRuleOff]))
    }

    fn of_terms(&self, terms: impl Iterator<Item = Term>) -> f64 {
        let lines = terms.filter_map(|term| self.lines.get(&Item::Term(term)));
        lines.map(|line| line.count * line.price).sum()
    }

    /// The change from `self` to `new`.
    ///
    /// Each price's error counts as far as its count has changed. The errors of one rule or of one
    /// group of terms add up, and those sums are independent of each other.
    pub fn change_to(&self, new: &Self) -> Difference {
        let mut errors = BTreeMap::<(Option<Group>, &str), f64>::new();
        let (mut guessed, mut moved, mut scatter) = (0.0, 0.0, 0.0);
        for item in BTreeSet::from_iter(self.lines.keys().chain(new.lines.keys())) {
            let sides = [self, new].map(|side| side.lines.get(item));
            let line = sides[1].or(sides[0]).expect("one side has it");
            let [old, new] = sides.map(|side| side.map_or(0.0, |it| it.count * it.price));
            let size = (new - old).abs();
            let source = match item {
                Item::Term(term) => (Some(term.group()), ""),
                Item::Within(rule, _) | Item::Own(rule, _) => (None, &rule[..]),
            };
            *errors.entry(source).or_default() += size * line.error.unwrap_or(ERROR_OF_A_GUESS);
            guessed += if line.error.is_none() { size } else { 0.0 };
            moved += size;
            // A price is a mean, from which the sum of a few events strays further than that of many.
            scatter += self.spread.powi(2) * line.price * size;
        }
        let variance = errors.values().map(|it| it * it).sum::<f64>() + scatter;
        let instructions = new.instructions() - self.instructions();
        let least = if moved > 0.0 { self.least_error.max(new.least_error) } else { 0.0 };
        let least = least.max(new.least_share * instructions.abs());
        let is_confirmed = self.is_confirmed && new.is_confirmed && guessed <= MOST_GUESSED * moved;
        Difference {
            instructions,
            error: (is_confirmed || moved == 0.0).then_some(variance.sqrt().max(least)),
        }
    }

    /// The error of [`Self::instructions`], if that is known.
    pub(crate) fn error(&self) -> Option<f64> {
        Self { is_confirmed: true, spread: self.spread, ..Self::default() }.change_to(self).error
    }

    /// What `leftovers` make the rest of the back end execute, if the model has prices for that.
    pub fn later(&self, leftovers: Leftovers) -> Option<Difference> {
        let (prices, Leftovers { live, dead, firings }) = (self.later?, leftovers);
        let [live, dead] = [live * prices.live, dead * prices.dead];
        let of_live = (live * prices.live_error).hypot(firings * prices.firing_error);
        Some(Difference {
            instructions: live + dead,
            error: Some(of_live.hypot(dead * prices.dead_error)),
        })
    }
}

impl Difference {
    /// No difference, for certain.
    pub const NONE: Self = Self { instructions: 0.0, error: Some(0.0) };

    /// The sum of both. Their errors are not taken to cancel.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            instructions: self.instructions + other.instructions,
            error: self.error.zip(other.error).map(|(first, second)| first + second),
        }
    }
}
