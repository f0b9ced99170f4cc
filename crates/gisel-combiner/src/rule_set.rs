//! Rules by root opcode, in the order in which they are tried.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use gisel_mir::{Function, Inst, Opcode};

use crate::rule::{Gate, Matcher};
use crate::screen::{Promise, Screen};
use crate::sieve::{Admission, ByOpcode, Sieve};
use crate::{Need, Rule};

/// A rule's place in its [`RuleSet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RuleId {
    /// The number that LLVM's options and the oracle know a rule by.
    Table(u16),
    /// A combine that LLVM writes in C++. It is tried last, and cannot be switched off.
    HandWritten(u16),
}

/// Shows the number, or `cpp`, as the oracle does.
impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Table(id) => id.fmt(f),
            Self::HandWritten(_) => f.write_str("cpp"),
        }
    }
}

/// A name, id or range that selects no rule of the set.
#[derive(Clone, Debug, thiserror::Error)]
#[error("no rule has the name or id `{0}`")]
pub struct UnknownRule(String);

/// The rules of a pass. A clone shares them until either is changed.
#[derive(Clone)]
pub struct RuleSet {
    table: Arc<Vec<Rule>>,
    hand_written: Arc<Vec<Rule>>,
    candidates: Arc<ByOpcode<Vec<Candidate>>>,
    /// It is compiled when first wanted, and dropped at any change.
    filters: OnceLock<Arc<Filters>>,
}

/// What follows from the rules' needs, by opcode.
pub(crate) struct Filters {
    /// Whether every rule that is on has made a promise, so that an instruction can be held back.
    holds_back: bool,
    pub admissions: ByOpcode<Admission>,
    /// An opcode without rules, or with too many, has none.
    pub sieves: ByOpcode<Option<Sieve>>,
    screens: OnceLock<Box<[Screen]>>,
}

impl Filters {
    /// Whether `inst` belongs on the worklist of a run that counts nothing.
    #[inline(always)]
    pub fn admits(&self, function: &Function, inst: Inst) -> bool {
        self.admissions[function.opcode(inst).index()].admits(function, inst)
    }
}

/// One pattern of a rule.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub id: RuleId,
    /// A rule that is switched off still costs LLVM an attempt.
    pub is_enabled: bool,
    pub gate: Option<Gate>,
    pub matcher: Matcher,
}

impl RuleSet {
    /// A set whose rules have ids from 0, and are tried in that order.
    pub fn new(rules: impl IntoIterator<Item = Rule>) -> Self {
        let rules = rules.into_iter();
        let candidates = Arc::new([const { Vec::new() }; _]);
        let mut set = Self {
            table: Arc::new(Vec::with_capacity(rules.size_hint().0)),
            hand_written: Arc::default(),
            candidates,
            filters: OnceLock::new(),
        };
        rules.for_each(|rule| set.push(rule));
        set
    }

    /// Adds a rule with the next id. It is tried after the table's other rules.
    pub fn push(&mut self, rule: Rule) {
        self.enter(&rule, RuleId::Table(self.table.len() as u16));
        Arc::make_mut(&mut self.table).push(rule);
    }

    /// Adds a combine that is tried when no rule of the table has applied.
    pub fn push_hand_written(&mut self, rule: Rule) {
        self.enter(&rule, RuleId::HandWritten(self.hand_written.len() as u16));
        Arc::make_mut(&mut self.hand_written).push(rule);
    }

    fn candidates_mut(&mut self) -> &mut ByOpcode<Vec<Candidate>> {
        self.filters.take();
        Arc::make_mut(&mut self.candidates)
    }

    fn enter(&mut self, rule: &Rule, id: RuleId) {
        let by_root = self.candidates_mut();
        for (roots, matcher) in &rule.alternatives {
            for root in *roots {
                let candidates = &mut by_root[root.index()];
                let place = candidates.iter().rposition(|other| other.id <= id);
                let candidate =
                    Candidate { id, is_enabled: true, gate: rule.gate, matcher: matcher.clone() };
                candidates.insert(place.map_or(0, |last| last + 1), candidate);
            }
        }
    }

    /// Tries the rules `ids` first on `root`, in that order.
    ///
    /// An id that is listed twice stands for its next pattern each time, and at last for the rest.
    pub fn prioritize(&mut self, root: Opcode, ids: &[u16]) {
        let ordered = &mut self.candidates_mut()[root.index()];
        let mut rest = std::mem::replace(ordered, Vec::with_capacity(ordered.len()));
        for (position, id) in ids.iter().enumerate() {
            let count = if ids[position + 1..].contains(id) { 1 } else { usize::MAX };
            ordered.extend(rest.extract_if(.., |other| other.id == RuleId::Table(*id)).take(count));
        }
        ordered.append(&mut rest);
    }

