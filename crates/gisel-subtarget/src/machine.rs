//! The target machine, and what it reads from a function's attributes.

use gisel_ir::{Attr, Attrs, Triple};

const CPU: &str = "target-cpu";
const TUNE_CPU: &str = "tune-cpu";
const FEATURES: &str = "target-features";
const STREAMING: &str = "aarch64_pstate_sm_enabled";
const STREAMING_BODY: &str = "aarch64_pstate_sm_body";
const STREAMING_COMPATIBLE: &str = "aarch64_pstate_sm_compatible";
const BITS_PER_VSCALE: u32 = 128;

/// What a compiler's command line says about the target: LLVM's `TargetMachine`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Machine {
    /// The target.
    pub triple: Triple,
    /// The CPU of a function that names none.
    pub cpu: String,
    /// The feature string of a function that has none.
    pub features: String,
    /// `-aarch64-sve-vector-bits-min`, for a function without `vscale_range`.
    pub sve_min_bits: u32,
    /// `-aarch64-sve-vector-bits-max`, for a function without `vscale_range`.
    pub sve_max_bits: u32,
    /// `-force-streaming`.
    pub force_streaming: bool,
    /// `-force-streaming-compatible`.
    pub force_streaming_compatible: bool,
}

/// All that decides a function's subtarget on one machine, with names as they were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The CPU to target.
    pub cpu: &'a str,
    /// The CPU to tune for.
    pub tune_cpu: &'a str,
    /// Features to turn on and off, as in `+sve,-lse`.
    pub features: &'a str,
    /// The rest.
    pub modes: Modes,
}

/// The settings of a subtarget that are neither CPUs nor features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Modes {
    /// The least size of an SVE register, or 0 if unknown.
    pub sve_min_bits: u32,
    /// The greatest size of an SVE register, or 0 if unknown.
    pub sve_max_bits: u32,
    /// The function's body runs in SME's streaming mode.
    pub streaming: bool,
    /// The function may be called in either mode.
    pub streaming_compatible: bool,
    /// The function has `minsize`.
    pub min_size: bool,
}

impl Machine {
    /// A machine with exactly this CPU and feature string.
    pub fn new(triple: Triple, cpu: &str, features: &str) -> Self {
        Self { triple, cpu: cpu.into(), features: features.into(), ..Self::default() }
    }

    /// The machine of `llc -mtriple=TRIPLE -mcpu=MCPU -mattr=MATTR`. A flag that was not given is
    /// empty, and repeats of `-mattr` are joined by commas.
    pub fn from_llc_flags(triple: Triple, mcpu: &str, mattr: &str) -> Self {
        let flags = mattr.split(',').filter(|flag| !flag.is_empty()).map(|flag| {
            let sign = if flag.starts_with(['+', '-']) { "" } else { "+" };
            format!("{sign}{}", flag.to_ascii_lowercase())
        });
        Self::new(triple, mcpu, &flags.collect::<Vec<_>>().join(","))
    }

    /// A function's attributes as `llc` edits them before any query: the machine's CPU fills in for
    /// a missing one, and its features follow the function's own.
    pub fn attrs_under_llc(&self, attrs: &Attrs) -> Attrs {
        let mut edited = attrs.clone();
        if !self.cpu.is_empty() && attrs.string(CPU).is_none() {
            edited.set_string(CPU, &self.cpu);
        }
        match attrs.string(FEATURES) {
            _ if self.features.is_empty() => {}
            None | Some("") => edited.set_string(FEATURES, &self.features),
            Some(own) => edited.set_string(FEATURES, &format!("{own},{}", self.features)),
        }
        edited
    }

    /// What a function with these attributes asks of this machine.
    pub fn request<'a>(&'a self, attrs: &'a Attrs) -> Request<'a> {
        let cpu = attrs.string(CPU).unwrap_or_else(|| self.default_cpu());
        let has = |key| attrs.string(key).is_some();
        let (min, max) = match attrs.vscale_range() {
            // LLVM multiplies in 32 bits, and takes "no bound" for the greatest number.
            Some((min, 0)) => (bits(min), bits(u32::MAX)),
            Some((min, max)) => (bits(min), bits(max)),
            None => (self.sve_min_bits, self.sve_max_bits),
        };
        Request {
            cpu,
            tune_cpu: attrs.string(TUNE_CPU).unwrap_or(cpu),
            features: attrs.string(FEATURES).unwrap_or(&self.features),
            modes: Modes {
                sve_min_bits: if max == 0 { min } else { min.min(max) },
                sve_max_bits: max,
                streaming: self.force_streaming || has(STREAMING) || has(STREAMING_BODY),
                streaming_compatible: self.force_streaming_compatible || has(STREAMING_COMPATIBLE),
                min_size: attrs.has(Attr::MinSize),
            },
        }
    }

    fn default_cpu(&self) -> &str {
        if self.cpu.is_empty() && self.triple.is_arm64e() { "apple-a12" } else { &self.cpu }
    }
}

/// Whether the eight attributes that [`Machine::request`] reads are the same in both, as written.
pub(crate) fn same_deciding_attrs(first: &Attrs, second: &Attrs) -> bool {
    let keys = [CPU, TUNE_CPU, FEATURES, STREAMING, STREAMING_BODY, STREAMING_COMPATIBLE];
    keys.into_iter().all(|key| first.string(key) == second.string(key))
        && first.has(Attr::MinSize) == second.has(Attr::MinSize)
        && first.vscale_range() == second.vscale_range()
}

fn bits(vscale: u32) -> u32 {
    vscale.wrapping_mul(BITS_PER_VSCALE)
}
