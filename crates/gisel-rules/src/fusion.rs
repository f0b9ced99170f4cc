//! A product and a sum as one `G_FMA`, on a target where that is faster.

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(combine_fadd_fmul_to_fmad_or_fma:
            cpp Fadd.contract{def one_use Fmul.contract(x, y), z}
                if target(FastFma, root) && may_build(Fma, root) => cpp Fma(x, y, z)),
        rule!(combine_fadd_fpext_fmul_to_fmad_or_fma:
            cpp Fadd.contract{def Fpext(def Fmul.contract(x, y)), z}
                if target(FastFma, root) && target(FoldableFpext, root) && may_build(Fma, root)
                => cpp Fma(Fpext(x), Fpext(y), z)),
        rule!(combine_fadd_fma_fmul_to_fmad_or_fma:
            cpp Fadd.contract.reassoc{def one_use Fma(x, y, def one_use Fmul(u, v)), z}
                if target(FastFma, root) && may_build(Fma, root) => cpp Fma(x, y, Fma(u, v, z))),
        rule!(combine_fadd_fpext_fma_fmul_to_fmad_or_fma:
            cpp Fadd.contract{def Fma(x, y, def Fpext(def Fmul.contract(u, v))), z}
                if target(AggressiveFma, root) && target(FoldableFpext, root)
                => cpp Fma(x, y, Fma(Fpext(u), Fpext(v), z))),
        rule!(combine_fsub_fmul_to_fmad_or_fma:
            cpp Fsub.contract(def one_use Fmul.contract(x, y), z)
                if target(FastFma, root) && may_build(Fma, root) => cpp Fma(x, y, Fneg(z));
            Fsub.contract(z, def one_use Fmul.contract(x, y))
                if target(FastFma, root) && may_build(Fma, root) => cpp Fma(Fneg(x), y, z)),
        rule!(combine_fsub_fneg_fmul_to_fmad_or_fma:
            cpp Fsub.contract(def one_use Fneg(def one_use Fmul.contract(x, y)), z)
                if target(FastFma, root) && may_build(Fma, root) => cpp Fma(Fneg(x), y, Fneg(z));
            Fsub.contract(z, def one_use Fneg(def one_use Fmul.contract(x, y)))
                if target(FastFma, root) && may_build(Fma, root) => cpp Fma(x, y, z)),
        rule!(combine_fsub_fpext_fmul_to_fmad_or_fma:
            cpp Fsub.contract(def one_use Fpext(def Fmul.contract(x, y)), z)
                if target(FastFma, root) && may_build(Fma, root)
                => cpp Fma(Fpext(x), Fpext(y), Fneg(z));
            Fsub.contract(z, def one_use Fpext(def Fmul.contract(x, y)))
                if target(FastFma, root) && may_build(Fma, root)
                => cpp Fma(Fneg(Fpext(x)), Fpext(y), z)),
        rule!(combine_fsub_fpext_fneg_fmul_to_fmad_or_fma:
            cpp Fsub.contract(def Fpext(def Fneg(def Fmul.contract(x, y))), z)
                | Fsub.contract(def Fneg(def Fpext(def Fmul.contract(x, y))), z)
                if target(FastFma, root) && target(FoldableFpext, root) && may_build(Fma, root)
                => cpp Fneg(Fma(Fpext(x), Fpext(y), z));
            Fsub.contract(z, def Fpext(def Fneg(def Fmul.contract(x, y))))
                | Fsub.contract(z, def Fneg(def Fpext(def Fmul.contract(x, y))))
                if target(FastFma, root) && target(FoldableFpext, root) && may_build(Fma, root)
                => cpp Fma(Fpext(x), Fpext(y), z)),
    ]
}
