//! Lets `llc` go on with a compile from MIR, for input that has no bitcode.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::cache::{Cache, convert, hash};
use crate::{Code, Pass, Scratch, Tool, functions};

/// MIR forgets where variadic arguments were saved, and the labels of landing pads.
const UNRESUMABLE: [&str; 2] = ["G_VASTART", "landing-pad"];

/// Hands the functions that MIR cannot describe to SelectionDAG, which compiles them from the IR,
/// and likewise those whose name is `unwanted`. Also returns the names of the first kind.
pub fn resumable(mir: &str, unwanted: impl Fn(&str) -> bool) -> (String, Vec<String>) {
    let (mut result, mut done, mut trapped) = (String::with_capacity(mir.len()), 0, Vec::new());
    for function in functions(mir) {
        let is_trapped = UNRESUMABLE.iter().any(|mark| function.body.contains(mark));
        if !is_trapped && !unwanted(function.name) {
            continue;
        }
        let lines = mir[function.document.clone()].split_inclusive('\n');
        let (marks, rest): (Vec<_>, Vec<_>) =
            lines.partition(|line| line.starts_with("failedISel:"));
        if is_trapped && !marks.iter().any(|mark| mark.contains("true")) {
            trapped.push(function.name.to_owned());
        }
        result += &mir[done..function.document.start];
        result += &rest.concat().replacen("\nbody:", "\nfailedISel: true\nbody:", 1);
        done = function.document.end;
    }
    (result + &mir[done..], trapped)
}

/// `llc`, starting after a combiner. Its answers are kept under the content of the input, so equal
/// MIR is finished once.
#[derive(Clone, Copy, Debug)]
pub struct Resume<'a> {
    /// Where the answers are kept.
    pub cache: &'a Cache,
    /// The level, the pipeline and the target.
    pub flags: &'a [String],
    /// The last pass that has run.
    pub after: Pass,
}

impl Resume<'_> {
    /// What `next` is given.
    pub fn until(self, next: Pass, mir: &str) -> Result<String> {
        let end = format!("-stop-before={}", next.llc_name());
        self.answer("resumed", &end, mir, |output| Ok(fs::read_to_string(output)?))
    }

    /// The code of the object.
    pub fn code(self, mir: &str) -> Result<Code> {
        let measure = |object: &Path| Ok(serde_json::to_string(&Code::of(object)?)?);
        Ok(serde_json::from_str(&self.answer("code", "-filetype=obj", mir, measure)?)?)
    }

    fn answer(
        self,
        topic: &str,
        end: &str,
        mir: &str,
        read: impl FnOnce(&Path) -> Result<String>,
    ) -> Result<String> {
        let flags =
            [self.flags, &[format!("-start-after={}", self.after.llc_name()), end.into()]].concat();
        self.cache.remember(topic, &format!("Llc {}\n{}", flags.join(" "), hash(mir)), || {
            let scratch = Scratch::new()?;
            let [input, output] = ["input", "output"].map(|name| scratch.path().join(name));
            fs::write(&input, mir)?;
            // Through standard input, since the output would hold the name of a file.
            let mut llc = Tool::Llc.command()?;
            convert(
                llc.args(&flags).arg("-x=mir").stdin(fs::File::open(input)?),
                Path::new("-"),
                &output,
            )?;
            read(&output)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn function(name: &str, failed: &str, opcode: &str) -> String {
        format!("---\nname: {name}\nfailedISel: {failed}\nbody: |\n  {opcode}\n...\n")
    }

    #[test]
    fn only_trapped_and_unwanted_functions_fall_back() {
        let file = |failed| {
            function("plain", "false", "G_ADD")
                + &function("variadic", failed, "G_VASTART")
                + &function("catches", failed, "bb.1 (landing-pad):")
                + &function("fell_back", "true", "G_VASTART")
                + &function("loops", failed, "G_AND")
        };
        assert_eq!(
            resumable(&file("false"), |name| name == "loops"),
            (file("true"), vec!["variadic".into(), "catches".into()])
        );
    }
}
