recognise: [JS_NewRuntime, JS_NewRuntime2]
allocators:
  js_malloc: &alloc {arguments: 2, size: 2}
  js_malloc_rt: *alloc
  js_mallocz: &zeroed {arguments: 2, size: 2, zeroes: true}
  js_mallocz_rt: *zeroed
  js_calloc: &calloc {arguments: 3, count: 2, size: 3, zeroes: true}
  js_calloc_rt: *calloc
  js_realloc: &realloc {arguments: 3, frees: 2, size: 3}
  js_realloc_rt: *realloc
  js_realloc2: {arguments: 4, frees: 2, size: 3}
  js_free: &free {arguments: 2, frees: 2}
  js_free_rt: *free
  JSMallocFunctions.js_malloc: *alloc
  JSMallocFunctions.js_free: *free
