//! Which globals are reached through the global offset table.

use gisel_ir::{Global, GlobalKind, Linkage, Module, ObjectFormat};

use super::{AArch64, CodeModel, RelocationModel};

impl CodeModel {
    /// The model in the `Code Model` flag of `module`, which holds where `-code-model` is not given.
    pub fn of(module: &Module<'_>) -> Option<Self> {
        match module.integer_flag("Code Model")? {
            0 => Some(Self::Tiny),
            1 => Some(Self::Small),
            4 => Some(Self::Large),
            _ => None,
        }
    }
}

impl AArch64<'_> {
    /// Whether code must load the address of `global` from a table.
    pub(super) fn needs_got(&self, global: &Global) -> bool {
        let is_out_of_reach = match self.options.code_model {
            Some(CodeModel::Large) => self.triple.object_format() == ObjectFormat::MachO,
            // An address that is relative to the code cannot be null.
            _ => global.linkage == Linkage::ExternWeak,
        };
        is_out_of_reach || global.is_tagged || !self.is_in_this_image(global)
    }

    /// Whether `global` is sure to be linked into the same program or library as its user.
    fn is_in_this_image(&self, global: &Global) -> bool {
        let is_elsewhere = global.is_declaration || global.linkage == Linkage::AvailableExternally;
        global.is_dso_local
            || match self.triple.object_format() {
                ObjectFormat::MachO => {
                    self.is_static() || !(is_elsewhere || global.linkage.is_weak_for_linker())
                }
                ObjectFormat::Coff => {
                    // MinGW's linker may import a variable without being asked.
                    let may_be_imported = self.triple.is_windows_gnu()
                        && global.kind == GlobalKind::Variable
                        && is_elsewhere;
                    !(global.is_dllimport
                        || may_be_imported
                        || global.linkage == Linkage::ExternWeak)
                }
                _ => false,
            }
    }

    /// Whether Mach-O code runs at a fixed address, which on Darwin it never does.
    fn is_static(&self) -> bool {
        !self.triple.is_darwin() && self.options.relocation_model != Some(RelocationModel::Pic)
    }
}
