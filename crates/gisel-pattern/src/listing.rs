//! Splits the match table that `llvm-tblgen` writes into one listing for each attempt.
//!
//! By then TableGen has expanded classes and fragments, inferred types and sorted the rules.

use std::collections::HashMap;

/// One attempt, as the text of its steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    /// The name of its rule.
    pub rule: String,
    /// The file and line of that rule, once whoever knows them has put them here.
    pub origin: Option<(String, usize)>,
    /// The opcode on which it is tried, such as `G_ADD`.
    pub root: String,
    /// The tests that come before the attempt is counted, since its neighbours have them too.
    pub shared: Vec<Line>,
    /// Its other tests, and its actions.
    pub own: Vec<Line>,
    /// Whether TableGen had put a test among the shared ones that reads an instruction which is only
    /// matched later. LLVM would read a stale one, so the test has been put back.
    pub is_mended: bool,
    /// The operands that TableGen's comments name, in their order, each with its instruction.
    pub names: Vec<(usize, String)>,
}

/// One step of the table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Such as `GIM_CheckOpcode`.
    pub step: String,
    /// As C++, such as `GIMT_Encode2(TargetOpcode::G_SUB)`.
    pub arguments: Vec<String>,
    /// What TableGen says of it: for a copy, the operand's name.
    pub comment: String,
    /// The rule's own C++, if this calls any.
    pub code: Option<String>,
}

impl Line {
    fn new(step: &str, arguments: &[&str]) -> Self {
        let arguments = arguments.iter().map(|it| it.to_string()).collect();
        Self { step: step.into(), arguments, comment: String::new(), code: None }
    }

    fn reads_a_nested_instruction(&self) -> bool {
        let mut named = self.code.iter().flat_map(|code| code.split("State.MIs[").skip(1));
        named.any(|rest| !rest.starts_with('0'))
            || (self.step.starts_with("GIM_CheckIsSameOperand") && self.value(2) != Some("0"))
    }

    /// Argument `index`, without the macro that spreads it over bytes.
    pub fn value(&self, index: usize) -> Option<&str> {
        let argument = self.arguments.get(index)?;
        Some(argument.split_once('(').map_or(argument, |(_, rest)| rest.trim_end_matches(')')))
    }
}

/// All that `-gen-global-isel-combiner` says of one combiner.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The names of its rules, by id.
    pub rules: Vec<String>,
    /// Those of one opcode are in the order in which they are tried.
    pub listings: Vec<Listing>,
}

impl Table {
    /// Reads the `generated` file, unless it is not laid out as LLVM 22 does.
    pub fn read(generated: &str) -> Option<Self> {
        let mut table = Self { rules: rule_names(generated), listings: Vec::new() };
        let (code, steps) = generated.split_once("MatchTable0[] = {")?;
        let code = code_by_name(code);
        // The steps of each open group, and the test that each case of a switch stands for.
        let (mut open, mut cases) = (Vec::<Vec<Line>>::new(), HashMap::new());
        let (mut switch, mut names) = (None::<Line>, Vec::new());
        for text in steps.lines().skip(1).take_while(|line| !line.contains("};")) {
            let (offset, text) = text.trim().strip_prefix("/*")?.split_once("*/")?;
            open.extend(cases.remove(offset.trim()).map(|test| vec![test]));
            let (text, comment) = text.split_once(" // ").unwrap_or((text, ""));
            if let Some((inst, name)) =
                comment.strip_prefix("MIs[").and_then(|it| it.split_once("] "))
            {
                names.push((inst.parse().ok()?, name.to_owned()));
            }
            let bare = without_comments(text);
            let words = Vec::from_iter(bare.split(',').map(str::trim).filter(|it| !it.is_empty()));
            let Some((&step, arguments)) = words.split_first() else { continue };
            let mut line = Line { comment: comment.trim().into(), ..Line::new(step, arguments) };
            line.code = (0..arguments.len()).find_map(|at| code.get(line.value(at)?)).cloned();
            match step {
                "GIM_Try" => open.push(Vec::new()),
                "GIM_Reject" => _ = open.pop(),
                "GIM_SwitchOpcode" => switch = Some(Line::new("GIM_CheckOpcode", &arguments[..1])),
                "GIM_SwitchType" => switch = Some(Line::new("GIM_CheckType", &arguments[..2])),
                _ if step.starts_with("GIMT_Encode") => {
                    let (value, _) = text.trim().strip_prefix("/*")?.split_once("*/")?;
                    let mut test = switch.clone()?;
                    test.arguments.push(value.into());
                    cases.insert(Line::new("", &[step]).value(0)?.to_owned(), test);
                }
                _ if step.contains("Done") => {
                    open.last_mut()?.push(line);
                    table.add(open.concat(), std::mem::take(&mut names))?;
                    open.pop();
                }
                _ => open.last_mut()?.push(line),
            }
        }
        Some(table)
    }

    fn add(&mut self, mut lines: Vec<Line>, names: Vec<(usize, String)>) -> Option<()> {
        let root = lines.remove(lines.iter().position(|it| it.step == "GIM_CheckOpcode")?);
        let counted = lines.iter().position(|it| it.step == "GIM_CheckSimplePredicate")?;
        let mut own = lines.split_off(counted + 1);
        let id = lines.pop()?.value(0)?.replace(|c: char| !c.is_ascii_digit(), "");
        let rule = self.rules.get(id.parse::<usize>().ok()?)?.clone();
        let root = root.value(1)?.rsplit(':').next()?.to_owned();
        let (early, shared): (Vec<_>, _) =
            lines.into_iter().partition(Line::reads_a_nested_instruction);
        let (is_mended, last) = (
            !early.is_empty(),
            own.iter().position(|it| it.code.is_some() || it.step.starts_with("GIR_"))?,
        );
        own.splice(last..last, early);
        self.listings.push(Listing { rule, origin: None, root, shared, own, is_mended, names });
        Some(())
    }
}

/// From the lines `return ID;  // "NAME"`.
fn rule_names(generated: &str) -> Vec<String> {
    let named = |line: &str| {
        let (id, name) = line.trim().strip_prefix("return ")?.split_once(";\t // \"")?;
        Some((id.parse::<usize>().ok()?, name.trim_end_matches('"').to_owned()))
    };
    let mut names = Vec::from_iter(generated.lines().filter_map(named));
    names.sort();
    names.into_iter().map(|(_, name)| name).collect()
}

/// The body of each `case GICXX…: { … }`.
fn code_by_name(generated: &str) -> HashMap<String, String> {
    let case = |text: &str| {
        let (name, body) = text.split_once(':')?;
        let body = body.split("\n  }\n  llvm_unreachable(\"Unknown").next()?;
        let body = body.trim().strip_prefix('{')?.strip_suffix('}')?;
        let body = body.split("\n    llvm_unreachable(\"GICombiner").next()?;
        Some((format!("GICXX{name}"), body.trim().to_owned()))
    };
    generated.split("\n  case GICXX").skip(1).filter_map(case).collect()
}

fn without_comments(text: &str) -> String {
    text.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, rest)| rest)).collect()
}
