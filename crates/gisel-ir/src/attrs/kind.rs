//! The function attributes that have a keyword.

macro_rules! attributes {
    ($($variant:ident $keyword:literal,)*) => {
        /// An enum or integer attribute that LLVM 22 allows on a function, in canonical order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Attr {
            $(#[doc = concat!("`", $keyword, "`")] $variant,)*
        }

        impl Attr {
            /// The attribute's keyword in IR text.
            pub(super) fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $keyword,)*
                }
            }

            pub(super) fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword {
                    $($keyword => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

attributes! {
    AlwaysInline "alwaysinline",
    Builtin "builtin",
    Cold "cold",
    Convergent "convergent",
    CoroDestroyOnlyWhenComplete "coro_only_destroy_when_complete",
    CoroElideSafe "coro_elide_safe",
    DisableSanitizerInstrumentation "disable_sanitizer_instrumentation",
    FnRetThunkExtern "fn_ret_thunk_extern",
    Hot "hot",
    HybridPatchable "hybrid_patchable",
    InlineHint "inlinehint",
    JumpTable "jumptable",
    MinSize "minsize",
    MustProgress "mustprogress",
    Naked "naked",
    NoBuiltin "nobuiltin",
    NoCallback "nocallback",
    NoCfCheck "nocf_check",
    NoCreateUndefOrPoison "nocreateundeforpoison",
    NoDivergenceSource "nodivergencesource",
    NoDuplicate "noduplicate",
    NoFree "nofree",
    NoImplicitFloat "noimplicitfloat",
    NoInline "noinline",
    NoMerge "nomerge",
    NoProfile "noprofile",
    NoRecurse "norecurse",
    NoRedZone "noredzone",
    NoReturn "noreturn",
    NoSanitizeBounds "nosanitize_bounds",
    NoSanitizeCoverage "nosanitize_coverage",
    NoSync "nosync",
    NoUnwind "nounwind",
    NonLazyBind "nonlazybind",
    NullPointerIsValid "null_pointer_is_valid",
    OptForFuzzing "optforfuzzing",
    OptDebug "optdebug",
    OptSize "optsize",
    OptNone "optnone",
    PresplitCoroutine "presplitcoroutine",
    ReturnsTwice "returns_twice",
    SafeStack "safestack",
    SanitizeAddress "sanitize_address",
    SanitizeAllocToken "sanitize_alloc_token",
    SanitizeHwAddress "sanitize_hwaddress",
    SanitizeMemTag "sanitize_memtag",
    SanitizeMemory "sanitize_memory",
    SanitizeNumericalStability "sanitize_numerical_stability",
    SanitizeRealtime "sanitize_realtime",
    SanitizeRealtimeBlocking "sanitize_realtime_blocking",
    SanitizeThread "sanitize_thread",
    SanitizeType "sanitize_type",
    ShadowCallStack "shadowcallstack",
    SkipProfile "skipprofile",
    Speculatable "speculatable",
    SpeculativeLoadHardening "speculative_load_hardening",
    StackProtect "ssp",
    StackProtectReq "sspreq",
    StackProtectStrong "sspstrong",
    StrictFp "strictfp",
    WillReturn "willreturn",
    AllocKind "allockind",
    AllocSize "allocsize",
    Memory "memory",
    AlignStack "alignstack",
    UwTable "uwtable",
    VScaleRange "vscale_range",
}
