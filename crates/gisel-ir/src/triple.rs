//! AArch64 target triples.

use std::fmt;
use std::str::FromStr;

/// An AArch64 target triple, as far as it decides layout, symbols and defaults.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Triple {
    text: Box<str>,
    arch: Arch,
    os: Os,
    environment: Environment,
    format: ObjectFormat,
}

/// The families of operating systems that the back end tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Os {
    /// macOS, iOS and Apple's other systems.
    Darwin,
    /// Linux, Android included.
    Linux,
    /// Windows, MinGW and Cygwin included.
    Windows,
    /// UEFI.
    Uefi,
    /// Any other system, or none.
    Other,
}

/// The format of object files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ObjectFormat {
    /// ELF.
    Elf,
    /// Mach-O.
    MachO,
    /// COFF.
    Coff,
}

/// The error for a triple of another architecture.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("'{0}' is not an AArch64 triple, such as aarch64-linux-gnu or arm64-apple-macosx")]
pub struct NotAArch64(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Arch {
    Plain,
    Arm64e,
    BigEndian,
    Ilp32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Environment {
    Gnu,
    GnuIlp32,
    Other,
}

impl Triple {
    /// Reads a triple as `llc -mtriple` does: parts may be left out, as in `arm64-darwin`.
    pub fn parse(text: &str) -> Result<Self, NotAArch64> {
        let parts = || text.split('-').skip(1);
        let (os, environment) = match parts().find_map(os) {
            None if parts().any(|part| part.starts_with("mingw")) => {
                (Some(Os::Windows), Some(Environment::Gnu))
            }
            None if parts().any(|part| part.starts_with("cygwin")) => (Some(Os::Windows), None),
            os => (os, parts().find_map(environment)),
        };
        Self::new(text, os, environment, parts().find_map(object_format))
    }

    /// Reads a triple as LLVM reads a module's: the third part is the system, whatever it says.
    pub(crate) fn parse_by_position(text: &str) -> Result<Self, NotAArch64> {
        let mut parts = text.splitn(4, '-').skip(2);
        let (os, last) = (parts.next().and_then(os), parts.next());
        Self::new(text, os, last.and_then(environment), last.and_then(object_format))
    }

    fn new(
        text: &str,
        os: Option<Os>,
        environment: Option<Environment>,
        format: Option<ObjectFormat>,
    ) -> Result<Self, NotAArch64> {
        let arch = match text.split('-').next() {
            Some("aarch64" | "aarch64_lfi" | "arm64" | "arm64ec") => Arch::Plain,
            Some("arm64e") => Arch::Arm64e,
            Some("aarch64_be") => Arch::BigEndian,
            Some("aarch64_32" | "arm64_32") => Arch::Ilp32,
            _ => return Err(NotAArch64(text.to_owned())),
        };
        let os = os.unwrap_or(Os::Other);
        let format = format.unwrap_or(match os {
            _ if arch == Arch::BigEndian => ObjectFormat::Elf,
            Os::Darwin => ObjectFormat::MachO,
            Os::Windows | Os::Uefi => ObjectFormat::Coff,
            Os::Linux | Os::Other => ObjectFormat::Elf,
        });
        let environment = environment.unwrap_or(Environment::Other);
        Ok(Self { text: text.into(), arch, os, environment, format })
    }

    /// The triple as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The operating system.
    pub fn os(&self) -> Os {
        self.os
    }

    /// Whether the system is one of Apple's.
    pub fn is_darwin(&self) -> bool {
        self.os == Os::Darwin
    }

    /// Whether the system is MinGW, whose linker can import a variable that was not marked for it.
    pub fn is_windows_gnu(&self) -> bool {
        self.os == Os::Windows && self.environment == Environment::Gnu
    }

    /// Whether the architecture is Apple's, with pointer authentication.
    pub fn is_arm64e(&self) -> bool {
        self.arch == Arch::Arm64e
    }

    /// The format of object files.
    pub fn object_format(&self) -> ObjectFormat {
        self.format
    }

    /// Whether the byte order is little-endian.
    pub fn is_little_endian(&self) -> bool {
        self.arch != Arch::BigEndian
    }

    /// The width of a pointer in memory, by LLVM's data layout for this triple: 32 or 64.
    pub fn pointer_bits(&self) -> u32 {
        match (self.format, self.arch, self.environment) {
            (ObjectFormat::MachO, Arch::Ilp32, _)
            | (ObjectFormat::Elf, _, Environment::GnuIlp32) => 32,
            _ => 64,
        }
    }
}

impl Default for Triple {
    /// `aarch64-unknown-linux-gnu`.
    fn default() -> Self {
        Self::parse("aarch64-unknown-linux-gnu").expect("the triple is AArch64's")
    }
}

impl FromStr for Triple {
    type Err = NotAArch64;

    fn from_str(text: &str) -> Result<Self, NotAArch64> {
        Self::parse(text)
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn os(part: &str) -> Option<Os> {
    const APPLE: &[&str] =
        &["darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "driverkit", "bridgeos"];
    let families: [(&[&str], Os); 4] = [
        (APPLE, Os::Darwin),
        (&["linux"], Os::Linux),
        (&["windows", "win32"], Os::Windows),
        (&["uefi"], Os::Uefi),
    ];
    // A version may follow the name.
    let names_part = |names: &[&str]| names.iter().any(|name| part.starts_with(name));
    families.into_iter().find(|(names, _)| names_part(names)).map(|(_, os)| os)
}

fn environment(part: &str) -> Option<Environment> {
    let variant = part.strip_prefix("gnu")?;
    Some(if variant.starts_with("_ilp32") { Environment::GnuIlp32 } else { Environment::Gnu })
}

fn object_format(part: &str) -> Option<ObjectFormat> {
    [("elf", ObjectFormat::Elf), ("macho", ObjectFormat::MachO), ("coff", ObjectFormat::Coff)]
        .into_iter()
        .find_map(|(suffix, format)| part.ends_with(suffix).then_some(format))
}
