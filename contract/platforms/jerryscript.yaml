versions: ["3.0.0"]
recognise: [jerry_init, jmem_heap_alloc_block]
driver: jerryscript.c
heap: jmem
trial: {start: [jmem_heap_init], take: [jmem_heap_alloc, request]}
heaps:
  js: {symbol: jerry_global_heap}
  # With JERRY_EXTERNAL_CONTEXT, in versions 2 and 3.
  context: {passed_to: jerry_create_context, size: 1}
  port_context: {allocated_by: jerry_port_context_alloc}
api_headers: [include/jerryscript.h, include/jerryscript-core.h, include/jerryscript-snapshot.h]
bindings: [jerry_create_external_function, jerry_function_external, "jerryx_*register_global"]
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
  ecma_ref_object: &retain {arguments: 1, retains: 1}
  ecma_ref_object_inline: *retain
  ecma_ref_ecma_string: *retain
  ecma_ref_if_object: *retain
  ecma_copy_value: *retain
  ecma_fast_copy_value: *retain
  ecma_deref_object: &release {arguments: 1, releases: 1}
  ecma_deref_ecma_string: *release
  ecma_deref_if_object: *release
  ecma_free_value: *release
  ecma_fast_free_value: *release
  jerry_value_copy: *retain
  jerry_value_free: *release
  # Version 2.
  jerry_acquire_value: *retain
  jerry_release_value: *release
