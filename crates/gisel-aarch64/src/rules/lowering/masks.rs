//! The shuffle masks that one AArch64 instruction computes. A gap, `None`, fits any lane.

pub(super) type Mask = [Option<u32>];

/// Whether each lane `i` comes from `source(i)`.
fn follows(mask: &Mask, source: impl Fn(u32) -> u32) -> bool {
    (0..).zip(mask).all(|(index, lane)| lane.is_none_or(|lane| lane == source(index)))
}

fn length(mask: &Mask) -> u32 {
    mask.len() as u32
}

/// The lane that all lanes come from.
pub(super) fn splat_lane(mask: &Mask) -> Option<u32> {
    let lane = mask.iter().flatten().next().copied().unwrap_or(0);
    follows(mask, |_| lane).then_some(lane)
}

/// Whether it reverses each block of `lanes` lanes.
pub(super) fn reverses_blocks(mask: &Mask, lanes: u32) -> bool {
    follows(mask, |index| index / lanes * lanes + (lanes - 1 - index % lanes))
}

/// Where it starts, if it is a run of lanes that may wrap from the second input to the first.
pub(super) fn window_start(mask: &Mask) -> Option<u32> {
    let (skipped, first) = (0..).zip(mask).find_map(|(index, lane)| Some((index, (*lane)?)))?;
    // For an odd number of lanes, LLVM wraps at the power of two below.
    let wrapped = |lane: u32| lane % (1 << (2 * length(mask)).ilog2());
    let lane_at = |index: u32| wrapped(first + index - skipped);
    let is_run = follows(mask, |index| if index <= skipped { first } else { lane_at(index) });
    is_run.then(|| (lane_at(length(mask)) + length(mask)) % (2 * length(mask)))
}

/// By how many lanes it rotates the first input.
pub(super) fn rotation(mask: &Mask) -> Option<u32> {
    let (first, length) = (mask[0]?, length(mask));
    let lane_at = |index| if first < length { (first + index) % length } else { first + index };
    follows(mask, lane_at).then_some(first)
}

/// Which of a pair of instructions, such as `zip1` and `zip2`, computes a mask.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub is_second: bool,
    pub swaps_inputs: bool,
}

pub(super) fn zip_form(mask: &Mask) -> Option<Form> {
    alternating_form(mask, |pair, is_second| pair + u32::from(is_second) * length(mask) / 2)
}

pub(super) fn transpose_form(mask: &Mask) -> Option<Form> {
    alternating_form(mask, |pair, is_second| 2 * pair + u32::from(is_second))
}

pub(super) fn unzip_form(mask: &Mask) -> Option<Form> {
    let forms = [false, true].map(|is_second| Form { is_second, swaps_inputs: false });
    only(forms, |form| follows(mask, |index| 2 * index + u32::from(form.is_second)))
}

/// The form in which each pair of lanes has the same `source` lane of both inputs.
fn alternating_form(mask: &Mask, source: impl Fn(u32, bool) -> u32) -> Option<Form> {
    let forms = [(false, false), (false, true), (true, false), (true, true)];
    let forms = forms.map(|(is_second, swaps_inputs)| Form { is_second, swaps_inputs });
    let fits = |form: &Form| {
        let input = |index: u32| (index % 2) ^ u32::from(form.swaps_inputs);
        follows(mask, |index| input(index) * length(mask) + source(index / 2, form.is_second))
    };
    only(forms, fits).filter(|_| mask.len().is_multiple_of(2))
}

/// The lane in which it differs from a copy of the input that starts at `first`, if there is one.
pub(super) fn only_stray_lane(mask: &Mask, first: u32) -> Option<u32> {
    only(0..length(mask), |index| mask[*index as usize].is_some_and(|lane| lane != first + index))
}

fn only<T>(all: impl IntoIterator<Item = T>, fits: impl FnMut(&T) -> bool) -> Option<T> {
    let mut fitting = all.into_iter().filter(fits);
    fitting.next().filter(|_| fitting.next().is_none())
}
