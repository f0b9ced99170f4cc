//! The interpreter against `llc-22` and `qemu-aarch64`, on synthetic functions.

mod lowered;

use std::fs;
use std::path::Path;
use std::process::Command;

use gisel_check::{Choices, Ending, Inputs, Program};
use gisel_ir::{Context, Module};
use gisel_mir::{ApInt, Documents, Function, Opcode, ParseOptions};
use gisel_synth::functions::{FunctionStream, Profile};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// These three are as in `harness.c`.
const ARENA: u64 = 0x2000_0000;
const ARENA_BYTES: usize = 4096;
const REGISTER_BYTES: usize = 8 * 8 + 8 * 16;
const GLOBALS: [&str; 5] = ["counter", "table", "hidden", "imported", "optional"];

struct Case {
    name: String,
    document: String,
    registers: Vec<u8>,
    /// The registers and then the memory afterwards, where they are defined.
    expected: Vec<Option<u8>>,
}

/// Where a register lies among a case's bytes.
fn offset(name: &str) -> Option<usize> {
    let number = name[1..].parse().ok().filter(|number: &usize| *number < 8)?;
    Some(if name.starts_with(['w', 'x']) { 8 * number } else { 64 + 16 * number })
}

fn bytes(number: &ApInt) -> Vec<u8> {
    number.low_u128().to_le_bytes()[..number.bits() as usize / 8].to_vec()
}

fn global(index: usize) -> u64 {
    ARENA + 1024 + 256 * index as u64
}

/// A case, if the run is defined, calls nothing, and stays within the arena and its frame.
fn interpret(
    function: &Function,
    program: &Program,
    image: &[u8],
    seed: u64,
    stack: u64,
) -> Option<Case> {
    let mut inputs = Inputs::new(seed, &[]);
    let mut registers = vec![0; REGISTER_BYTES];
    inputs.set_memory(ARENA, image);
    GLOBALS
        .iter()
        .enumerate()
        .for_each(|(index, name)| inputs.set_address(&format!("@{name}"), global(index)));
    for inst in function.insts() {
        let [result, source] = function.operands(inst) else { continue };
        if function.opcode(inst) == Opcode::FrameIndex {
            inputs.set_address(&function.operand_text(*source), stack * (inst.index() as u64 + 1));
        } else if let Some(name) = source.reg().and_then(|reg| function.physical_name(reg))
            && result.reg().is_some_and(|reg| function.ty(reg).is_pointer())
        {
            let pointer = ARENA + 512 + 8 * offset(name)? as u64;
            registers[offset(name)?..][..8].copy_from_slice(&pointer.to_le_bytes());
            inputs.set_register(name, ApInt::new(64, pointer));
        }
    }
    let trace = program.run(function, &mut inputs, Choices::All, 2000);
    let exit = trace
        .events
        .last()
        .filter(|exit| trace.ending == Ending::Returned && exit.what.starts_with("RET"))?;
    trace.events.iter().rev().skip(1).all(|event| event.what.contains("volatile")).then_some(())?;
    for (what, value) in inputs.drawn() {
        let value = bytes(&value.to_int()?.zext(value.to_int()?.bits().min(128)));
        registers[offset(what.strip_prefix('$')?)?..][..value.len()].copy_from_slice(&value);
    }
    let mut expected: Vec<_> =
        [None; REGISTER_BYTES].into_iter().chain(image.iter().copied().map(Some)).collect();
    let names = exit.what.split('$').skip(1).filter_map(|text| text.split(',').next());
    for (name, value) in names.zip(&exit.values) {
        let start = offset(name)?;
        (start..).zip(bytes(&value.to_int()?)).for_each(|(at, byte)| expected[at] = Some(byte));
    }
    for (address, byte) in exit.stores() {
        let at = usize::try_from(address.checked_sub(ARENA)?).ok()?.checked_add(REGISTER_BYTES)?;
        *expected.get_mut(at)? = byte.to_int().map(|byte| byte.low_word() as u8);
    }
    let has_result = !exit.values.is_empty() || exit.stores().next().is_some();
    has_result.then(|| Case {
        name: function.name().into(),
        document: String::new(),
        registers,
        expected,
    })
}

fn synthetic_documents() -> impl Iterator<Item = String> {
    let mut stream = FunctionStream::new(Profile::O2, 7);
    (stream.size, stream.idiom_percent, stream.debug_percent) = (Some(25), 50, 0);
    (0..).map(move |number| {
        let text = stream.module(number..number + 1);
        text[Documents::split(&text).unwrap().functions[0].clone()].to_owned()
    })
}

fn case(document: &str, image: &[u8], seed: u64) -> Option<Case> {
    let function = Function::parse(document, &ParseOptions::default()).unwrap();
    let program = Program::new(&function, &Module::parse("", &mut Context::new()).unwrap(), true);
    let run = |stack| interpret(&function, &program, image, seed, stack);
    // The real stack lies elsewhere, so the result must not depend on where.
    let case = run(0x4000_0000).filter(|case| {
        run(0x7654_3210_0000).is_some_and(|other| other.expected == case.expected)
    })?;
    let document = document.trim_start_matches("---").trim_end().trim_end_matches("...");
    Some(Case { document: format!("---\n{document}\n...\n"), ..case })
}

fn run(directory: &Path, command: &str) -> Result<String, String> {
    let mut command_line = Command::new("timeout");
    let output =
        command_line.arg("20").args(command.split(' ')).current_dir(directory).output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(format!("{command}: {}", text(&output.stderr)))
    }
}

