# Duktape takes each block from its host, so it has no heap model of its own.
versions: ["2.7.0"]
recognise: [duk_create_heap]
driver: duktape.c
heaps:
  js: {passed_to: duk_alloc_pool_init, start: 1, size: 2}    # of extras/alloc-pool
api_headers: [duktape.h]
bindings: [duk_push_c_function, duk_push_c_lightfunc, duk_function_list_entry.value]
allocators:
  duk_heap_mem_alloc: &alloc {arguments: 2, size: 2}
  duk_heap_mem_alloc_checked: *alloc
  duk_alloc: *alloc
  duk_alloc_raw: *alloc
  duk_heap_mem_alloc_zeroed: &zeroed {arguments: 2, size: 2, zeroes: true}
  duk_heap_mem_alloc_checked_zeroed: *zeroed
  duk_heap_mem_realloc: &realloc {arguments: 3, frees: 2, size: 3}
  duk_realloc: *realloc
  duk_realloc_raw: *realloc
  duk_heap_mem_realloc_indirect: {arguments: 4, size: 4}
  duk_heap_mem_free: &free {arguments: 2, frees: 2}
  duk_free: *free
  duk_free_raw: *free
  # The host's allocator, which is called through three members and one parameter.
  duk_heap.alloc_func: *alloc
  duk_heap.realloc_func: *realloc
  duk_heap.free_func: *free
  duk_heap_alloc.alloc_func: *alloc
