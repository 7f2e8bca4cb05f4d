versions: ["3.0.0"]
recognise: [jerry_init, jmem_heap_alloc_block]
driver: jerryscript.c
heap: jmem
heaps:
  js: {symbol: jerry_global_heap}
api_headers: [include/jerryscript.h, include/jerryscript-core.h, include/jerryscript-snapshot.h]
allocators:
  jmem_heap_alloc_block: &alloc {arguments: 1, size: 1}
  jmem_heap_alloc_block_null_on_error: *alloc
  jmem_heap_alloc_block_internal: *alloc
  jmem_pools_alloc: *alloc
  jerry_heap_alloc: *alloc
  jmem_heap_realloc_block: {arguments: 3, frees: 1, size: 3}
  jmem_heap_free_block: &free {arguments: 2, frees: 1}
  jmem_heap_free_block_internal: *free
  jmem_pools_free: *free
  jerry_heap_free: *free
