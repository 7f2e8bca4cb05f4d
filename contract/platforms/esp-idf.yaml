versions: ["5.4.1"]
recognise: ["heap_caps_*"]
library: [freertos.c, esp_idf.c]
# Blocks are rounded to size classes only from 5.4 on, which no symbol shows. This hides growth on no version.
heap: tlsf
heaps:
  # Where each chip's RAM ends is in a table of its ROM, and _heap_end is only the end of an address range.
  dram: {from: _heap_start, to: end of RAM}
  dram_low: {from: _heap_start_low, to: end of RAM}    # ESP32-P4
  dram_high: {from: _heap_start_high, to: end of RAM}
allocators:
  # They share their regions with malloc(), and only the flags tell which.
  # Memory that is MALLOC_CAP_DEFAULT or MALLOC_CAP_8BIT is the other too, and MALLOC_CAP_32BIT.
  # A request that loses MALLOC_CAP_SPIRAM may land in internal RAM.
  heap_caps_malloc: {arguments: 2, size: 1, caps: 2, <<: &flags {implied_caps: {0x1000: 0x6, 0x4: 0x1002}, ample_caps: 0x400}, from: libc}
  heap_caps_calloc: {arguments: 3, count: 1, size: 2, caps: 3, <<: *flags, zeroes: true, from: libc}
  heap_caps_realloc: {arguments: 3, frees: 1, size: 2, caps: 3, <<: *flags, from: libc}
  heap_caps_aligned_alloc: {arguments: 3, alignment: 1, size: 2, caps: 3, <<: *flags, from: libc}
  heap_caps_aligned_calloc: {arguments: 4, alignment: 1, count: 2, size: 3, caps: 4, <<: *flags, zeroes: true, from: libc}
  heap_caps_free: {arguments: 1, frees: 1, from: libc}
  heap_caps_aligned_free: {arguments: 1, frees: 1, from: libc}
  # Variadic: a count, and then that many sets of flags, of which the first is preferred.
  heap_caps_malloc_prefer: {size: 1, caps: 3, <<: *flags, from: libc}
  heap_caps_calloc_prefer: {count: 1, size: 2, caps: 4, <<: *flags, zeroes: true, from: libc}
  heap_caps_realloc_prefer: {frees: 1, size: 2, caps: 4, <<: *flags, from: libc}
  # What malloc() and its kind call.
  heap_caps_malloc_default: {arguments: 1, size: 1, from: libc}
  heap_caps_realloc_default: {arguments: 2, frees: 1, size: 2, from: libc}
  heap_caps_aligned_alloc_default: {arguments: 2, alignment: 1, size: 2, from: libc}
  multi_heap_malloc: {arguments: 2, pool: 1, size: 2}
  multi_heap_realloc: {arguments: 3, pool: 1, frees: 2, size: 3}
  multi_heap_aligned_alloc: {arguments: 3, pool: 1, size: 2, alignment: 3}
  multi_heap_aligned_alloc_offs: {arguments: 4, pool: 1, size: 2, alignment: 3}
  multi_heap_free: {arguments: 2, pool: 1, frees: 2}
  multi_heap_aligned_free: {arguments: 2, pool: 1, frees: 2}
  # Named here so that they get its heap model.
  malloc: {arguments: 1, size: 1, from: libc, listed_only: true}
  calloc: {arguments: 2, count: 1, size: 2, zeroes: true, from: libc, listed_only: true}
  realloc: {arguments: 2, frees: 1, size: 2, from: libc, listed_only: true}
