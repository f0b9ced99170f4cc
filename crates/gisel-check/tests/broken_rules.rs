//! Each rule of `broken_rules.txt` is applied as it should be, and with a deliberate slip.

use gisel_check::{Checker, Prover, Verdict};
use gisel_ir::{Context, Module};
use gisel_mir::{ApInt, Flags, Function, Inst, Opcode, Operand, ParseOptions, Predicate, Reg, Ty};

const FRAME: &str = "
name: f
body: |
  bb.0:
    %x:_(s32) = COPY $w0
    %y:_(s32) = COPY $w1
    %z:_(s32) = COPY $w2
    RET_ReallyLR implicit %x
";

const PREDICATES: [Predicate; 9] = {
    use Predicate::*;
    [Eq, Ne, Ult, Ule, Ugt, Slt, Sgt, FOeq, FOrd]
};

/// Builds an expression before `exit`.
fn build(
    function: &mut Function,
    exit: Inst,
    words: &mut std::str::SplitWhitespace<'_>,
) -> Option<Reg> {
    let word = words.next().filter(|word| *word != ")")?;
    if let Some(index) = "xyz".find(word) {
        return function.operands(function.insts().nth(index)?)[0].reg();
    }
    let (word, bits) =
        word.split_once(':').map_or((word, 32), |(word, bits)| (word, bits.parse().unwrap()));
    let result = function.create_reg(Ty::scalar(bits));
    let (mut opcode, mut flags, mut operands) = (Opcode::Constant, Flags::empty(), Vec::new());
    if let Some(head) = word.strip_prefix('(') {
        let mut parts = head.split('.');
        opcode = Opcode::from_name(&format!("G_{}", parts.next()?)).unwrap();
        for part in parts {
            match PREDICATES.iter().find(|predicate| predicate.keyword() == part) {
                Some(predicate) => operands.push((*predicate).into()),
                None => flags |= Flags::from_name(&part.to_uppercase()).unwrap(),
            }
        }
        operands.extend(std::iter::from_fn(|| build(function, exit, words)).map(Operand::from));
    } else {
        operands.push(Operand::Int(function.intern_int(ApInt::parse(bits, word).unwrap())));
    }
    let inst = function.insert(function.point_before(exit), opcode, &[result], &operands);
    function.set_flags(inst, flags);
    Some(result)
}

fn verdict(prover: &Prover, pattern: &str, result: &str) -> Verdict {
    let mut function = Function::parse(FRAME, &ParseOptions::default()).unwrap();
    let module = Module::parse("", &mut Context::new()).unwrap();
    let exit = function.insts().nth(3).unwrap();
    let built = |function: &mut Function, text: &str| {
        let reg = build(function, exit, &mut text.replace(')', " )").split_whitespace()).unwrap();
        function.set_reg(exit, 0, reg);
        function.def(reg)
    };
    let root = built(&mut function, pattern);
    let mut checker = Checker::new(prover, &function, &module, true);
    function.log_changes(true);
    built(&mut function, result);
    let mut facts = Vec::new();
    function.take_changes(&mut facts);
    checker.check(&function, &facts, root)
}

/// Checks all rules, and returns how many of the sound ones were proved.
fn check_all(prover: &Prover) -> usize {
    let (mut proved, mut wrong) = (0, Vec::new());
    for line in include_str!("broken_rules.txt").lines().filter(|line| line.starts_with('(')) {
        let (pattern, results) = line.split_once(" => ").unwrap();
        let (sound, broken) = results.split_once(" | ").unwrap();
        match [sound, broken].map(|result| verdict(prover, pattern, result)) {
            [Verdict::Proved, Verdict::Unsound(_)] => proved += 1,
            [Verdict::Tested, Verdict::Unsound(_)] => {}
            verdicts => wrong.push(format!("{line}\n{verdicts:?}")),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    proved
}

#[test]
fn tests_alone_tell_each_broken_rule_from_the_sound_one() {
    check_all(&Prover::without_solver());
}

#[test]
#[ignore = "needs z3"]
fn the_solver_proves_most_sound_rules_and_no_broken_one() {
    let prover = Prover::with_solver();
    assert!(prover.has_solver(), "z3 is not on the PATH");
    let proved = check_all(&prover);
    println!("{proved} proved");
    assert!(proved >= 45);
}

#[test]
#[ignore = "needs z3"]
fn the_solver_finds_the_one_input_that_tests_miss() {
    let (pattern, result) = ("(ICMP.eq:1 (MUL x 1234567) 7654321)", "0:1");
    assert!(matches!(verdict(&Prover::without_solver(), pattern, result), Verdict::Tested));
    assert!(matches!(verdict(&Prover::with_solver(), pattern, result), Verdict::Unsound(_)));
}
