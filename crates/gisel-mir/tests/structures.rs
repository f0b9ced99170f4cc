//! Holds integers, dominators, layout and use lists against naive models of each.

use std::fmt::Write;

use gisel_mir::{ApInt, Block, Dominators, Function, Inst, Opcode, Operand, ParseOptions, Ty};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

fn parse(body: &str) -> Function {
    Function::parse(&format!("name: f\nbody: |\n{body}"), &ParseOptions::default()).unwrap()
}

/// Whether a path leads from the entry to `target` without passing `avoided`.
fn reaches(function: &Function, target: Block, avoided: Block) -> bool {
    let (mut seen, mut open) = (vec![avoided], function.blocks().take(1).collect::<Vec<_>>());
    while let Some(block) = open.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            open.extend(function.successors(block));
        }
    }
    seen[1..].contains(&target)
}

fn edge_value() -> impl Strategy<Value = u128> {
    let near_power =
        (0..128u32, -2..3i128).prop_map(|(bit, off)| (1u128 << bit).wrapping_add_signed(off));
    prop_oneof![any::<u128>(), near_power.clone(), near_power.prop_map(u128::wrapping_neg)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn integers_agree_with_machine_arithmetic(bits in 1..=128u32, a in edge_value(), b in edge_value(), shift in 0..140u32) {
        let unused = 128 - bits;
        let (a, b) = (a << unused >> unused, b << unused >> unused);
        let signed = |value: u128| (value << unused) as i128 >> unused;
        let int = |value: u128| ApInt::from_u128(bits, value);
        let (x, y) = (int(a), int(b));
        prop_assert_eq!(x.low_u128(), a);
        prop_assert_eq!(x.to_string(), signed(a).to_string());
        prop_assert_eq!(x.to_i64(), signed(a).try_into().ok());
        prop_assert_eq!(x.to_u64(), a.try_into().ok());
        prop_assert_eq!([&x + &y, &x - &y, &x * &y], [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b)].map(int));
        prop_assert_eq!([&x & &y, &x | &y, &x ^ &y, !&x, -&x], [a & b, a | b, a ^ b, !a, a.wrapping_neg()].map(int));
        prop_assert_eq!(
            [x.shl(shift), x.lshr(shift), x.ashr(shift)],
            [a.unbounded_shl(shift), a.unbounded_shr(shift), signed(a).unbounded_shr(shift) as u128].map(int)
        );
        prop_assert_eq!(x.udivrem(&y), (b != 0).then(|| (int(a / b), int(a % b))));
        let signed_division = || (signed(a).wrapping_div(signed(b)), signed(a).wrapping_rem(signed(b)));
        prop_assert_eq!(x.sdivrem(&y), (b != 0).then(signed_division).map(|(q, r)| (int(q as u128), int(r as u128))));
        prop_assert_eq!([x.ucmp(&y), x.scmp(&y)], [a.cmp(&b), signed(a).cmp(&signed(b))]);
        prop_assert_eq!(
            [x.count_ones(), x.leading_zeros(), x.leading_ones(), x.trailing_zeros(), x.trailing_ones()],
            [a.count_ones(), a.leading_zeros() - unused, (a << unused).leading_ones(), a.trailing_zeros().min(bits), a.trailing_ones()]
        );
        prop_assert_eq!(x.reverse_bits(), int(a.reverse_bits() >> unused));
        prop_assert_eq!([x.sext(300).trunc(128).low_u128(), x.zext(300).trunc(128).low_u128()], [signed(a) as u128, a]);
    }

    #[test]
    fn a_block_dominates_what_cannot_be_reached_without_it(edges in vec(vec(any::<Index>(), 0..4), 1..14)) {
        let mut body = String::new();
        for (block, targets) in edges.iter().enumerate() {
            let targets: Vec<_> = targets.iter().map(|target| format!("%bb.{}", target.index(edges.len()))).collect();
            writeln!(body, "  bb.{block}:\n    successors: {}", targets.join(", ")).unwrap();
        }
        let function = parse(&body);
        let dominators = Dominators::new(&function);
        for upper in function.blocks() {
            for lower in function.blocks() {
                prop_assert_eq!(dominators.block_dominates(upper, lower), !reaches(&function, lower, upper));
            }
        }
    }

    #[test]
    fn use_lists_keep_the_order_of_joining(edits in vec((0..4u8, any::<Index>(), any::<Index>(), any::<bool>()), 0..60)) {
        let mut function = parse("  bb.0:\n    FAKE_USE\n    FAKE_USE\n    FAKE_USE\n");
        let insts: Vec<_> = function.insts().collect();
        let regs = [(); 2].map(|()| function.create_reg(Ty::S32));
        // Each register's uses, as an instruction and a position.
        let mut model = [Vec::<(Inst, usize)>::new(), Vec::new()];
        for (kind, inst, position, which) in edits {
            let (inst, (own, other)) = (*inst.get(&insts), (usize::from(which), usize::from(!which)));
            let count = function.operands(inst).len();
            let place = (inst, position.index(count.max(1)));
            match kind {
                0 if count > 0 => {
                    function.remove_operand(inst, place.1);
                    model.iter_mut().for_each(|uses| uses.retain(|used| *used != place));
                    model.iter_mut().flatten().filter(|used| used.0 == inst && used.1 > place.1).for_each(|used| used.1 -= 1);
                }
                1 if count > 0 => {
                    function.set_reg(inst, place.1, regs[own]);
                    let moved: Vec<_> = model[other].extract_if(.., |used| *used == place).collect();
                    model[own].extend(moved);
                }
                2 => {
                    function.replace_reg(regs[other], regs[own]);
                    let moved = std::mem::take(&mut model[other]);
                    model[own].extend(moved);
                }
                _ => {
                    function.push_operand(inst, regs[own].into());
                    model[own].push((inst, count));
                }
            }
            for (reg, expected) in regs.iter().zip(&model) {
                prop_assert_eq!(&function.uses(*reg).map(|used| (used.inst, used.index)).collect::<Vec<_>>(), expected);
                prop_assert_eq!(function.use_count(*reg), expected.len());
            }
        }
    }
}

