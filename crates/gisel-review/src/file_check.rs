//! `CHECK` lines, as upstream's update scripts write them.

use std::collections::{HashMap, HashSet};

use regex_lite::{Captures, Regex};

/// What the script for MIR calls the results of some opcodes.
const SHORT_NAMES: [(&str, &str); 11] = [
    ("IMPLICIT_DEF", "DEF"),
    ("GLOBAL_VALUE", "GV"),
    ("CONSTANT", "C"),
    ("FCONSTANT", "C"),
    ("MERGE_VALUES", "MV"),
    ("UNMERGE_VALUES", "UV"),
    ("INTRINSIC", "INT"),
    ("INTRINSIC_W_SIDE_EFFECTS", "INT"),
    ("INSERT_VECTOR_ELT", "IVEC"),
    ("EXTRACT_VECTOR_ELT", "EVEC"),
    ("SHUFFLE_VECTOR", "SHUF"),
];

/// The lines for the function `name`, whose `body` LLVM printed. They lack the comment sign.
pub fn for_mir(name: &str, body: &str) -> Vec<String> {
    let [numbered, opcode] =
        [r"%\d+\b", r" = (?:[a-z]+ )*(?:G_)?(\w+)"].map(|it| Regex::new(it).expect("it is valid"));
    let (mut variables, mut taken) = (HashMap::<String, String>::new(), HashSet::new());
    let mut lines = Vec::from_iter(body.trim_end().lines());
    // The name of a function's only block is not checked.
    let is_label = |line: &&str| line.trim_start().starts_with("bb.");
    let indent = if lines.iter().copied().filter(is_label).count() == 1 {
        lines.retain(|it| !is_label(it));
        4
    } else {
        2
    };
    let mut checks = vec![format!("CHECK-LABEL: name: {name}")];
    for line in lines {
        let stem = opcode.captures(line).map_or("V".into(), |it| it[1].to_owned());
        let stem =
            SHORT_NAMES.iter().find(|it| it.0 == stem).map_or(stem.clone(), |it| it.1.into());
        let stem = if stem.ends_with(|c: char| c.is_ascii_digit()) { stem + "_" } else { stem };
        let variable = |register: &Captures<'_>| {
            if let Some(known) = variables.get(&register[0]) {
                return format!("[[{known}]]");
            }
            let mut names =
                std::iter::once(stem.clone()).chain((1..).map(|count| format!("{stem}{count}")));
            let name = names.find(|it| taken.insert(it.clone())).expect("there is no end of them");
            variables.insert(register[0].to_owned(), name.clone());
            format!("[[{name}:%[0-9]+]]")
        };
        let text = match line.get(indent..).filter(|it| !it.trim().is_empty()) {
            Some(text) => numbered.replace_all(text, variable).into_owned(),
            None => "{{  $}}".into(),
        };
        checks.push(format!("CHECK{}: {text}", if checks.len() > 1 { "-NEXT" } else { "" }));
    }
    checks
}

/// The same for the function `name` of an ELF module's `assembly`.
pub fn for_assembly(name: &str, assembly: &str) -> Vec<String> {
    let lines = assembly.lines().skip_while(|line| !line.starts_with(&format!("{name}:"))).skip(1);
    let lines = lines
        .take_while(|line| !line.starts_with(".Lfunc_end"))
        .skip_while(|line| line.contains(".cfi_startproc"));
    let mut checks = vec![format!("CHECK-LABEL: {name}:")];
    for line in lines {
        let indent = if line.starts_with(char::is_whitespace) { "  " } else { "" };
        let words = Vec::from_iter(line.split_whitespace()).join(" ");
        checks.push(format!(
            "CHECK{}  {indent}{words}",
            if checks.len() > 1 { "-NEXT:" } else { ":     " }
        ));
    }
    checks
}