/// Compiles `cases` with no combiner, and drops those that GlobalISel gives up on.
fn compile(directory: &Path, cases: &mut Vec<Case>, features: &str) {
    loop {
        let globals = GLOBALS
            .map(|name| format!("  @{name} = external dso_local global [256 x i64]\n"))
            .concat();
        let functions: String = cases
            .iter()
            .map(|case| format!("  define void @{}() {{ unreachable }}\n", case.name))
            .collect();
        let documents: String = cases.iter().map(|case| &*case.document).collect();
        let text =
            format!("--- |\n{globals}  declare void @callee(...)\n{functions}...\n{documents}");
        fs::write(directory.join("cases.mir"), text).unwrap();
        let llc = format!(
            "llc-22 -mtriple=aarch64-linux-gnu -mattr={features} -O0 -global-isel -global-isel-abort=1 -start-before=legalizer -filetype=obj cases.mir"
        );
        let Err(error) = run(directory, &llc) else { return };
        let count = cases.len();
        cases.retain(|case| {
            !error.contains(&format!("'@{}'", case.name))
                && !error.contains(&format!("function: {})", case.name))
        });
        if cases.len() == count {
            // It was stopped for taking too long, on some function that it does not name.
            assert!(error.trim_end().ends_with("cases.mir:") && count > 0, "{error}");
            cases.truncate(count / 2);
        }
    }
}

/// The output of the harness, a line for each case.
fn execute(directory: &Path, cases: &[Case], image: &[u8]) -> String {
    let data = |bytes: &[u8]| {
        format!(".byte {}\n", bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(","))
    };
    let moves = |op: &str| -> String {
        let pair = |n: usize| {
            format!(
                "{op} x{n}, x{0}, [x19, {1}]\n{op} q{n}, q{0}, [x19, {2}]\n",
                n + 1,
                8 * n,
                64 + 16 * n
            )
        };
        [0, 2, 4, 6].map(pair).concat()
    };
    let table: String = cases
        .iter()
        .map(|case| format!("{}.quad {}\n", data(&case.registers), case.name))
        .collect();
    let assembly = format!(
        ".globl call, callee, cases, image\ncall: stp x19, x30, [sp, -16]!\nmov x19, x0\n{}ldr x9, [x19, {REGISTER_BYTES}]\nblr x9\n{}\
         ldp x19, x30, [sp], 16\ncallee: ret\n.data\n.p2align 4\ncases: {table}.zero {}\nimage: {}",
        moves("ldp"),
        moves("stp"),
        REGISTER_BYTES + 8,
        data(image)
    );
    fs::write(directory.join("table.s"), assembly).unwrap();
    let places: String = GLOBALS
        .iter()
        .enumerate()
        .map(|(index, name)| format!(",--defsym={name}={}", global(index)))
        .collect();
    run(directory, &format!("clang-22 --target=aarch64-linux-gnu -fuse-ld=lld -static harness.o table.s cases.o -lm -Wl{places}")).unwrap();
    run(directory, "qemu-aarch64 a.out").unwrap()
}

/// The arena at the start. Half of its words point back into it.
fn image() -> Vec<u8> {
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    let mut word =
        || if rng.random() { rng.random() } else { ARENA + 16 * rng.random_range(16..128) };
    (0..ARENA_BYTES / 8).flat_map(|_| word().to_le_bytes()).collect()
}

fn directory_with_harness() -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("harness.c"), include_str!("harness.c")).unwrap();
    run(directory.path(), "clang-22 --target=aarch64-linux-gnu -O1 -c harness.c").unwrap();
    directory
}

/// Runs `batch`, less the cases that do not compile, and shows and counts those that disagree.
fn disagreements(directory: &Path, batch: &mut Vec<Case>, image: &[u8], features: &str) -> usize {
    compile(directory, batch, features);
    let output = execute(directory, batch, image);
    assert_eq!(output.lines().count(), batch.len());
    let wrong = batch.iter().zip(output.lines()).filter_map(|(case, line)| {
        let actual = |at: usize| u8::from_str_radix(&line[2 * at..][..2], 16).unwrap();
        let mut bytes = case.expected.iter().enumerate();
        let (at, byte) = bytes.find(|(at, byte)| byte.is_some_and(|byte| byte != actual(*at)))?;
        let Case { registers, document, .. } = case;
        println!("byte {at} is {}, not {byte:?}, given {registers:?} in\n{document}", actual(at));
        Some(())
    });
    wrong.count()
}

#[test]
#[ignore = "needs llc-22, clang-22 and qemu-aarch64"]
fn the_interpreter_agrees_with_compiled_code() {
    let (directory, image) = (directory_with_harness(), image());
    let mut all = synthetic_documents().zip(0..).filter_map(|(it, seed)| case(&it, &image, seed));
    let functions = std::env::var("GISEL_LAB_FUNCTIONS").map_or(400, |it| it.parse().unwrap());
    let (mut compared, mut wrong) = (0, 0);
    while compared < functions {
        let mut batch: Vec<_> = all.by_ref().take(100).collect();
        wrong += disagreements(directory.path(), &mut batch, &image, "");
        compared += batch.len();
        println!("{wrong} of {compared} functions disagree");
    }
    assert_eq!(wrong, 0);
}

#[test]
#[ignore = "needs llc-22, clang-22 and qemu-aarch64"]
fn so_does_each_opcode_that_lowering_makes() {
    let (directory, image, bodies) = (directory_with_harness(), image(), lowered::bodies());
    let case = |(body, seed)| {
        case(&format!("name: f{seed}\nbody: |\n{body}"), &image, seed)
            .unwrap_or_else(|| panic!("{body}"))
    };
    let mut batch: Vec<_> =
        bodies.iter().cycle().zip(0..).take(4 * bodies.len()).map(case).collect();
    assert_eq!(disagreements(directory.path(), &mut batch, &image, "+fullfp16"), 0);
    assert_eq!(batch.len(), 4 * bodies.len(), "some do not compile");
}
