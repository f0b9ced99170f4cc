//! Searches through long text, many bytes at a time.

use wide::{CmpEq, i8x16};

const RUN: usize = 32;

/// The places, from `start` on, where `is_wanted` holds for a byte and the one after it. The text
/// seems to end with zeros.
#[inline]
pub(super) fn find_pairs(
    bytes: &[u8],
    start: usize,
    is_wanted: impl Fn(i8x16, i8x16) -> i8x16,
) -> impl Iterator<Item = usize> {
    let (mut next_run, mut hits) = (start, 0u32);
    std::iter::from_fn(move || {
        while hits == 0 {
            let rest = bytes.get(next_run..).filter(|rest| !rest.is_empty())?;
            hits = match rest.first_chunk() {
                Some(run) => test_run(run, &is_wanted),
                None => test_end(rest, &is_wanted),
            };
            next_run += RUN;
        }
        let place = next_run - RUN + hits.trailing_zeros() as usize;
        hits &= hits - 1;
        Some(place)
    })
}

/// In which lanes `bytes` holds `byte`.
#[inline(always)]
pub(super) fn is(bytes: i8x16, byte: u8) -> i8x16 {
    bytes.cmp_eq(i8x16::splat(byte as i8))
}

/// A bit for each place of a run.
#[inline(always)]
fn test_run(run: &[u8; RUN + 1], is_wanted: impl Fn(i8x16, i8x16) -> i8x16) -> u32 {
    let lanes = |at: usize| i8x16::new(std::array::from_fn(|lane| run[at + lane] as i8));
    let half = |at| is_wanted(lanes(at), lanes(at + 1)).move_mask() as u32;
    half(0) | half(16) << 16
}

#[cold]
#[inline(never)]
fn test_end(end: &[u8], is_wanted: impl Fn(i8x16, i8x16) -> i8x16) -> u32 {
    let mut run = [0; _];
    run[..end.len()].copy_from_slice(end);
    test_run(&run, is_wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_is_found_wherever_it_lies() {
        for length in 2..3 * RUN {
            for place in 0..length - 1 {
                let mut bytes = vec![b'a'; length];
                bytes[place + 1] = b'b';
                let found =
                    find_pairs(&bytes, 0, |first, second| is(first, b'a') & is(second, b'b'));
                assert_eq!(Vec::from_iter(found), [place]);
            }
        }
    }
}
