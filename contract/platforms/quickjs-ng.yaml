# The functions that it shares with QuickJS keep that heap's name, so that a move between the two changes none.
versions: ["0.16.2"]
recognise: {all: [JS_GetVersion], any: [JS_NewRuntime, JS_NewRuntime2]}
driver: quickjs.c
heaps:
  js: {passed_to: JS_SetMemoryLimit, size: 2}
api_headers: [quickjs.h]
bindings: ["JS_NewCFunction*", JS_NewCClosure, "JSCFunctionListEntry.*"]
allocators:
  js_malloc: &alloc {arguments: 2, size: 2, from: quickjs}
  js_malloc_rt: *alloc
  js_mallocz: &zeroed {arguments: 2, size: 2, zeroes: true, from: quickjs}
  js_mallocz_rt: *zeroed
  js_calloc: &calloc {arguments: 3, count: 2, size: 3, zeroes: true, from: quickjs}
  js_calloc_rt: *calloc
  js_realloc: &realloc {arguments: 3, frees: 2, size: 3, from: quickjs}
  js_realloc_rt: *realloc
  js_free: &free {arguments: 2, frees: 2, from: quickjs}
  js_free_rt: *free
  JSMallocFunctions.js_malloc: *alloc
  JSMallocFunctions.js_calloc: {<<: *calloc, listed_only: true}
  JSMallocFunctions.js_free: *free
  JS_DupValue: &retain {arguments: 2, retains: 2}
  JS_DupValueRT: *retain
  JS_DupAtom: *retain
  JS_FreeValue: &release {arguments: 2, releases: 2}
  JS_FreeValueRT: *release
  JS_FreeAtom: *release
  JS_FreeAtomRT: *release
  js_dup: {arguments: 1, retains: 1}
