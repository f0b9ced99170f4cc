//! Turns a build's command into flags with which Clang compiles the same file for AArch64.
//!
//! Only what Clang would accept and then get wrong is listed here. It names the rest itself.

use std::path::Path;

/// Options whose value may be the next word.
const TAKE_A_VALUE: &[&str] = &[
    "-D",
    "-U",
    "-I",
    "-F",
    "-L",
    "-B",
    "-x",
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-include",
    "-include-pch",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "--sysroot",
    "-target",
    "-arch",
    "-Xclang",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "-mllvm",
    "--param",
    "--serialize-diagnostics",
];

/// The starts of options that choose a phase or an output, or that need the build's own objects.
const OF_THE_BUILD: &[&str] = &[
    "-o",
    "-M",
    "-Wp,-M",
    "-flto",
    "-fwhole-program",
    "-ffat-lto",
    "-emit-llvm",
    "-fsyntax-only",
    "-gsplit-dwarf",
    "-save-temps",
    "--save-temps",
    "-ftime-trace",
    "--serialize-diagnostics",
    "-include-pch",
];

/// The starts of options that belong to another machine or compiler.
const FOREIGN: &[&str] = &[
    "-m16",
    "-m32",
    "-m64",
    "-mx32",
    "-masm=",
    "-mfpmath=",
    "-mregparm=",
    "-mcmodel=kernel",
    "-mcmodel=medium",
    "-fcf-protection",
    "-fplugin",
    "-fpass-plugin",
    "-Wa,",
    "-Xassembler",
];

/// The starts of options that are right only in a build for AArch64.
const OF_THE_TARGET: &[&str] =
    &["--target=", "-target", "-arch", "--sysroot", "-isysroot", "--gcc-toolchain"];

const EXTENSIONS: &[&str] = &["c", "i", "C", "cc", "cp", "cpp", "cxx", "c++", "ii"];

/// A command without its compiler, inputs and outputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Flags {
    pub kept: Vec<String>,
    /// What was dropped because it is for another machine or compiler.
    pub foreign: Vec<String>,
}

/// Whether the name is that of a C or C++ source.
pub(super) fn is_source(file: &Path) -> bool {
    file.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known))
}

pub(super) fn is_aarch64(name: &str) -> bool {
    name.starts_with("aarch64") || name.starts_with("arm64")
}

impl Flags {
    /// Reads the words of a command, which may start with launchers such as `ccache`.
    pub fn of_command(words: &[String]) -> Self {
        let programs =
            words.iter().take_while(|word| !word.starts_with('-') && !is_source(word.as_ref()));
        let (programs, arguments) = words.split_at(programs.count());
        let compiler = programs.last().and_then(|path| path.rsplit('/').next()).unwrap_or("");
        let options = options(arguments);
        let mut targets = options.iter().filter_map(|option| match option {
            [name, value] if name == "-target" || name == "-arch" => Some(&value[..]),
            _ => option[0].strip_prefix("--target="),
        });
        let is_cross = is_aarch64(targets.next_back().unwrap_or(compiler));

        let mut flags = Self::default();
        if compiler.contains("++") {
            flags.kept.push("--driver-mode=g++".into());
        }
        let mut is_pch_path = false;
        for option in options {
            let starts = |list: &[&str]| list.iter().any(|start| option[0].starts_with(start));
            // CMake writes `-Xclang -include-pch -Xclang FILE`, and includes the header too.
            let is_pch = option == ["-Xclang", "-include-pch"];
            let is_phase = ["-c", "-S", "-E", "--"].contains(&&option[0][..]);
            let is_input = !option[0].starts_with('-');
            if std::mem::replace(&mut is_pch_path, is_pch)
                || is_pch
                || is_phase
                || is_input
                || starts(OF_THE_BUILD)
            {
                continue;
            }
            let has_host_headers =
                option.iter().any(|word| word.contains("/usr/include/x86_64-linux-gnu"));
            if starts(FOREIGN) || has_host_headers || (starts(OF_THE_TARGET) && !is_cross) {
                flags.foreign.push(option.join(" "));
            } else {
                flags.kept.extend_from_slice(option);
            }
        }
        flags
    }

