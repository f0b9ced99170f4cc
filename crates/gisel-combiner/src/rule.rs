//! Rules, and the macro that declares them.

use std::fmt;
use std::sync::Arc;

use gisel_mir::{Inst, Opcode};
use gisel_pattern::{Apply, Declaration, Entry, Need};
use serde::{Deserialize, Serialize};

use crate::executor::Executor;
use crate::matcher::{Body, RuleFn};
use crate::{Fix, Rewrite, View};

/// A named combine: which instructions to look at, and what to do with them. [`rule!`](crate::rule!)
/// makes one.
#[derive(Clone)]
pub struct Rule {
    pub(crate) name: &'static str,
    pub(crate) declared: Option<Arc<Declared>>,
    /// Functions without a pattern, each with the opcodes on which it is tried.
    pub(crate) functions: Vec<(&'static [Opcode], RuleFn)>,
    /// What [`Self::needs`] was told.
    pub(crate) stated_needs: Option<&'static [&'static [Need<'static>]]>,
    pub(crate) feature: Option<&'static str>,
    pub(crate) precondition: Option<fn(&View<'_>, Inst) -> bool>,
    pub(crate) fixes: Vec<Fix>,
}

pub(crate) struct Declared {
    pub declaration: Declaration,
    /// By clause.
    pub bodies: Vec<Option<Body>>,
}

/// A rule's place in its [`RuleSet`](crate::RuleSet).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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

impl Rule {
    pub(crate) fn named(name: &'static str) -> Self {
        let (declared, functions, stated_needs, feature, precondition, fixes) = Default::default();
        Self { name, declared, functions, stated_needs, feature, precondition, fixes }
    }

    /// The rule of `declaration`. It is tried where TableGen would put it.
    ///
    /// # Panics
    /// Unless there is one of `bodies` for each clause that calls a function.
    pub fn declared(name: &'static str, declaration: Declaration, bodies: &[Body]) -> Self {
        let calls = || declaration.clauses.iter().map(|it| matches!(it.apply, Apply::Call(_)));
        assert_eq!(calls().filter(|calls| *calls).count(), bodies.len(), "functions of `{name}`");
        let mut bodies = bodies.iter().copied();
        let bodies = calls().map(|calls| calls.then(|| bodies.next()).flatten()).collect();
        Self { declared: Some(Arc::new(Declared { declaration, bodies })), ..Self::named(name) }
    }

    /// The rule whose attempts are those `entries` of LLVM's own table.
    pub fn of_entries(name: &'static str, entries: Vec<Entry>) -> Self {
        Self::declared(name, Declaration::of_entries(entries), &[])
    }

    /// What [`rule!`](crate::rule!) expands to.
    #[doc(hidden)]
    #[track_caller]
    pub fn from_macro(name: &'static str, text: &str, bodies: &[Body]) -> Self {
        match text.parse() {
            Ok(declaration) => Self::declared(name, declaration, bodies),
            Err(error) => panic!("rule `{name}`: {error}, at `{}`", &text[error.offset()..]),
        }
    }

    /// A rule without a pattern, whose `function` is tried on each instruction with one of the `roots`
    /// as its opcode, after the declared rules.
    pub fn new(
        name: &'static str,
        roots: &'static [Opcode],
        function: impl Fn(&View<'_>, Inst) -> Option<Rewrite> + Send + Sync + 'static,
    ) -> Self {
        Self::named(name).or(roots, function)
    }

    /// A rule that is tried on `roots` and never matches, to count the attempts of one that is yet to
    /// be written.
    pub fn inert(name: &'static str, roots: &'static [Opcode]) -> Self {
        Self::new(name, roots, |_, _| None).needs(&[])
    }

    /// Adds a function that is tried after the others. It counts as an attempt of its own.
    #[must_use]
    pub fn or(
        mut self,
        roots: &'static [Opcode],
        function: impl Fn(&View<'_>, Inst) -> Option<Rewrite> + Send + Sync + 'static,
    ) -> Self {
        self.functions.push((roots, Arc::new(function)));
        self
    }

    /// Tells [`Screening::Needs`](crate::Screening::Needs) that it matches only where all the needs of
    /// one of the `lists` are met. A pattern implies its own, and nothing else reads these.
    ///
    /// The root is the only instruction whose opcode, types, physical registers or branch targets a
    /// rule with needs may change, apart from those that have had their visit. Any other could have
    /// been kept off the worklist, and would come back out of its turn. The rule must also report each
    /// edit of an opcode or an operand.
    #[must_use]
    pub fn needs(self, lists: &'static [&'static [Need<'static>]]) -> Self {
        Self { stated_needs: Some(lists), ..self }
    }

    /// Tries it only where the subtarget has the feature that `-mattr` calls `name`. As in LLVM, it
    /// costs no attempt elsewhere.
    #[must_use]
    pub fn with_feature(self, name: &'static str) -> Self {
        Self { feature: Some(name), ..self }
    }

    /// Tries it only on a root that meets `precondition`, and counts no attempt on any other. That is
    /// what LLVM does where TableGen has hoisted a test that neighbouring rules share.
    #[must_use]
    pub fn only_where(self, precondition: fn(&View<'_>, Inst) -> bool) -> Self {
        Self { precondition: Some(precondition), ..self }
    }

    /// Says that LLVM's version has a fault, which `fix` leaves out.
    #[must_use]
    pub fn fix(mut self, fix: Fix) -> Self {
        self.fixes.push(fix);
        self
    }

    /// The name that flags, counters and tests know it by.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The same rule and functions, after `edit` has changed its patterns, guards or results.
    ///
    /// # Panics
    /// If that changes how many clauses call a function.
    #[must_use]
    pub fn edited(self, edit: impl FnOnce(&mut Declaration)) -> Self {
        let Some(declared) = &self.declared else { return self };
        let mut declaration = declared.declaration.clone();
        edit(&mut declaration);
        let bodies = Vec::from_iter(declared.bodies.iter().flatten().copied());
        Self { declared: Self::declared(self.name, declaration, &bodies).declared, ..self }
    }

    /// Its patterns, guards and results, if it has any.
    pub fn declaration(&self) -> Option<&Declaration> {
        self.declared.as_ref().map(|declared| &declared.declaration)
    }

    /// Its attempts, if it was written in TableGen.
    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        let clauses = self.declaration().into_iter().flat_map(|it| &it.clauses);
        clauses.filter_map(
            |it| if let Apply::Entry(entry, _) = &it.apply { Some(entry) } else { None },
        )
    }

    /// Whether it has C++ that only LLVM can run. A pass that comes to that C++ fails with
    /// [`Unanswerable::OnlyLlvm`](crate::Unanswerable::OnlyLlvm).
    pub fn needs_llvm(&self) -> bool {
        self.entries().any(|entry| Executor::new(self.name, entry.clone()).needs_llvm())
    }

    /// Whether only its name and id are left, after [`RuleSet::delete`](crate::RuleSet::delete).
    pub fn is_deleted(&self) -> bool {
        self.declared.is_none() && self.functions.is_empty()
    }

    /// Whether both are clones of one declared rule.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        let mut declared = self.declared.iter().zip(&other.declared);
        declared.any(|(a, b)| Arc::ptr_eq(a, b)) && self.functions.len() == other.functions.len()
    }

    /// The fixes of its faults.
    pub fn fixes(&self) -> &[Fix] {
        &self.fixes
    }

    /// The opcodes on which it is tried. One may be repeated.
    pub fn roots(&self) -> impl Iterator<Item = Opcode> {
        let clauses = self.declaration().into_iter().flat_map(|it| &it.clauses);
        let declared = clauses.flat_map(|clause| &clause.patterns).flat_map(|it| &it.opcodes);
        declared.chain(self.functions.iter().flat_map(|(roots, _)| *roots)).copied()
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Makes a [`Rule`] from its name and its declaration, which `docs/writing-rules.md` describes.
///
/// ```
/// # use gisel_combiner::prelude::*;
/// # fn fold(_: &View, _: Inst, _: &ApInt) -> Option<Rewrite> { None }
/// # fn anything(_: &View, _: Inst) -> Option<Rewrite> { None }
/// rule!(a_plus_b_minus_a: Add{a, Sub(b, a)} => b);
/// rule!(trunc_of_constant: Trunc(c @ Constant) => fn fold(root, c));
/// // Without a pattern, the function of that name is tried on these opcodes.
/// rule!(anything: Add | Sub);
/// ```
///
/// # Panics
/// If the declaration cannot be read.
#[macro_export]
macro_rules! rule {
    ($name:ident: $($root:ident)|+) => {
        $crate::Rule::new(stringify!($name), &[$($crate::prelude::Opcode::$root),+], $name)
    };
    ($name:ident: $($text:tt)+) => {
        $crate::Rule::from_macro(
            stringify!($name),
            stringify!($($text)+),
            $crate::rule!(@bodies $name [] $($text)+),
        )
    };

    // The declaration is read at run time, and only its functions are picked out here.
    (@bodies $name:ident [$($body:expr,)*]) => { &[$($body),*] };
    (@bodies $name:ident [$($body:expr,)*] fn $function:ident ($($argument:ident),+) $($rest:tt)*) => {
        $crate::rule!(@bodies $name [$($body,)* |view, mut arguments| {
            $function(view, $({ let $argument = arguments.take(view); $argument }),+)
        },] $($rest)*)
    };
    (@bodies $name:ident $bodies:tt fn ($($argument:tt)+) $($rest:tt)*) => {
        $crate::rule!(@bodies $name $bodies fn $name ($($argument)+) $($rest)*)
    };
    (@bodies $name:ident $bodies:tt fn $function:ident $($rest:tt)*) => {
        $crate::rule!(@bodies $name $bodies fn $function (root) $($rest)*)
    };
    (@bodies $name:ident $bodies:tt fn $($rest:tt)*) => {
        $crate::rule!(@bodies $name $bodies fn $name (root) $($rest)*)
    };
    (@bodies $name:ident $bodies:tt $skipped:tt $($rest:tt)*) => {
        $crate::rule!(@bodies $name $bodies $($rest)*)
    };
}
