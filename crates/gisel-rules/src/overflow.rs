//! Arithmetic with a carry or an overflow bit.

use gisel_combiner::prelude::*;
use gisel_mir::Opcode::{Add, Sub};

use crate::poison;

const UNDEF_TWICE: Fix = Fix::new("fix-undef-twice");
const VECTOR_CARRY: Fix = Fix::new("fix-vector-carry");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(mulo_by_2: cpp (Umulo | Smulo)(x, factor @ Int) => fn(root, x, factor))
            .fix(UNDEF_TWICE),
        rule!(mulo_by_0: cpp (Umulo | Smulo)(_, factor @ Zero) => fn(root, factor)),
        rule!(adde_to_addo: cpp (Uadde | Sadde | Usube | Ssube)(_, _, Zero) => fn),
        rule!(match_addos: cpp Uaddo | Saddo => fn).fix(VECTOR_CARRY),
        rule!(match_subo_no_overflow: cpp Usubo | Ssubo => fn),
    ]
}

/// `mulo(x, 2)` → `addo(x, x)`
fn mulo_by_2(view: &View, mulo: Inst, x: Reg, factor: Reg) -> Option<Rewrite> {
    require(view.is_int_or_splat_of(factor, 2))?;
    let addo = if view.opcode(mulo) == Opcode::Umulo { Opcode::Uaddo } else { Opcode::Saddo };
    rewrite(move |r| {
        // Two uses of an undefined value may see different bits.
        let frozen = poison::freeze_under(UNDEF_TWICE, r, x);
        r.edit(mulo, |mulo| {
            mulo.set_opcode(addo);
            if frozen != x {
                mulo.set_src(0, frozen);
            }
            mulo.set_src(1, frozen);
        });
    })
}

/// `mulo(x, 0)` → `0`, no carry
fn mulo_by_0(view: &View, mulo: Inst, factor: Reg) -> Option<Rewrite> {
    let [dst, carry] = view.regs(mulo);
    require(view.is_int_or_splat_of(factor, 0))?;
    require(view.may_build_constant(view.ty(dst)) && view.may_build_constant(view.ty(carry)))?;
    replace_root(move |r| [dst, carry].map(|result| r.build_int(result, 0)))
}

/// `adde(x, y, 0)` → `addo(x, y)`, and `sube(x, y, 0)` → `subo(x, y)`
fn adde_to_addo(view: &View, root: Inst) -> Option<Rewrite> {
    const CARRY_IN: usize = 4;
    require(view.is_int_or_splat_of(view.reg(root, CARRY_IN), 0))?;
    let opcode = match view.opcode(root) {
        Opcode::Uadde => Opcode::Uaddo,
        Opcode::Sadde => Opcode::Saddo,
        Opcode::Usube => Opcode::Usubo,
        _ => Opcode::Ssubo,
    };
    rewrite(move |r| {
        r.edit(root, |root| {
            root.set_opcode(opcode);
            root.remove_operand(CARRY_IN);
        });
    })
}

/// `addo(x, y)` → the first of several simpler forms
fn match_addos(view: &View, addo: Inst) -> Option<Rewrite> {
    let addo = Checked::new(view, addo);
    drop_unused_carry(view, addo)
        .or_else(|| commute_constant(view, addo))
        .or_else(|| fold_constant_addend(view, addo))
        .or_else(|| settle_addo(view, addo))
}

/// `addo(x, y)` → `x + y`, if nothing reads the carry
fn drop_unused_carry(view: &View, Checked { dst, carry, x, y, .. }: Checked) -> Option<Rewrite> {
    require(view.use_count(carry) == 0 && view.may_build(Add, &[view.ty(dst)]))?;
    replace_root(move |r| {
        r.build(Add, dst, [x, y]);
        r.build_undef(carry)
    })
}

/// `addo(C, x)` → `addo(x, C)`
fn commute_constant(view: &View, addo: Checked) -> Option<Rewrite> {
    let is_constant = |reg| view.lane_regs(reg).all(|lane| view.int_through(lane).is_some());
    require(is_constant(addo.x) && !is_constant(addo.y))?;
    replace_root(move |r| addo.rebuild(r, addo.y, addo.x))
}

/// `addo(C1, C2)` → `C`; `addo(x, 0)` → `x`; `addo(x + C1, C2)` → `addo(x, C1 + C2)`
fn fold_constant_addend(view: &View, addo: Checked) -> Option<Rewrite> {
    let Checked { dst, carry, x, y, .. } = addo;
    let addend = uniform_constant(view, y)?;
    let may_build = |reg| view.may_build_constant(view.ty(reg));
    if let Some(augend) = uniform_constant(view, x)
        && may_build(dst)
        && may_build(carry)
    {
        let (sum, overflows) = addo.overflowing_add(&augend, &addend);
        return replace_root(move |r| {
            r.build_constant(dst, sum);
            r.build_int(carry, addo.sum_carry(r, overflows))
        });
    }
    if addend.is_zero() && may_build(carry) {
        return replace_root(move |r| {
            r.build_copy(dst, x);
            r.build_int(carry, 0)
        });
    }
    let inner = view.source_with(x, Add)?;
    // LLVM counts the uses of the outer sum, where it meant the inner one.
    require(view.flags(inner).contains(addo.no_wrap()) && view.has_one_use(dst))?;
    let [base, offset] = view.srcs(inner);
    let (sum, overflows) = addo.overflowing_add(&uniform_constant(view, offset)?, &addend);
    require(!overflows && may_build(dst))?;
    replace_root(move |r| {
        let sum = r.build_constant(r.ty(dst), sum);
        addo.rebuild(r, base, sum);
    })
}

