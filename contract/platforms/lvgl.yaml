versions: ["8.4.0", "9.5.0, with the changes up to 2026-08-20"]
recognise: [lv_init, lv_malloc, lv_mem_alloc]
heap: [{model: tlsf, when: lv_tlsf_malloc}]    # it can also be built on another allocator
trial: {start: [lv_tlsf_create_with_pool, memory, size], take: [lv_tlsf_malloc, pool, request]}
heaps:
  lvgl: {symbol: work_mem_int}
api_headers: ["include/lvgl/**", "src/core/lv_obj*.h", "src/widgets/**", "src/extra/widgets/**"]
allocators:
  lv_malloc: &alloc {arguments: 1, size: 1}
  lv_malloc_zeroed: &zeroed {arguments: 1, size: 1, zeroes: true}
  lv_zalloc: *zeroed
  lv_calloc: {arguments: 2, count: 1, size: 2, zeroes: true}
  lv_realloc: &realloc {arguments: 2, frees: 1, size: 2}
  lv_reallocf: *realloc
  lv_strdup: {arguments: 1, string: 1}
  lv_strndup: {arguments: 2, string: 1, longest: 2}
  lv_free: &free {arguments: 1, frees: 1}
  # Version 8.
  lv_mem_alloc: *alloc
  lv_mem_realloc: *realloc
  lv_mem_free: *free
