recognise: ["heap_caps_*"]
heap: tlsf
allocators:
  heap_caps_malloc: {arguments: 2, size: 1, caps: 2}
  heap_caps_calloc: {arguments: 3, count: 1, size: 2, caps: 3, zeroes: true}
  heap_caps_realloc: {arguments: 3, frees: 1, size: 2, caps: 3}
  heap_caps_aligned_alloc: {arguments: 3, alignment: 1, size: 2, caps: 3}
  heap_caps_malloc_prefer: {size: 1, caps: 3}    # variadic: a count, then that many sets of flags
  heap_caps_free: {arguments: 1, frees: 1}
