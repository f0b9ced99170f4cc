//! Asks `z3` whether a formula can hold, in SMT-LIB over a pipe.

mod script;

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use gisel_mir::ApInt;

use crate::bits::Bits;
use crate::trial::Assignment;
use script::Script;

/// The solver's effort is limited in its own units, so that no verdict depends on the clock.
const EFFORT: u64 = 500_000;
/// A reset takes longer than most proofs, so a formula first gets a short try without one.
/// With a quantifier it gets no more effort than this, since more seldom helps.
const SHORT_EFFORT: u64 = 50_000;

/// With more bytes of memory that may overlap, as in a block move, the solver only uses its effort up.
const MAX_MEMORY_READS: usize = 24;

/// The default tactic takes longer to set up than these take to run.
const CHECK: &str = "(check-sat-using (then simplify (cond is-qfbv (then bit-blast sat) smt)))";

/// The exit status of a `z3` that has reached our limit on its memory.
const OUT_OF_MEMORY: i32 = 101;

pub(crate) enum Answer {
    Never,
    With(Assignment),
    Unknown,
}

/// A running `z3`.
pub(crate) struct Solver {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Solver {
    pub fn start() -> io::Result<Self> {
        let mut command = Command::new("z3");
        command.args(["-in", "-smt2", "-memory:2048"]);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        let mut solver = Self { child, output };
        match solver.ask(&format!("(assert false){CHECK}(reset)"))?.trim() {
            "unsat\ndone" => Ok(solver),
            reply => Err(io::Error::other(format!("it answers a first question with {reply:?}"))),
        }
    }

    /// Sends `commands`, and returns all that they print.
    fn ask(&mut self, commands: &str) -> io::Result<String> {
        let input = self.child.stdin.as_mut().expect("it is piped");
        let is_sent = writeln!(input, "{commands}(echo \"done\")").is_ok();
        let mut reply = String::new();
        while !reply.ends_with("done\n") {
            if !is_sent || self.output.read_line(&mut reply)? == 0 {
                return Err(self.end());
            }
        }
        Ok(reply)
    }

    /// Says why it has stopped answering.
    fn end(&mut self) -> io::Error {
        match self.child.wait() {
            Ok(status) if status.code() == Some(OUT_OF_MEMORY) => io::ErrorKind::OutOfMemory.into(),
            Ok(status) => io::Error::other(format!("it ended with {status}")),
            Err(error) => error,
        }
    }

    pub fn solve(&mut self, truth: &Bits) -> io::Result<Answer> {
        let mut script = Script::default();
        let problem = script.assertion(truth);
        if script.memory_reads() > MAX_MEMORY_READS {
            return Ok(Answer::Unknown);
        }
        let short = format!("(push)(set-option :rlimit {SHORT_EFFORT}){problem}{CHECK}(pop)");
        if !script.has_quantifier() && self.ask(&short)?.starts_with("unsat") {
            return Ok(Answer::Never);
        }
        // From a fresh state, the answer does not depend on what this process was asked before.
        let effort = if script.has_quantifier() { SHORT_EFFORT } else { EFFORT };
        let reply = self.ask(&format!("(reset)(set-option :rlimit {effort}){problem}{CHECK}"))?;
        let answer = match reply.lines().next() {
            Some("unsat") => Answer::Never,
            Some("sat") => Answer::With(self.model(&script)?),
            _ => Answer::Unknown,
        };
        self.ask("(reset)")?;
        Ok(answer)
    }

    fn model(&mut self, script: &Script) -> io::Result<Assignment> {
        let mut assignment = Assignment::default();
        for (id, parts) in &script.unknowns {
            let mut numbers = Vec::new();
            for (name, width) in parts {
                let reply =
                    self.ask(&format!("(eval {} :completion true)", script.closed(name)))?;
                numbers.extend(number(&reply, *width));
            }
            // An argument that rests on the old version's choice has no value.
            let value = (numbers.len() == parts.len()).then(|| numbers.pop()).flatten();
            assignment.extend(value.map(|value| ((*id, numbers), value)));
        }
        Ok(assignment)
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        // It may be gone already.
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// Reads `#x1f` or `#b101`.
fn number(reply: &str, width: u32) -> Option<ApInt> {
    let (bits, digits) = reply
        .strip_prefix("#x")
        .map(|it| (4, it))
        .or(reply.strip_prefix("#b").map(|it| (1, it)))?;
    let digits = digits.chars().map_while(|digit| digit.to_digit(16));
    Some(
        digits.fold(ApInt::zero(width), |high, digit| {
            high.shl(bits) | ApInt::new(width, digit.into())
        }),
    )
}