    /// Whether they compile `file` as C or C++, and not as a header or as assembly.
    pub fn compile_source(&self, file: &Path) -> bool {
        let mut languages = options(&self.kept)
            .into_iter()
            .filter_map(|option| Some(option.concat().strip_prefix("-x")?.to_owned()));
        match languages.next_back().as_deref() {
            None | Some("none") => is_source(file),
            Some(language) => language == "c" || language == "c++",
        }
    }

    /// The level at which Clang runs the back end.
    pub fn level(&self) -> u8 {
        let mut levels =
            options(&self.kept).into_iter().filter_map(|option| option[0].strip_prefix("-O"));
        match levels.next_back() {
            None | Some("0") => 0,
            Some("" | "1" | "g") => 1,
            Some("2" | "s" | "z") => 2,
            Some(_) => 3,
        }
    }
}

/// Each option with its value, or an input alone.
fn options(mut words: &[String]) -> Vec<&[String]> {
    let mut options = Vec::new();
    while let Some(word) = words.first() {
        let length = if TAKE_A_VALUE.contains(&&word[..]) { words.len().min(2) } else { 1 };
        let option;
        (option, words) = words.split_at(length);
        options.push(option);
    }
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(command: &str) -> Flags {
        Flags::of_command(&shlex::split(command).unwrap())
    }

    #[test]
    fn only_what_shapes_the_code_is_kept() {
        for (command, kept) in [
            ("cc -c -O2 -I inc -DX=1 a.c -o a.o", "-O2 -I inc -DX=1"),
            ("cc a.c b.c lib.a -oprog -g", "-g"),
            ("env CCACHE_DIR=/c++ /usr/bin/ccache distcc gcc -std=c99 -c a.c", "-std=c99"),
            ("sccache /usr/bin/g++-12 -c a.c", "--driver-mode=g++"),
            ("cc -MD -MT a.o -MF a.d -Wp,-MMD,a.d -flto=thin -c -- a.c", ""),
            ("cc -include table.c -D -o -c a.c", "-include table.c -D -o"),
            (
                "cc -Xclang -include-pch -Xclang p.pch -Xclang -include -Xclang p.h a.c",
                "-Xclang -include -Xclang p.h",
            ),
            (
                "clang --target=arm64-apple-macos -isysroot /sdk a.c",
                "--target=arm64-apple-macos -isysroot /sdk",
            ),
            (
                "aarch64-linux-gnu-gcc --sysroot=/r -march=armv9-a a.c",
                "--sysroot=/r -march=armv9-a",
            ),
        ] {
            let flags = flags(command);
            assert_eq!((&flags.kept.join(" ")[..], flags.foreign.len()), (kept, 0), "{command}");
        }
    }

    #[test]
    fn the_flags_of_another_machine_are_set_aside() {
        let flags = flags(
            "clang -target x86_64-linux --sysroot=/r -m32 -fPIC -isystem /usr/include/x86_64-linux-gnu a.c",
        );
        assert_eq!(flags.kept, ["-fPIC"]);
        assert_eq!(
            flags.foreign.join(","),
            "-target x86_64-linux,--sysroot=/r,-m32,-isystem /usr/include/x86_64-linux-gnu"
        );
    }

    #[test]
    fn the_last_level_counts() {
        for (command, level) in [
            ("cc", 0),
            ("cc -O3 -O0", 0),
            ("cc -Og", 1),
            ("cc -Oz -Xlinker -O1", 2),
            ("cc -Ofast", 3),
        ] {
            assert_eq!(flags(command).level(), level, "{command}");
        }
    }

    #[test]
    fn headers_and_assembly_are_not_sources() {
        let compiles = |command, file| flags(command).compile_source(Path::new(file));
        assert!(compiles("cc", "a.cxx") && compiles("cc -x c", "a.inc"));
        assert!(!compiles("cc", "a.S") && !compiles("cc -xc++-header", "pch.cxx"));
    }
}
