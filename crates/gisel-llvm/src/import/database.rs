//! Reads a `compile_commands.json`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gisel_files::{Source, stored};
use serde::Deserialize;

use super::paths::absolute;

pub(super) const FILE_NAME: &str = "compile_commands.json";

/// More than any build has, so that files which name each other are soon refused.
const MAX_RESPONSE_FILES: usize = 256;

/// How one file was compiled.
#[derive(Deserialize)]
pub(super) struct Entry {
    pub directory: PathBuf,
    pub file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The entries of the database at `path`, each with an absolute directory.
pub(super) fn read(path: &Path) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = stored::parse(&Source::read(path)?, "a compilation database")?;
    let path = absolute(path);
    for entry in &mut entries {
        entry.directory = path.with_file_name("").join(&entry.directory);
    }
    Ok(entries)
}

impl Entry {
    /// The words of its command, with those of each response file in the place of `@FILE`.
    pub fn words(&self) -> Result<Vec<String>> {
        let mut pending = match (&self.arguments, &self.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, Some(command)) => split(command, "its command")?,
            (None, None) => bail!("it has no `command` or `arguments`"),
        };
        pending.reverse();
        let (mut words, mut opened) = (Vec::new(), 0);
        while let Some(word) = pending.pop() {
            let Some(name) = word.strip_prefix('@') else {
                words.push(word);
                continue;
            };
            opened += 1;
            ensure!(
                opened <= MAX_RESPONSE_FILES,
                "the response file {name} includes itself, or is one of over {MAX_RESPONSE_FILES}"
            );
            let path = self.directory.join(name);
            // CMake writes these as it builds. They name the modules that a file imports, if any.
            if name.ends_with(".modmap") && !path.exists() {
                continue;
            }
            pending.extend(split(Source::read(&path)?.text(), name)?.into_iter().rev());
        }
        Ok(words)
    }
}

/// Splits as a shell does, except that nothing is a comment.
fn split(text: &str, what: &str) -> Result<Vec<String>> {
    let words = shlex::split(&text.replace("\r\n", "\n").replace('#', "\0"));
    let words = words.with_context(|| format!("a quote in {what} is not closed"))?;
    Ok(words.into_iter().map(|word| word.replace('\0', "#")).collect())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn words(command: &str, files: &[(&str, &str)]) -> Result<Vec<String>> {
        let directory = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(directory.path().join(name), text).unwrap());
        let path = directory.path().join(FILE_NAME);
        fs::write(
            &path,
            format!("\u{feff}[{{\"directory\": \".\", \"file\": \"a.c\"{command}}}]\r\n"),
        )
        .unwrap();
        read(&path)?[0].words()
    }

    #[test]
    fn both_forms_give_the_same_words() {
        let expected = ["cc", "-DNAME=\"a b\"", "$HOME"];
        assert_eq!(
            words(r#", "command": "cc -DNAME=\"\\\"a b\\\"\" $HOME""#, &[]).unwrap(),
            expected
        );
        assert_eq!(
            words(r#", "arguments": ["cc", "-DNAME=\"a b\"", "$HOME"]"#, &[]).unwrap(),
            expected
        );
    }

    #[test]
    fn response_files_nest_and_keep_their_place() {
        let files = [("outer", "\u{feff}-A\r\n@inner '-C c'\r\n"), ("inner", "-B")];
        assert_eq!(
            words(r#", "command": "cc @outer -D""#, &files).unwrap(),
            ["cc", "-A", "-B", "-C c", "-D"]
        );
    }

    #[test]
    fn nothing_is_a_comment() {
        let words = words(r#", "command": "cc -I #inc @flags -O2""#, &[("flags", "-I #a -g")]);
        assert_eq!(words.unwrap(), ["cc", "-I", "#inc", "-I", "#a", "-g", "-O2"]);
    }

    #[test]
    fn faults_are_named() {
        for (command, cause) in [
            ("", "no `command`"),
            (r#", "command": "cc 'a""#, "not closed"),
            (r#", "command": "cc @gone""#, "cannot read"),
            (r#", "command": "cc @loop""#, "includes itself"),
            (r#", "command": 7"#, "not a compilation database"),
        ] {
            let message = words(command, &[("loop", "@loop @loop")]).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