/// `addo(x, y)` → `x + y`, if known bits decide the carry
fn settle_addo(view: &View, addo: Checked) -> Option<Rewrite> {
    require(addo.may_lower(view, Add))?;
    let has_headroom = |reg| view.sign_bits(reg) > 1;
    if addo.is_signed && has_headroom(addo.y) && has_headroom(addo.x) {
        return addo.lower(Add, 0);
    }
    let ([x_min, x_max], [y_min, y_max]) = (addo.bounds(view, addo.x)?, addo.bounds(view, addo.y)?);
    addo.lower(Add, addo.sum_carry(view, addo.verdict(x_min + y_min, x_max + y_max)?))
}

/// `subo(x, y)` → `x - y`, if known bits decide the carry
fn match_subo_no_overflow(view: &View, subo: Inst) -> Option<Rewrite> {
    let subo = Checked::new(view, subo);
    require(subo.may_lower(view, Sub))?;
    let ([x_min, x_max], [y_min, y_max]) = (subo.bounds(view, subo.x)?, subo.bounds(view, subo.y)?);
    subo.lower(Sub, subo.carry(view, subo.verdict(x_min - y_max, x_max - y_min)?))
}

/// An addition or subtraction that reports overflow.
#[derive(Clone, Copy)]
struct Checked {
    opcode: Opcode,
    is_signed: bool,
    bits: u32,
    dst: Reg,
    carry: Reg,
    x: Reg,
    y: Reg,
}

impl Checked {
    fn new(view: &View, inst: Inst) -> Self {
        let (opcode, [dst, carry, x, y]) = (view.opcode(inst), view.regs(inst));
        let is_signed = matches!(opcode, Opcode::Saddo | Opcode::Ssubo);
        Self { opcode, is_signed, bits: view.ty(dst).scalar_bits(), dst, carry, x, y }
    }

    /// True is 1 in a scalar, and all ones in a vector.
    fn carry(self, view: &View, overflows: bool) -> i64 {
        i64::from(overflows) * if view.ty(self.carry).is_vector() { -1 } else { 1 }
    }

    /// For an addition, LLVM makes true 1 in a vector too.
    fn sum_carry(self, view: &View, overflows: bool) -> i64 {
        if VECTOR_CARRY.is_on(view) { self.carry(view, overflows) } else { overflows.into() }
    }

    fn no_wrap(self) -> Flags {
        if self.is_signed { Flags::NSW } else { Flags::NUW }
    }

    /// `value` as a signed number that is wide enough for sums and differences not to wrap.
    fn widen(self, value: &ApInt) -> ApInt {
        if self.is_signed { value.sext(self.bits + 2) } else { value.zext(self.bits + 2) }
    }

    fn fits(self, wide: &ApInt) -> bool {
        self.widen(&wide.trunc(self.bits)) == *wide
    }

    fn overflowing_add(self, x: &ApInt, y: &ApInt) -> (ApInt, bool) {
        (x + y, !self.fits(&(self.widen(x) + self.widen(y))))
    }

    /// The least and greatest value of `reg`, widened. Contradictory known bits give none.
    fn bounds(self, view: &View, reg: Reg) -> Option<[ApInt; 2]> {
        let known = view.known_bits(reg);
        require(!known.zero.intersects(&known.one))?;
        let bounds = if self.is_signed {
            [known.signed_min(), known.signed_max()]
        } else {
            [known.min(), known.max()]
        };
        Some(bounds.map(|bound| self.widen(&bound)))
    }

    /// Whether the results from `least` to `greatest` overflow, if they all agree.
    fn verdict(self, least: ApInt, greatest: ApInt) -> Option<bool> {
        match (self.fits(&least), self.fits(&greatest)) {
            (true, true) => Some(false),
            (false, false) if least.is_negative() == greatest.is_negative() => Some(true),
            _ => None,
        }
    }

    fn may_lower(self, view: &View, plain: Opcode) -> bool {
        view.may_build(plain, &[view.ty(self.dst)]) && view.may_build_constant(view.ty(self.carry))
    }

    /// Replaces it with the `plain` operation and a constant carry.
    fn lower(self, plain: Opcode, carry: i64) -> Option<Rewrite> {
        let flags = if carry == 0 { self.no_wrap() } else { Flags::empty() };
        replace_root(move |r| {
            r.build_flagged(plain, self.dst, [self.x, self.y], flags);
            r.build_int(self.carry, carry)
        })
    }

    fn rebuild(self, r: &mut Rewriter, x: Reg, y: Reg) {
        let dsts = [self.dst.into(), self.carry.into()];
        r.emit(self.opcode, &dsts, &[x.into(), y.into()], Flags::empty());
    }
}

/// The constant in every lane.
fn uniform_constant(view: &View, reg: Reg) -> Option<ApInt> {
    // Behind a `G_INTTOPTR`, the constant may have another width.
    let value = |lane| Some(view.int_through(lane)?.zext(view.ty(lane).bits()));
    let mut lanes = view.lane_regs(reg).map(value);
    lanes.next()?.filter(|first| lanes.all(|lane| lane.as_ref() == Some(first)))
}
