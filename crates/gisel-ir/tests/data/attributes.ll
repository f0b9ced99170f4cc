; attributes.txt holds the set of each function, in order, as `opt-22 -S -disable-verify` prints it.
declare void @every_keyword() willreturn strictfp sspstrong sspreq ssp speculative_load_hardening speculatable skipprofile shadowcallstack sanitize_type sanitize_thread sanitize_realtime_blocking sanitize_realtime sanitize_numerical_stability sanitize_memtag sanitize_memory sanitize_hwaddress sanitize_alloc_token sanitize_address safestack returns_twice presplitcoroutine optsize optnone optforfuzzing optdebug null_pointer_is_valid nounwind nosync nosanitize_coverage nosanitize_bounds noreturn noredzone norecurse noprofile nonlazybind nomerge noinline noimplicitfloat nofree noduplicate nodivergencesource nocreateundeforpoison nocf_check nocallback nobuiltin naked mustprogress minsize jumptable inlinehint hybrid_patchable hot fn_ret_thunk_extern disable_sanitizer_instrumentation coro_only_destroy_when_complete coro_elide_safe convergent cold alwaysinline
declare void @integers() vscale_range(2) uwtable(sync) alignstack(16) memory(argmem: read) allocsize(0) allockind("zeroed,alloc") cold
declare void @defaults() uwtable(async) allocsize(0,1) vscale_range(1,0) memory(readwrite)
declare void @locations() memory(read, inaccessiblemem: write, argmem: none, errnomem: readwrite)
declare void @legacy() argmemonly readonly
declare void @legacy_none() readnone align 4
declare void @legacy_inaccessible() inaccessiblememonly
declare void @legacy_either() inaccessiblemem_or_argmemonly writeonly
declare void @strings() "b"="" "a"="1" "B" "a"="2" "c"="\22\\\0A" nounwind
declare void @groups() "k"="header" hot #0 #1
attributes #0 = { "k"="first" alignstack=8 }
attributes #1 = { "k"="second" noinline }
