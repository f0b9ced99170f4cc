//! Finds the functions in MIR text without parsing them.

use std::ops::Range;

use memchr::memmem;

/// One function of a MIR file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionText<'a> {
    /// Its name, without YAML's quotes.
    pub name: &'a str,
    /// The indented lines that follow `body:`.
    pub body: &'a str,
    /// Where its YAML document lies in the file, from `---` up to the next document.
    pub document: Range<usize>,
}

/// Lists the documents of `mir` that have both a name and a body, in order.
pub fn functions(mir: &str) -> Vec<FunctionText<'_>> {
    let mut starts = vec![0];
    starts.extend(memmem::find_iter(mir.as_bytes(), "\n---").map(|newline| newline + 1));
    starts.push(mir.len());
    starts.windows(2).filter_map(|ends| function(mir, ends[0]..ends[1])).collect()
}

/// `mir` with the chosen functions emptied, and marked so that no pass runs on them.
///
/// They cannot simply go: `llc` crashes on a function that has IR but no MIR.
pub fn stub(mir: &str, is_chosen: impl Fn(&str) -> bool) -> String {
    rewrite_functions(mir, |name, document| {
        let name_line = after_key(document, "name:")?.lines().next()?;
        let rest = "failedISel: true\nbody: |\n  bb.0:\n    RET_ReallyLR\n...\n";
        is_chosen(name).then(|| format!("---\nname:{name_line}\n{rest}"))
    })
}

/// `mir` with each function's document replaced by what `rewrite` makes of its name and text.
pub fn rewrite_functions(mir: &str, rewrite: impl Fn(&str, &str) -> Option<String>) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for function in functions(mir) {
        if let Some(document) = rewrite(function.name, &mir[function.document.clone()]) {
            result.extend([&mir[done..function.document.start], &document]);
            done = function.document.end;
        }
    }
    result + &mir[done..]
}

fn function(mir: &str, document: Range<usize>) -> Option<FunctionText<'_>> {
    let text = &mir[document.clone()];
    let name = after_key(text, "name:")?.lines().next()?.trim().trim_matches(['\'', '"']);
    let (_, rest) = after_key(text, "body:")?.split_once('\n')?;
    let indented =
        rest.split_inclusive('\n').take_while(|line| line.starts_with([' ', '\t', '\r', '\n']));
    Some(FunctionText { name, body: &rest[..indented.map(str::len).sum()], document })
}

/// The text after the first `key` that starts a line.
fn after_key<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    memmem::find_iter(text.as_bytes(), key)
        .find(|&at| at == 0 || text.as_bytes()[at - 1] == b'\n')
        .map(|at| &text[at + key.len()..])
}
