//! Rules, and the rewrites that they return.

use std::fmt;
use std::sync::Arc;

use gisel_mir::{Inst, Opcode, Reg};
use smallvec::SmallVec;

use crate::{Need, Rewriter, View};

pub(crate) type Matcher = Arc<dyn Fn(&View<'_>, Inst) -> Option<Rewrite> + Send + Sync>;

/// A named combine: which instructions to look at, and what to do with them.
#[derive(Clone)]
pub struct Rule {
    name: &'static str,
    is_inert: bool,
    pub(crate) needs: Option<&'static [&'static [Need]]>,
    pub(crate) alternatives: SmallVec<[(&'static [Opcode], Matcher); 1]>,
    pub(crate) gate: Option<Gate>,
}

/// A test that LLVM makes before it counts an attempt.
#[derive(Clone, Copy)]
pub(crate) enum Gate {
    OperandCount(u8),
    Feature(&'static str),
}

impl Gate {
    pub fn admits(self, view: &View<'_>, root: Inst) -> bool {
        match self {
            Self::OperandCount(count) => view.operands(root).len() == usize::from(count),
            Self::Feature(name) => view.target().has_feature(name),
        }
    }
}

impl Rule {
    /// A rule whose `matcher` is tried on each instruction with one of the `roots` as its opcode.
    pub fn new(
        name: &'static str,
        roots: &'static [Opcode],
        matcher: impl Fn(&View<'_>, Inst) -> Option<Rewrite> + Send + Sync + 'static,
    ) -> Self {
        Self { name, is_inert: false, needs: None, alternatives: SmallVec::new(), gate: None }
            .or(roots, matcher)
    }

    /// A rule that LLVM tries on `roots`, but that can never match.
    pub fn inert(name: &'static str, roots: &'static [Opcode]) -> Self {
        Self { is_inert: true, needs: Some(&[]), ..Self::new(name, roots, |_, _| None) }
    }

    /// Promises that it matches only where all the needs of one of `ways` are met, which lets
    /// [`Screening::Needs`](crate::Screening::Needs) skip it, and any run that counts nothing.
    /// Without a promise it is always tried.
    ///
    /// The root is the only instruction whose opcode, types, physical registers or branch targets
    /// such a rule may change, apart from those that have had their visit. Any other could have been
    /// kept off the worklist, and would come back out of its turn. The rule must also report each
    /// edit of an opcode or an operand.
    #[must_use]
    pub fn needs(self, ways: &'static [&'static [Need]]) -> Self {
        Self { needs: Some(ways), ..self }
    }

    /// Whether it has said what it [needs](Self::needs).
    pub fn has_needs(&self) -> bool {
        self.needs.is_some()
    }

    /// Whether it was made by [`Self::inert`].
    pub fn is_inert(&self) -> bool {
        self.is_inert
    }

    /// Adds a pattern that is tried after the others. As in LLVM, it counts as an attempt of its own.
    #[must_use]
    pub fn or(
        mut self,
        roots: &'static [Opcode],
        matcher: impl Fn(&View<'_>, Inst) -> Option<Rewrite> + Send + Sync + 'static,
    ) -> Self {
        self.alternatives.push((roots, Arc::new(matcher)));
        self
    }

    /// Tries it only on roots with `count` operands, results included. As in LLVM, other roots cost
    /// no attempt.
    #[must_use]
    pub fn with_operand_count(self, count: u8) -> Self {
        Self { gate: Some(Gate::OperandCount(count)), ..self }
    }

    /// Instead, tries it only where the subtarget has the feature that `-mattr` calls `name`.
    #[must_use]
    pub fn with_feature(self, name: &'static str) -> Self {
        Self { gate: Some(Gate::Feature(name)), ..self }
    }

    /// The name that flags, counters and tests know it by.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The opcodes on which it is tried, once for each pattern.
    pub fn roots(&self) -> impl Iterator<Item = Opcode> {
        self.alternatives.iter().flat_map(|(roots, _)| roots.iter().copied())
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Makes a [`Rule`] that is named after its function: `rule!(mul_to_shl: Mul)`, or with several
/// roots, `rule!(idempotent_prop: Freeze | Fabs)`.
#[macro_export]
macro_rules! rule {
    ($matcher:ident: $($root:ident)|+) => {
        $crate::Rule::new(stringify!($matcher), &[$($crate::prelude::Opcode::$root),+], $matcher)
    };
}

/// What a rule will do, now that it has matched.
///
/// It holds no borrow of the function, so all that it was told came through the [`View`]:
///
/// ```compile_fail
/// # use gisel_combiner::prelude::*;
/// fn keeps_the_view(view: &View, root: Inst) -> Option<Rewrite> {
///     rewrite(move |r| r.erase(view.def(view.src(root, 0)).unwrap()))
/// }
/// ```
pub struct Rewrite(Box<dyn Edit>);

trait Edit {
    fn apply(self: Box<Self>, rewriter: &mut Rewriter<'_>) -> bool;
    fn is_combine(&self) -> bool;
}

/// The flag is in the type, so that a matcher's result still fits in two registers.
struct Closure<F, const IS_COMBINE: bool>(F);

impl<F: FnOnce(&mut Rewriter<'_>), const IS_COMBINE: bool> Edit for Closure<F, IS_COMBINE> {
    fn apply(self: Box<Self>, rewriter: &mut Rewriter<'_>) -> bool {
        self.0(rewriter);
        IS_COMBINE
    }

    fn is_combine(&self) -> bool {
        IS_COMBINE
    }
}

impl Rewrite {
    /// Edits the function, and yet counts as no match, so that the next rule is tried.
    ///
    /// Some of LLVM's matchers build an instruction before they know that they will succeed.
    pub fn abandoned(edit: impl FnOnce(&mut Rewriter<'_>) + 'static) -> Option<Self> {
        Some(Self(Box::new(Closure::<_, false>(edit))))
    }

    /// Whether it will count as a combine.
    pub(crate) fn is_combine(&self) -> bool {
        self.0.is_combine()
    }

    /// Returns whether it counts as a combine.
    #[inline]
    pub(crate) fn apply(self, rewriter: &mut Rewriter<'_>) -> bool {
        self.0.apply(rewriter)
    }
}

/// Matches, and runs `edit`. New instructions go before the root, which stays.
#[inline]
pub fn rewrite(edit: impl FnOnce(&mut Rewriter<'_>) + 'static) -> Option<Rewrite> {
    Some(Rewrite(Box::new(Closure::<_, true>(edit))))
}

/// Matches, runs `build` to define the root's results anew, and then erases the root.
#[inline]
pub fn replace_root<Ignored>(
    build: impl FnOnce(&mut Rewriter<'_>) -> Ignored + 'static,
) -> Option<Rewrite> {
    rewrite(|rewriter| {
        build(rewriter);
        rewriter.erase(rewriter.root());
    })
}

/// Matches, makes the users of the root's result read `reg`, and erases the root.
#[inline]
pub fn replace_with(reg: Reg) -> Option<Rewrite> {
    replace_root(move |rewriter| rewriter.replace_reg(rewriter.dst(rewriter.root()), reg))
}

/// Matches, and erases the root.
pub fn erase_root() -> Option<Rewrite> {
    replace_root(|_| ())
}

/// A condition of a rule: `require(view.has_one_use(x))?;`
#[inline]
#[must_use]
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
