//! The strings under which subtargets are cached.

use crate::Request;

/// How a [`Request`] is written as a [`Key`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyFormat {
    /// LLVM 22's, byte for byte. Nothing separates the CPU, the tune CPU and the features, so
    /// different requests can share a key.
    #[default]
    Llvm,
    /// LLVM's, followed by the lengths of the two CPU names. It cannot collide.
    Exact,
}

/// A request as bytes. Writing over an old key reuses its memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key(Vec<u8>);

impl Key {
    /// The key of `request`.
    pub fn new(request: &Request<'_>, format: KeyFormat) -> Self {
        let mut key = Self::default();
        key.overwrite(request, format);
        key
    }

    /// The key's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub(crate) fn overwrite(&mut self, request: &Request<'_>, format: KeyFormat) {
        let Request { cpu, tune_cpu, features, modes } = *request;
        self.0.clear();
        self.number("SVEMin", modes.sve_min_bits);
        self.number("SVEMax", modes.sve_max_bits);
        self.flag("IsStreaming=", modes.streaming);
        self.flag("IsStreamingCompatible=", modes.streaming_compatible);
        for name in [cpu, tune_cpu, features] {
            self.0.extend_from_slice(name.as_bytes());
        }
        self.flag("HasMinSize=", modes.min_size);
        if format == KeyFormat::Exact {
            self.number(",", cpu.len());
            self.number(",", tune_cpu.len());
        }
    }

    #[inline]
    fn number(&mut self, label: &str, value: impl itoa::Integer) {
        self.0.extend_from_slice(label.as_bytes());
        self.0.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    }

    #[inline]
    fn flag(&mut self, label: &str, value: bool) {
        self.0.extend_from_slice(label.as_bytes());
        self.0.push(b'0' + u8::from(value));
    }
}
