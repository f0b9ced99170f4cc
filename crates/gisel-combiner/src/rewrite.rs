//! What a rule's function returns.

use gisel_mir::Reg;

use crate::Rewriter;

/// What a rule will do, now that it has matched.
///
/// It holds no borrow of the function, so all that it was told came through the
/// [`View`](crate::View):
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
