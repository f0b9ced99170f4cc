//! The rules of a pass, and which of them are on.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use gisel_mir::Opcode;
use gisel_pattern::{Entry, Needs};

use crate::match_table::{Candidate, MatchTable};
use crate::rule::{Rule, RuleId};
use crate::screen::Screens;

/// A name, id or range that selects no rule of the set.
#[derive(Clone, Debug, thiserror::Error)]
#[error("no rule has the name or id `{0}`")]
pub struct UnknownRule(String);

/// The rules of a pass. A clone shares them until either gets another.
#[derive(Clone, Default)]
pub struct RuleSet {
    table: Arc<Vec<Rule>>,
    hand_written: Arc<Vec<Rule>>,
    /// By id. A rule that is switched off still costs LLVM an attempt.
    is_off: Vec<bool>,
    are_all_enabled: bool,
    /// The first of each pair is tried before the second.
    pub(crate) overtakings: Vec<[RuleId; 2]>,
    /// These are compiled when first wanted.
    match_table: Arc<OnceLock<MatchTable>>,
    screens: Arc<OnceLock<Screens>>,
}

impl RuleSet {
    /// A set whose rules have ids from 0.
    pub fn new(rules: impl IntoIterator<Item = Rule>) -> Self {
        let table = Arc::new(Vec::from_iter(rules));
        Self { is_off: vec![false; table.len()], are_all_enabled: true, table, ..Self::default() }
    }

    /// Adds a rule with the next id.
    pub fn push(&mut self, rule: Rule) {
        Arc::make_mut(&mut self.table).push(rule);
        self.is_off.push(false);
        (self.match_table, self.screens) = Default::default();
    }

    /// Puts `rule` in the place of the one with its name, or else adds it. Either way it is on.
    pub fn put(&mut self, rule: Rule) {
        let Some(RuleId::Table(id)) = self.id_of(rule.name()) else { return self.push(rule) };
        Arc::make_mut(&mut self.table)[usize::from(id)] = rule;
        (self.is_off[usize::from(id)], self.match_table, self.screens) = Default::default();
    }

    /// Has the rule `first` tried before `second`, whatever their priorities.
    pub fn put_before(&mut self, first: RuleId, second: RuleId) {
        self.overtakings.push([first, second]);
        (self.match_table, self.screens) = Default::default();
    }

    /// The id of the table's rule `name`.
    pub fn id_of(&self, name: &str) -> Option<RuleId> {
        self.table.iter().position(|rule| rule.name() == name).map(|id| RuleId::Table(id as u16))
    }

    /// Adds a combine that is tried when no rule of the table has applied.
    pub fn push_hand_written(&mut self, rule: Rule) {
        Arc::make_mut(&mut self.hand_written).push(rule);
        (self.match_table, self.screens) = Default::default();
    }

    /// Takes the rule `name` out of the match table, so that it costs no attempt. Ids stay as they are.
    pub fn delete(&mut self, name: &str) {
        let named = Arc::make_mut(&mut self.table).iter_mut().filter(|rule| rule.name() == name);
        named.for_each(|rule| *rule = Rule::named(rule.name()));
        (self.match_table, self.screens) = Default::default();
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

    /// The attempts that are made on `root`, in order.
    pub fn order(&self, root: Opcode) -> impl Iterator<Item = RuleId> {
        self.match_table().of(root).iter().map(|candidate| candidate.id)
    }

    /// The same, each with its entry if it was written in TableGen.
    pub fn attempts(&self, root: Opcode) -> impl Iterator<Item = (RuleId, Option<&Entry>)> {
        self.match_table().of(root).iter().map(|it| (it.id, it.entry.as_deref()))
    }

    /// The names of the rules that `selector` stands for, as in [`Self::set_enabled`], unless
    /// they have been deleted.
    pub fn selected(&self, selector: &str) -> Vec<&'static str> {
        let ids = self.select(selector);
        let rules = self.table.iter().enumerate();
        rules
            .filter(|(id, _)| ids.as_ref().is_some_and(|ids| ids.contains(id)))
            .filter(|it| !it.1.is_deleted())
            .map(|it| it.1.name())
            .collect()
    }

    /// Switches rules on or off. `selector` is a name, an id, a range such as `61-63`, or `*`.
    pub fn set_enabled(&mut self, selector: &str, is_enabled: bool) -> Result<(), UnknownRule> {
        let ids = self.select(selector).ok_or_else(|| UnknownRule(selector.to_owned()))?;
        let flags = self.is_off.iter_mut().enumerate();
        flags.filter(|(id, _)| ids.contains(id)).for_each(|(_, is_off)| *is_off = !is_enabled);
        self.are_all_enabled = !self.is_off.contains(&true);
        if let Some(earlier) = std::mem::take(&mut self.screens).get() {
            let switched = (0..).zip(self.table.iter()).filter(|(id, _)| ids.contains(id));
            let changed = Vec::from_iter(switched.flat_map(|(_, rule)| rule.roots()));
            self.screens.get_or_init(|| self.compile_screens().sharing_with(earlier, &changed));
        }
        Ok(())
    }

    /// Whether the rule `id` is switched on.
    #[inline]
    pub fn is_enabled(&self, id: RuleId) -> bool {
        !matches!(id, RuleId::Table(id) if self.is_off[usize::from(id)])
    }

    pub(crate) fn are_all_enabled(&self) -> bool {
        self.are_all_enabled
    }

    pub(crate) fn match_table(&self) -> &MatchTable {
        self.match_table.get_or_init(|| MatchTable::new(self.iter(), &self.overtakings))
    }

    /// The tests of [`Screening::Needs`](crate::Screening::Needs).
    pub fn screens(&self) -> &Screens {
        self.screens.get_or_init(|| self.compile_screens())
    }

    fn compile_screens(&self) -> Screens {
        let needs =
            |root| Vec::from_iter(self.match_table().of(root).iter().map(|it| self.needs(it)));
        Screens::new(needs)
    }

    /// What screening takes `candidate` to need, if that is known.
    fn needs(&self, candidate: &Candidate) -> Option<Needs<'_>> {
        let rule = self.rule(candidate.id);
        match rule.stated_needs {
            _ if !self.is_enabled(candidate.id) => Some(Vec::new()),
            Some(lists) => Some(lists.iter().map(|list| list.to_vec()).collect()),
            None => Some(rule.declaration()?.attempts()[candidate.declared?].needs()),
        }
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
}
