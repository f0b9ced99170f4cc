//! What a pass may ask about the processor that its function runs on.

use std::borrow::Cow;

use gisel_ir::Triple;

use crate::{Cpu, Feature, FeatureSet, Modes, Request, Warning};

/// The target of one function. Two are equal if they mean the same, however they were spelt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subtarget {
    triple: Triple,
    cpu: Cow<'static, str>,
    tune_cpu: Cow<'static, str>,
    features: FeatureSet,
    modes: Modes,
}

impl Subtarget {
    /// Builds the subtarget, and ignores unknown names.
    pub fn new(triple: &Triple, request: &Request<'_>) -> Self {
        Self::with_warnings(triple, request, |_| {})
    }

    /// Builds the subtarget, and passes each unknown name to `warn`.
    pub(crate) fn with_warnings(
        triple: &Triple,
        request: &Request<'_>,
        mut warn: impl FnMut(Warning),
    ) -> Self {
        let mut features = FeatureSet::default();
        let mut add_cpu = |name: &str, part: fn(&Cpu) -> &FeatureSet| match Cpu::from_name(name) {
            Some(cpu) => {
                features.add_all(part(cpu));
                Cow::Borrowed(cpu.name)
            }
            None => {
                warn(Warning::UnknownCpu(name.into()));
                Cow::Owned(name.into())
            }
        };
        let name = if request.cpu.is_empty() { "generic" } else { request.cpu };
        let tune_name = if request.tune_cpu.is_empty() { name } else { request.tune_cpu };
        let cpu = add_cpu(name, |cpu| &cpu.features);
        let tune_cpu = add_cpu(tune_name, |cpu| &cpu.tuning);

        for flag in request.features.split(',').filter(|flag| !flag.is_empty()) {
            match Feature::from_name(flag.strip_prefix(['+', '-']).unwrap_or(flag)) {
                Some(feature) if flag.starts_with('+') => features.enable(feature),
                Some(feature) => features.disable(feature),
                None => warn(Warning::UnknownFeature(flag.into())),
            }
        }
        Self { triple: triple.clone(), cpu, tune_cpu, features, modes: request.modes }
    }

    /// Whether a feature is on. This tests one bit.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }

    /// Every feature that is on.
    pub fn features(&self) -> &FeatureSet {
        &self.features
    }

    /// The machine's triple.
    pub fn triple(&self) -> &Triple {
        &self.triple
    }

    /// The CPU, with an alias resolved.
    pub fn cpu(&self) -> &str {
        &self.cpu
    }

    /// The CPU to tune for, with an alias resolved.
    pub fn tune_cpu(&self) -> &str {
        &self.tune_cpu
    }

    /// SVE sizes, streaming modes and `minsize`.
    #[inline]
    pub fn modes(&self) -> Modes {
        self.modes
    }
}

impl Default for Subtarget {
    /// A generic CPU under Linux.
    fn default() -> Self {
        let request = Request { cpu: "", tune_cpu: "", features: "", modes: Modes::default() };
        Self::new(&Triple::default(), &request)
    }
}
