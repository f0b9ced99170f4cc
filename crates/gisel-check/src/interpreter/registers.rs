//! AArch64's registers, through which values pass between functions.

use rustc_hash::FxHashMap;

use super::machine::Machine;
use crate::instruction::Register;
use crate::meaning::{World, is_supported};
use crate::value::{Lane, Value};

/// The registers that have been written since the last call, by their widest name.
#[derive(Default)]
pub(super) struct PhysicalRegisters(FxHashMap<String, Value>);

/// The widest register that `name` is the low part of, and how many bits that part has.
pub(super) fn whole(name: &str) -> (String, u32) {
    let (family, bits) = match name.as_bytes() {
        [b'w', b'0'..=b'9' | b'z', ..] => ('x', 32),
        [b'b', b'0'..=b'9', ..] => ('q', 8),
        [b'h', b'0'..=b'9', ..] => ('q', 16),
        [b's', b'0'..=b'9', ..] => ('q', 32),
        [b'd', b'0'..=b'9', ..] => ('q', 64),
        [b'q', b'0'..=b'9', ..] => ('q', 128),
        _ => return (name.into(), 64),
    };
    (format!("{family}{}", &name[1..]), bits)
}

impl PhysicalRegisters {
    pub fn write(&mut self, name: &str, value: Value) {
        self.0.insert(whole(name).0, value);
    }

    /// The value of `$name`, with the type of the register that it is copied to.
    pub fn read(
        &self,
        name: &str,
        copy: Option<&Register>,
        machine: &mut Machine<'_>,
    ) -> Option<Value> {
        let (whole, bits) = whole(name);
        let ty = copy.map_or(gisel_mir::Ty::scalar(bits), |copy| copy.ty);
        let value = match self.0.get(&whole) {
            _ if !is_supported(ty) => return None,
            _ if whole == "xzr" => gisel_mir::ApInt::zero(bits).into(),
            _ if whole == "sp" => machine.symbol_address("$sp", bits).into(),
            Some(value) if copy.is_none() && value.width() <= bits => return Some(value.clone()),
            Some(value) => value.clone(),
            None => machine.incoming(name, ty),
        };
        if value.width() == ty.bits() {
            return Some(value.regrouped(ty.scalar_bits(), true));
        }
        let Lane { bits, poison } = value.packed(true);
        let bits = machine.undefined(ty.bits()).above(&bits).zext(ty.bits());
        Some(Value::from(Lane { bits, poison }).regrouped(ty.scalar_bits(), true))
    }
}
