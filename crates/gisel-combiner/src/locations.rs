//! The source location of an instruction that stands for two: LLVM's `getMergedLocation`.

mod nodes;

use std::borrow::Cow;

use gisel_ir::Module;
use gisel_mir::{DebugLoc, Function};
use rustc_hash::{FxHashMap, FxHashSet};

use self::nodes::{Atom, Location, Nodes, Scope};

/// What the two locations have in common. There is none if either is missing or malformed.
#[inline]
pub(crate) fn merge(
    function: &mut Function,
    module: &Module<'_>,
    first: Option<DebugLoc>,
    second: Option<DebugLoc>,
) -> Option<DebugLoc> {
    if first? == second? { first } else { merge_different(function, module, [first?, second?]) }
}

#[cold]
fn merge_different(
    function: &mut Function,
    module: &Module<'_>,
    locations: [DebugLoc; 2],
) -> Option<DebugLoc> {
    let [first, second] = locations.map(|location| match location {
        DebugLoc::Node(number) => format!("!{number}"),
        DebugLoc::Inline(symbol) => function.text(symbol).to_owned(),
    });
    let nodes = Nodes(module);
    let stacks = [stack(nodes, &first)?, stack(nodes, &second)?];
    let merged = merge_stacks(nodes, &stacks, function)?;
    Some(match nodes::number(&merged) {
        Some(number) => DebugLoc::Node(number),
        None => DebugLoc::Inline(function.intern(&merged)),
    })
}

/// A location within one function of the source, which may have been inlined.
struct Frame<'a> {
    /// How the location is referred to.
    reference: &'a str,
    location: Location<'a>,
    /// The scopes around it, from the innermost to the subprogram.
    scopes: Vec<Scope<'a>>,
}

impl Frame<'_> {
    fn subprogram(&self) -> Option<&str> {
        self.scopes.last().map(|scope| scope.reference)
    }

    /// Tells one inlined copy of a function from all others.
    fn instance(&self) -> (Option<&str>, Option<&str>) {
        (self.subprogram(), self.location.inlined_at)
    }

    fn file(&self) -> Option<&str> {
        self.scopes[0].file
    }

    /// Each scope with the line and column where it starts. One that only changes the file has
    /// those of what it encloses.
    fn placed_scopes(&self) -> impl Iterator<Item = (&Scope<'_>, (u32, u32))> {
        self.scopes.iter().scan((self.location.line, self.location.column), |place, scope| {
            *place = scope.start.unwrap_or(*place);
            Some((scope, *place))
        })
    }
}

/// A location, and then each call that it was inlined at.
fn stack<'a>(nodes: Nodes<'a>, innermost: &'a str) -> Option<Vec<Frame<'a>>> {
    let mut frames = Vec::new();
    let mut seen = FxHashSet::default();
    let mut next = Some(innermost);
    while let Some(reference) = next.filter(|reference| seen.insert(*reference)) {
        let location = nodes.location(reference)?;
        next = location.inlined_at;
        frames.push(Frame { reference, scopes: nodes.scopes(location.scope)?, location });
    }
    next.is_none().then_some(frames)
}

/// Starts at the innermost function instance that both stacks share, and merges inwards for as long
/// as they call the same functions.
fn merge_stacks(
    nodes: Nodes<'_>,
    [first, second]: &[Vec<Frame<'_>>; 2],
    function: &mut Function,
) -> Option<String> {
    let depths: FxHashMap<_, _> = first.iter().map(Frame::instance).zip(0..).collect();
    let shared = |(j, frame): (usize, &Frame<'_>)| Some((*depths.get(&frame.instance())?, j));
    let Some((i, j)) = second.iter().enumerate().find_map(shared) else {
        return Some(nodes.reference(&Location::new(first[0].location.scope, (0, 0), None)));
    };
    let calls = [first, second].map(|stack| stack[0].location.inlined_at);
    let mut merged = first[i].location.inlined_at.map(Cow::from);
    let pairs = first[..=i].iter().rev().zip(second[..=j].iter().rev());
    for (a, b) in pairs.take_while(|(a, b)| a.subprogram() == b.subprogram()) {
        let call = merged.as_deref();
        // An atom's number means something only within one instance of a function.
        let atom = || match calls == [call; 2] {
            true => a.location.atom.foremost(b.location.atom),
            false => Atom { group: function.new_atom_group(), rank: 1 },
        };
        merged = Some(merge_frames(nodes, a, b, call, atom)?.into());
    }
    merged.map(Cow::into_owned)
}

/// Merges two frames of one subprogram into a location that is inlined at `call`.
fn merge_frames(
    nodes: Nodes<'_>,
    a: &Frame<'_>,
    b: &Frame<'_>,
    call: Option<&str>,
    atom: impl FnOnce() -> Atom,
) -> Option<String> {
    let (x, y) = (&a.location, &b.location);
    if a.reference == b.reference {
        return Some(nodes.reference(&Location { inlined_at: call, ..*x }));
    }
    // Both lists end at the subprogram.
    let outer = a.scopes.iter().rev().zip(b.scopes.iter().rev());
    let common = outer.take_while(|(s, t)| s.reference == t.reference).last()?.0;
    let is_in_one_file = |scope: &Scope<'_>| scope.file == a.file() && scope.file == b.file();

    let mut scope = Cow::from(common.reference);
    if !is_in_one_file(common) {
        let (twin, place) = scope_at_same_place(a, b)?;
        scope = nodes.moved_into(twin, common).into();
        if !is_in_one_file(twin) {
            return Some(nodes.reference(&Location::new(&scope, place, call)));
        }
    }
    let mut merged = Location::new(&scope, (0, 0), call);
    merged.is_implicit = x.is_implicit && y.is_implicit;
    if x.line == y.line {
        merged.line = x.line;
        merged.column = if x.column == y.column { x.column } else { 0 };
        if x.atom.group != 0 || y.atom.group != 0 {
            merged.atom = atom();
        }
    }
    Some(nodes.reference(&merged))
}

/// The scope of `a` that starts where one of `b`'s does, for the innermost such of `b`. Text that
/// is included twice has different scopes at the same place.
fn scope_at_same_place<'f>(
    a: &'f Frame<'_>,
    b: &'f Frame<'_>,
) -> Option<(&'f Scope<'f>, (u32, u32))> {
    let mut at_place = FxHashMap::<_, Vec<_>>::default();
    for (scope, place) in a.placed_scopes() {
        at_place.entry((scope.file, place)).or_default().push(scope);
    }
    b.placed_scopes().find_map(|(scope, place)| {
        let twins = at_place.get(&(scope.file, place))?;
        let same = twins.iter().find(|twin| twin.reference == scope.reference);
        Some((*same.unwrap_or(&twins[0]), place))
    })
}
