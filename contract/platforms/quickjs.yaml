# Fabrice Bellard's QuickJS.
versions: ["2025-09-13, with the changes up to 2026-05-21"]
recognise: {any: [JS_NewRuntime, JS_NewRuntime2], none: [JS_GetVersion]}
driver: quickjs.c
heaps:
  js: {passed_to: JS_SetMemoryLimit, size: 2}
api_headers: [quickjs.h]
bindings: ["JS_NewCFunction*", "JSCFunctionListEntry.*"]
allocators:
  js_malloc: &alloc {arguments: 2, size: 2}
  js_malloc_rt: *alloc
  js_mallocz: &zeroed {arguments: 2, size: 2, zeroes: true}
  js_mallocz_rt: *zeroed
  js_realloc: &realloc {arguments: 3, frees: 2, size: 3}
  js_realloc_rt: *realloc
  js_realloc2: {arguments: 4, frees: 2, size: 3}
  js_free: &free {arguments: 2, frees: 2}
  js_free_rt: *free
  JSMallocFunctions.js_malloc: *alloc
  JSMallocFunctions.js_free: *free
  JS_DupValue: &retain {arguments: 2, retains: 2}
  JS_DupValueRT: *retain
  JS_DupAtom: *retain
  JS_FreeValue: &release {arguments: 2, releases: 2}
  JS_FreeValueRT: *release
  JS_FreeAtom: *release
  JS_FreeAtomRT: *release
