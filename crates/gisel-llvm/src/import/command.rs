//! A build's command, less what belongs to another machine or compiler.
//!
//! Clang's driver says what the words mean, and names those that it cannot take. Only what it would
//! accept and then get wrong is listed here.

use std::path::Path;

use anyhow::{Result, bail};

use super::Unfit;
use super::inputs::is_source;

/// The starts of options that are for another machine or compiler.
const FOREIGN: &[&str] =
    &["-m16", "-m32", "-m64", "-mx32", "-fplugin", "-fpass-plugin", "-Wa,", "-Xassembler"];

/// The starts of options that are right only in a build for AArch64.
const OF_THE_TARGET: &[&str] =
    &["--target=", "-target", "-arch", "--sysroot", "-isysroot", "--gcc-toolchain"];

/// Options of those lists, or that hand a word on, whose value is the next word.
const PAIRS: &[&str] = &[
    "-target",
    "-arch",
    "--sysroot",
    "-isysroot",
    "-Xassembler",
    "-Xclang",
    "-Xlinker",
    "-mllvm",
    "-I",
    "-isystem",
    "-MJ",
];

const MSVC_COMPILERS: &[&str] = &["cl", "clang-cl", "icl", "icx-cl"];

/// What Clang's driver is given.
#[derive(Clone, Debug, Default)]
pub(super) struct Arguments {
    /// Each is a word, or an option with its value.
    kept: Vec<Vec<String>>,
    /// What was dropped because it is for another machine or compiler.
    pub dropped: Vec<String>,
}

pub(super) fn is_aarch64(name: &str) -> bool {
    name.starts_with("aarch64") || name.starts_with("arm64")
}

impl Arguments {
    /// Reads the words of a command, which may start with launchers such as `ccache`.
    pub fn of_command(words: &[String]) -> Result<Self> {
        let leading =
            words.iter().take_while(|word| !word.starts_with('-') && !is_source(word.as_ref()));
        let names: Vec<_> = leading.map(|word| program_name(word)).collect();
        let position = names.iter().rposition(|name| is_compiler(name)).unwrap_or(0);
        let compiler = names.get(position).map_or("", String::as_str);
        if is_msvc(compiler) || words.iter().any(|word| word == "--driver-mode=cl") {
            bail!(Unfit(format!(
                "`{compiler}` takes MSVC's flags, and import reads only GCC's and Clang's"
            )));
        }
        let options = options(words.get(position + 1..).unwrap_or_default());
        let mut targets = options.iter().filter_map(|option| match option {
            [name, value] if name == "-target" => Some(&value[..]),
            _ => option[0].strip_prefix("--target="),
        });
        let target = targets.next_back().unwrap_or(compiler);

        let mut arguments = Self::default();
        if compiler.contains("++") {
            arguments.push("--driver-mode=g++");
        }
        if compiler.starts_with("aarch64_be-") {
            arguments.push("-mbig-endian");
        }
        for option in options {
            let starts = |list: &[&str]| list.iter().any(|start| option[0].starts_with(start));
            let has_host_headers =
                option.iter().any(|word| word.contains("/usr/include/x86_64-linux-gnu"));
            if starts(FOREIGN) || has_host_headers || (starts(OF_THE_TARGET) && !is_aarch64(target))
            {
                arguments.dropped.push(option.join(" "));
            // The driver deletes the file of `-MJ`, even when it runs nothing.
            } else if option[0] != "--" && !starts(&["-MJ"]) {
                arguments.kept.push(option.to_vec());
            }
        }
        Ok(arguments)
    }

    /// Adds a word at the end.
    pub fn push(&mut self, word: &str) {
        self.kept.push(vec![word.into()]);
    }

    pub fn words(&self) -> impl Iterator<Item = &String> {
        self.kept.iter().flatten()
    }

    /// Drops what Clang's `messages` object to, and says whether there was any such thing.
    pub fn drop_refused(&mut self, messages: &str) -> bool {
        let before = self.kept.clone();
        for message in messages.lines().filter_map(about_the_command) {
            let quoted: Vec<_> = message.split('\'').skip(1).step_by(2).collect();
            let Some(&first) = quoted.first() else { continue };
            if message.starts_with("no such file or directory") {
                // Another input, or the value of an option that Clang does not know. But `/O2` is
                // a flag of some compiler whose name we do not know.
                if Path::new(first).parent() != Some(Path::new("/")) {
                    self.kept.retain(|option| *option != [first]);
                }
            } else if let Some(sanitizer) = first.strip_prefix("-fsanitize=") {
                // It may be one of a list.
                let off = format!("-fno-sanitize={sanitizer}");
                if self.words().all(|word| *word != off) {
                    self.push(&off);
                    self.dropped.push(first.into());
                }
            } else {
                let is_refused = |option: &mut Vec<String>| {
                    option.iter().any(|word| objects_to(message, &quoted, word))
                };
                self.dropped.extend(self.kept.extract_if(.., is_refused).map(|it| it.join(" ")));
            }
        }
        self.kept != before
    }
}

