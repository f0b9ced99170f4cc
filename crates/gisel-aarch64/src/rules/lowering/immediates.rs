//! Which constants fit in an instruction.

/// Whether `add` or `cmp` can hold it: 12 bits, which may be shifted by 12.
pub(super) fn is_arithmetic(value: u64) -> bool {
    value & !0xfff == 0 || value & !0xff_f000 == 0
}

/// Whether one `movz`, `movn` or `orr` makes its low 32 bits. LLVM looks no further, whatever the type.
pub(super) fn takes_one_move(value: u64) -> bool {
    let word = value as u32;
    [word as u16, (word >> 16) as u16].iter().any(|half| matches!(*half, 0 | u16::MAX))
        || is_logical(word)
}

/// Whether it repeats an element of 2 to 32 bits that is one run of ones, rotated.
fn is_logical(word: u32) -> bool {
    let period = [2, 4, 8, 16].into_iter().find(|bits| word.rotate_left(*bits) == word);
    let edges = (word ^ word.rotate_left(1)).count_ones();
    edges == 2 * 32 / period.unwrap_or(32)
}