    /// The rules of the table, by id.
    pub fn rules(&self) -> &[Rule] {
        &self.table
    }

    /// Every rule with its id, the hand-written ones last.
    pub fn iter(&self) -> impl Iterator<Item = (RuleId, &Rule)> {
        let table = (0..).map(RuleId::Table).zip(self.table.iter());
        table.chain((0..).map(RuleId::HandWritten).zip(self.hand_written.iter()))
    }

    /// The rule with `id`.
    pub fn rule(&self, id: RuleId) -> &Rule {
        match id {
            RuleId::Table(id) => &self.table[usize::from(id)],
            RuleId::HandWritten(index) => &self.hand_written[usize::from(index)],
        }
    }

    /// The patterns that are tried on `root`, in order.
    pub fn order(&self, root: Opcode) -> impl Iterator<Item = RuleId> {
        self.candidates(root).iter().map(|candidate| candidate.id)
    }

    /// Switches rules on or off. `selector` is a name, an id, a range such as `61-63`, or `*`.
    pub fn set_enabled(&mut self, selector: &str, is_enabled: bool) -> Result<(), UnknownRule> {
        let ids = self.select(selector).ok_or_else(|| UnknownRule(selector.to_owned()))?;
        for candidate in self.candidates_mut().iter_mut().flatten() {
            if matches!(candidate.id, RuleId::Table(id) if ids.contains(&id.into())) {
                candidate.is_enabled = is_enabled;
            }
        }
        Ok(())
    }

    /// Whether the rule `id` is switched on, and has an opcode to be tried on.
    pub fn is_enabled(&self, id: RuleId) -> bool {
        let mut candidates = self.rule(id).roots().flat_map(|root| self.candidates(root));
        candidates.any(|candidate| candidate.id == id && candidate.is_enabled)
    }

    /// Makes the promise of [`Rule::needs`] for each rule about which `needs` knows one.
    pub fn set_needs(&mut self, needs: impl Fn(&str) -> Option<&'static [&'static [Need]]>) {
        self.filters.take();
        for rule in [&mut self.table, &mut self.hand_written].into_iter().flat_map(Arc::make_mut) {
            rule.needs = needs(rule.name()).or(rule.needs);
        }
    }

    pub(crate) fn filters(&self) -> &Filters {
        self.filters.get_or_init(|| {
            let mut promises = Opcode::ALL.iter().flat_map(|root| self.promises(*root));
            let holds_back = promises.all(|promise| promise.is_some());
            let mut filters = Filters {
                holds_back,
                admissions: [if holds_back { Admission::NEVER } else { Admission::ALWAYS }; _],
                sieves: [const { None }; _],
                screens: OnceLock::new(),
            };
            for &root in Opcode::ALL.iter().filter(|root| !self.candidates(**root).is_empty()) {
                let candidates =
                    Vec::from_iter(self.candidates(root).iter().zip(self.promises(root)));
                filters.sieves[root.index()] = Sieve::new(root, &candidates);
                if holds_back {
                    filters.admissions[root.index()] = Admission::new(root, &candidates);
                }
            }
            Arc::new(filters)
        })
    }

    /// The screen of each opcode.
    pub(crate) fn screens(&self) -> &[Screen] {
        let Filters { holds_back, screens, .. } = self.filters();
        let screen = |root: &Opcode| Screen::new(*root, self.promises(*root), *holds_back);
        screens.get_or_init(|| Opcode::ALL.iter().map(screen).collect())
    }

    /// What each candidate for `root` has promised. One that is switched off has no way to match.
    fn promises(&self, root: Opcode) -> impl Iterator<Item = Option<Promise>> {
        self.candidates(root).iter().map(|candidate| match candidate.is_enabled {
            true => self.rule(candidate.id).needs,
            false => Some(&[][..]),
        })
    }

    fn select(&self, selector: &str) -> Option<RangeInclusive<usize>> {
        let id = |text: &str| match text.parse() {
            Ok(id) => (id < self.table.len()).then_some(id),
            Err(_) => self.table.iter().position(|rule| rule.name() == text),
        };
        let (first, last) = selector.split_once('-').unwrap_or((selector, selector));
        if selector == "*" {
            Some(0..=usize::MAX)
        } else {
            Some(id(first)?..=id(last)?).filter(|ids| !ids.is_empty())
        }
    }

    #[inline]
    pub(crate) fn candidates(&self, root: Opcode) -> &[Candidate] {
        &self.candidates[root.index()]
    }
}