/// The text of an error that has no place in a source.
fn about_the_command(line: &str) -> Option<&str> {
    let (start, message) = line.split_once("error: ")?;
    (start.matches(':').count() <= 1).then_some(message)
}

fn objects_to(message: &str, quoted: &[&str], word: &str) -> bool {
    let first = quoted[0];
    let names = word == first || (first.ends_with('=') && word.starts_with(first));
    if message.starts_with("unknown argument") || message.starts_with("unsupported option") {
        return names;
    } else if message.starts_with("unsupported argument") {
        return quoted.get(1).is_some_and(|option| word == format!("{option}{first}"));
    }
    // Without `-mabi=ilp32`, the code would be another program's.
    let machine_value = word.strip_prefix("-m").and_then(|it| Some(it.split_once('=')?.1));
    let feature = word.strip_prefix("-f").and_then(|it| it.split('=').next());
    (names && (word.starts_with("-m") || word.starts_with("-f")))
        || (machine_value == Some(first) && first != "ilp32")
        || feature.is_some_and(|it| first.split_once('=').is_some_and(|(name, _)| name == it))
}

fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    if word.contains('=') { String::new() } else { name.trim_end_matches(".exe").into() }
}

fn is_compiler(name: &str) -> bool {
    let is_object = [".o", ".a", ".so", ".obj"].iter().any(|end| name.ends_with(end));
    is_msvc(name) || (!is_object && ["cc", "++", "clang"].iter().any(|part| name.contains(part)))
}

fn is_msvc(name: &str) -> bool {
    MSVC_COMPILERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-'))
}

fn options(mut words: &[String]) -> Vec<&[String]> {
    let mut options = Vec::new();
    while let Some(word) = words.first() {
        let length = if PAIRS.contains(&&word[..]) { words.len().min(2) } else { 1 };
        let option;
        (option, words) = words.split_at(length);
        options.push(option);
    }
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(command: &str) -> Result<Arguments> {
        Arguments::of_command(&shlex::split(command).unwrap())
    }

    fn shown(arguments: &Arguments) -> [String; 2] {
        [Vec::from_iter(arguments.words().cloned()).join(" "), arguments.dropped.join(",")]
    }

    #[test]
    fn launchers_and_the_flags_of_another_machine_go() {
        for (command, kept, dropped) in [
            ("env CCACHE_DIR=/c++ /usr/bin/ccache distcc gcc -std=c99 a.c", "-std=c99 a.c", ""),
            ("sccache /usr/bin/g++-12 acc.o -- a.c", "--driver-mode=g++ acc.o a.c", ""),
            ("cc -MJ a.json -Xlinker -m32", "-Xlinker -m32", ""),
            ("cc -arch arm64 -isysroot /sdk", "", "-arch arm64,-isysroot /sdk"),
            ("cc -target arm64-apple-ios -isysroot /s", "-target arm64-apple-ios -isysroot /s", ""),
            ("aarch64-linux-gnu-gcc --sysroot=/r", "--sysroot=/r", ""),
            ("cc -target x86_64 --sysroot=/r -m32 -g", "-g", "-target x86_64,--sysroot=/r,-m32"),
        ] {
            assert_eq!(shown(&arguments(command).unwrap()), [kept, dropped]);
        }
    }

    #[test]
    fn msvc_is_refused_by_name() {
        for command in ["clang-cl-22 /O2 a.c", "ccache 'C:\\VC\\CL.EXE' a.c", "cc --driver-mode=cl"]
        {
            assert!(arguments(command).unwrap_err().to_string().contains("MSVC"), "{command}");
        }
    }

    #[test]
    fn only_what_clang_objects_to_is_dropped() {
        for (flag, message, is_dropped) in [
            ("-fipa-pta", "clang: error: unknown argument '-fipa-pta'; did you mean '-f'?", true),
            ("-Xclang -odd", "error: unknown argument: '-odd'", true),
            ("-march=native", "error: unsupported argument 'native' to option '-march='", true),
            ("-mabi=lp64", "error: unknown target ABI 'lp64'", true),
            ("-fcf-protection", "error: option 'cf-protection=return' cannot be specified", true),
            ("lib.a", "clang: error: no such file or directory: 'lib.a'", true),
            ("/O2", "clang: error: no such file or directory: '/O2'", false),
            ("-mabi=ilp32", "error: unknown target ABI 'ilp32'", false),
            ("-std=c++17", "error: invalid argument '-std=c++17' not allowed with 'C'", false),
            ("-mcpu=x", "a.c:1:2: error: unknown type name 'x'", false),
        ] {
            let mut arguments = arguments(&format!("cc -g {flag}")).unwrap();
            assert_eq!(arguments.drop_refused(message), is_dropped, "{flag}");
            assert_eq!(shown(&arguments)[0] == "-g", is_dropped, "{flag}");
        }
    }
}