#[test]
fn order_survives_crowded_insertions() {
    let mut function = parse("  bb.0:\n    G_TRAP\n    G_TRAP\n");
    let mut newest = function.insts().last().unwrap();
    for step in 0..5000 {
        // Closing in from both sides uses up a gap fastest.
        let point = if step % 3 == 0 {
            function.point_after(newest)
        } else {
            function.point_before(newest)
        };
        newest = function.insert(point, Opcode::Trap, &[], &[]);
    }
    let insts: Vec<_> = function.insts().collect();
    assert_eq!(insts.len(), 5002);
    assert!(insts.windows(2).all(|pair| function.precedes(pair[0], pair[1])));
}

#[test]
fn handles_and_operands_stay_small() {
    assert_eq!([size_of::<Option<Inst>>(), size_of::<Ty>(), size_of::<Operand>()], [4, 8, 16]);
}

#[test]
fn a_jump_table_has_its_blocks_in_either_yaml_style() {
    for table in [
        "\n  entries:\n    - id: 0\n      blocks: [ '%bb.1', '%bb.0' ]",
        r#" { entries: [ { id: 0, blocks: [ "%bb.1", "%bb.0" ] } ] }"#,
    ] {
        let body = " bb.0:\n  %0:_(p0) = G_JUMP_TABLE %jump-table.0\n bb.1:\n";
        let text = format!("name: f\njumpTable:{table}\nbody: |\n{body}");
        let function = Function::parse(&text, &ParseOptions::default()).unwrap();
        let table = function.operands(function.insts().next().unwrap())[1];
        let blocks: Vec<_> = function.blocks().collect();
        assert_eq!(function.jump_table(table), [blocks[1], blocks[0]]);
    }
}
