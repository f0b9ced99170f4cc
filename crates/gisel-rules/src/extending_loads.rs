//! Loads that also extend.

use gisel_combiner::prelude::*;
use gisel_mir::{Block, MemOperand, Use};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use Opcode::{Anyext, Load, Sext, Sextload, Zext, Zextload};

const BIG_ENDIAN_LOAD: Fix = Fix::new("fix-big-endian-load");
const SHARED_LOAD: Fix = Fix::new("fix-shared-load");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(extending_loads:
            cpp Load | Sextload | Zextload if scalar(root) && used_by(Anyext | Sext | Zext) => fn),
        rule!(load_and_mask:
            cpp And(load @ def one_use (Load | Sextload | Zextload), mask @ Int)
                => fn(root, load, mask))
        .fix(BIG_ENDIAN_LOAD),
        rule!(sext_inreg_of_load: cpp SextInreg(load @ Load, _) if one_use(load) => fn(root, load))
            .fix(BIG_ENDIAN_LOAD)
            .fix(SHARED_LOAD),
        rule!(sext_trunc_sextload:
            cpp SextInreg(def Trunc(load @ Sextload), _) | SextInreg(load @ Sextload, _)
                if !vector(root) => fn(root, load)),
    ]
}

/// `ext(load p)` → `extload p`, and the load's other users read a truncation
fn extending_loads(view: &View, load: Inst) -> Option<Rewrite> {
    let loaded = view.dst(load);
    let ty = view.ty(loaded);
    require(ty.bits() >= 8 && ty.bits().is_power_of_two())?;
    let mut chosen = None;
    for user in view.users(loaded) {
        if let Some(opcode) = load_that_does(view.opcode(user))
            && !view.mem(load).is_atomic()
            && view.may_build_access(
                opcode,
                &[view.dst_ty(user), view.ty(view.src(load, 0))],
                view.mem(load),
            )
            && is_better_extension(view, load, user, chosen)
        {
            chosen = Some(user);
        }
    }
    let chosen = chosen?;
    rewrite(move |r| absorb_extension(r, load, chosen))
}

fn load_that_does(extension: Opcode) -> Option<Opcode> {
    match extension {
        Anyext => Some(Load),
        Sext => Some(Sextload),
        Zext => Some(Zextload),
        _ => None,
    }
}

/// A defined extension beats an undefined one; then the wider wins; then the signed one.
fn is_better_extension(view: &View, load: Inst, candidate: Inst, best: Option<Inst>) -> bool {
    let Some(best) = best else {
        // Only the first choice has to agree with how the load already extends.
        return view.opcode(load) == Load
            || load_that_does(view.opcode(candidate)) == Some(view.opcode(load));
    };
    let rank = |extension| {
        let opcode = view.opcode(extension);
        (
            opcode != Anyext,
            view.dst_ty(extension).bits(),
            opcode == Sext && view.opcode(load) != Zextload,
        )
    };
    rank(candidate) > rank(best)
}

fn absorb_extension(r: &mut Rewriter, load: Inst, chosen: Inst) {
    let (extension, [wide, narrow]) = (r.opcode(chosen), r.regs(chosen));
    let uses: SmallVec<[Use; 4]> = r.all_uses(narrow).collect();
    let mut truncations = FxHashMap::default();
    r.edit(load, |r| {
        r.set_opcode(load_that_does(extension).expect("an extension was chosen"));
        for used in uses {
            let extends_alike = r.opcode(used.inst) == extension || r.opcode(used.inst) == Anyext;
            if used.inst == chosen {
                r.erase(chosen);
            } else if extends_alike && r.dst_ty(used.inst) == r.ty(wide) {
                let same = r.dst(used.inst);
                r.replace_reg(same, wide);
                r.erase(used.inst);
            } else if extends_alike && r.dst_ty(used.inst).bits() > r.ty(wide).bits() {
                r.replace_operand(used.inst, used.index, wide);
            } else {
                let block = block_that_reads(r, used);
                let truncation =
                    truncations.entry(block).or_insert_with(|| truncate_in(r, block, load, wide));
                r.replace_operand(used.inst, used.index, *truncation);
            }
        }
        r.set_reg(0, wide);
    });
}

/// A phi reads its input at the end of the block that the input comes from.
fn block_that_reads(view: &View, used: Use) -> Block {
    let source =
        view.opcode(used.inst).is_phi().then(|| view.operands(used.inst)[used.index + 1].block());
    source.flatten().unwrap_or_else(|| view.block_of(used.inst))
}

/// Truncates `wide` to what `load` gave, as early in `block` as can be.
fn truncate_in(r: &mut Rewriter, block: Block, load: Inst, wide: Reg) -> Reg {
    r.set_point(if block == r.block_of(load) {
        r.point_after(load)
    } else {
        r.point_after_phis(block)
    });
    let narrow = r.new_reg_like(r.dst(load));
    r.build(Opcode::Trunc, narrow, [wide])
}

/// `load(p) & (2^k - 1)` → `zextload p`, of `k` bits
fn load_and_mask(view: &View, dst: Reg, load: Inst, mask: Reg) -> Option<Rewrite> {
    let kept = view.int_through(mask).filter(ApInt::is_mask)?.trailing_ones();
    require(kept <= view.mem(load).ty.bits() && kept < view.ty(dst).bits())?;
    let (access, address) = (narrowed(view, load, Zextload, kept)?, view.src(load, 0));
    replace_root(move |r| {
        r.move_to(load);
        r.build_load(Zextload, dst, address, access);
        r.erase(load);
    })
}

/// `sext_inreg(load p, k)` → `sextload p`, of at most `k` bits
fn sext_inreg_of_load(view: &View, extension: Inst, load: Inst) -> Option<Rewrite> {
    let [dst, loaded] = view.regs(extension);
    let kept = view.mem(load).ty.bits().min(view.imm(extension, 2).try_into().ok()?);
    let access = narrowed(view, load, Sextload, kept)?.retyped(Ty::scalar(kept));
    // LLVM looks through copies and hints, and then erases a load that is still read.
    SHARED_LOAD.requires(view, || view.dst(load) == loaded)?;
    let address = view.src(load, 0);
    rewrite(move |r| {
        r.move_to(load);
        r.build_load(Sextload, dst, address, access);
        r.erase(extension);
        r.erase(load);
    })
}

/// The access of an `opcode` that takes the place of `load` and reads only `bits` bits, if it may.
fn narrowed(view: &View, load: Inst, opcode: Opcode, bits: u32) -> Option<MemOperand> {
    let (ty, access) = (view.dst_ty(load), view.mem(load));
    require(!ty.is_vector() && bits >= 8 && bits.is_power_of_two())?;
    // LLVM keeps the address even where the low bits come last in memory.
    BIG_ENDIAN_LOAD
        .requires(view, || view.target().is_little_endian() || bits == access.ty.bits())?;
    // A volatile or atomic load must keep its size.
    require(access.is_simple() || (bits == access.ty.bits() && bits < ty.bits()))?;
    let access = access.retyped(if access.is_simple() { Ty::scalar(bits) } else { access.ty });
    view.may_build_access(opcode, &[ty, view.ty(view.src(load, 0))], &access).then_some(access)
}

/// `sext_inreg(x, k)` → `x`, where `x` is a `sextload` of `k` bits, or a truncation of one
fn sext_trunc_sextload(view: &View, extension: Inst, load: Inst) -> Option<Rewrite> {
    let [dst, x] = view.regs(extension);
    require(view.imm(extension, 2) == i64::from(view.mem(load).ty.bits()))?;
    replace_root(move |r| r.build_copy(dst, x))
}
