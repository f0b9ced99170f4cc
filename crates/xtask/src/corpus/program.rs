//! The programs of the corpus: which files, compiled how.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use gisel_llvm::run;
use walkdir::WalkDir;

use crate::{cache, workspace};

/// A C or C++ program.
pub struct Library {
    pub name: &'static str,
    origin: Origin,
    /// The directory, within the origin, where the compiler runs.
    directory: &'static str,
    /// Files, and directories all of whose C and C++ files are compiled.
    sources: &'static [&'static str],
    /// Files that only include others.
    except: &'static [&'static str],
    pub flags: &'static [&'static str],
}

enum Origin {
    /// A dependency in `corpus/Cargo.toml`.
    Crate(&'static str),
    /// A Debian package that installs into `/usr/src`.
    Debian(&'static str),
    /// `crates/xtask/corpus`.
    Own,
}

const PLAIN: Library = Library {
    name: "",
    origin: Origin::Own,
    directory: "",
    sources: &["."],
    except: &[],
    flags: &[],
};

pub const LUA: Library = Library {
    name: "lua",
    origin: Origin::Crate("lua-src"),
    directory: "lua-5.4.9",
    flags: &["-DLUA_USE_POSIX"],
    ..PLAIN
};

pub const ZLIB: Library = Library {
    name: "zlib",
    origin: Origin::Crate("libz-sys"),
    directory: "src/zlib",
    flags: &["-DHAVE_UNISTD_H"],
    ..PLAIN
};

pub const MESHOPT: Library =
    Library { name: "meshopt", origin: Origin::Crate("meshopt"), directory: "vendor/src", ..PLAIN };

pub const SQLITE: Library = Library {
    name: "sqlite",
    origin: Origin::Crate("libsqlite3-sys"),
    directory: "sqlite3",
    sources: &["sqlite3.c"],
    ..PLAIN
};

pub const NEON: Library = Library { name: "neon", directory: "neon", ..PLAIN };

pub const ZSTD: Library = Library {
    name: "zstd",
    origin: Origin::Crate("zstd-sys"),
    directory: "zstd/lib",
    sources: &["common", "compress", "decompress", "deprecated", "dictBuilder", "legacy"],
    ..PLAIN
};

#[rustfmt::skip]
pub const LUAU: Library = Library {
    name: "luau",
    origin: Origin::Crate("luau0-src"),
    directory: "luau",
    sources: &[
        "Ast/src", "Bytecode/src", "CodeGen/src", "Common/src", "Compiler/src", "Config/src",
        "Custom/src", "Inliner/src", "Require/src", "VM/src",
    ],
    flags: &[
        "-IAst/include", "-IBytecode/include", "-ICodeGen/include", "-ICommon/include",
        "-ICompiler/include", "-IConfig/include", "-IInliner/include", "-IRequire/include",
        "-IVM/include", "-IVM/src", "-IBytecode/src",
    ],
    ..PLAIN
};

pub const GOOGLETEST: Library = Library {
    name: "googletest",
    origin: Origin::Debian("googletest"),
    sources: &["googletest/src", "googletest/samples", "googlemock/src"],
    except: &["gtest-all.cc", "gmock-all.cc"],
    flags: &["-Igoogletest", "-Igoogletest/include", "-Igooglemock", "-Igooglemock/include"],
    ..PLAIN
};

/// A program's files on this machine.
pub struct Sources {
    pub directory: PathBuf,
    /// The files to compile, relative to `directory`, sorted.
    pub files: Vec<PathBuf>,
    /// Covers everything below `directory`, so headers too.
    pub hash: String,
}

impl Library {
    pub fn sources(&self) -> Result<Sources> {
        let directory = self.origin.locate()?.join(self.directory);
        let wanted: Vec<_> = self.sources.iter().map(|source| directory.join(source)).collect();
        let (mut files, mut hashes) = (Vec::new(), String::new());
        for entry in WalkDir::new(&directory).sort_by_file_name() {
            let path = entry?.into_path();
            if !path.is_file() {
                continue;
            }
            hashes += &cache::file_hash(&path)?;
            let is_code = path.extension().is_some_and(|e| e == "c" || e == "cc" || e == "cpp");
            let is_wanted = wanted.iter().any(|w| *w == path || Some(&**w) == path.parent());
            if is_code && is_wanted && !self.except.iter().any(|name| path.ends_with(name)) {
                files.push(path.strip_prefix(&directory)?.to_owned());
            }
        }
        ensure!(!files.is_empty(), "{} has no sources in {}", self.name, directory.display());
        Ok(Sources { directory, files, hash: cache::hash(hashes) })
    }
}

/// The directory of the manifest and of our own C and Lua sources.
pub fn own_directory() -> PathBuf {
    workspace::root().join("crates/xtask/corpus")
}

impl Origin {
    fn locate(&self) -> Result<PathBuf> {
        match self {
            Origin::Crate(name) => locate_crate(name),
            Origin::Debian(name) => fs::canonicalize(Path::new("/usr/src").join(name))
                .with_context(|| format!("no {name} sources; on Debian, run `apt install {name}`")),
            Origin::Own => Ok(own_directory()),
        }
    }
}

/// Asks Cargo, which downloads the package if need be but builds nothing.
fn locate_crate(name: &str) -> Result<PathBuf> {
    let mut metadata = Command::new(env!("CARGO"));
    metadata.args(["metadata", "--format-version=1", "--locked"]).current_dir(own_directory());
    let metadata: serde_json::Value = serde_json::from_str(&run(&mut metadata)?)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest = packages.find(|p| p["name"] == name).and_then(|p| p["manifest_path"].as_str());
    let directory = manifest.and_then(|manifest| Path::new(manifest).parent());
    Ok(directory.with_context(|| format!("{name} is not in the corpus's manifest"))?.to_owned())
}
