recognise: [k_malloc, k_heap_alloc, z_cstart]
library: [zephyr.c]
heap: zephyr
allocators:
  # These keep a pointer to their heap in front of each block.
  k_malloc: {arguments: 1, size: 1, prefix: 4}
  k_calloc: {arguments: 2, count: 1, size: 2, zeroes: true, prefix: 4}
  k_realloc: {arguments: 2, frees: 1, size: 2, prefix: 4}
  k_aligned_alloc: {arguments: 2, alignment: 1, size: 2, prefix: 4}
  k_free: {arguments: 1, frees: 1}
  k_heap_alloc: {arguments: 3, pool: 1, size: 2}
  k_heap_calloc: {arguments: 4, pool: 1, count: 2, size: 3, zeroes: true}
  k_heap_realloc: {arguments: 4, pool: 1, frees: 2, size: 3}
  k_heap_aligned_alloc: {arguments: 4, pool: 1, alignment: 2, size: 3}
  k_heap_free: {arguments: 2, pool: 1, frees: 2}
  sys_heap_alloc: {arguments: 2, pool: 1, size: 2}
  sys_heap_realloc: {arguments: 3, pool: 1, frees: 2, size: 3}
  sys_heap_aligned_alloc: {arguments: 3, pool: 1, alignment: 2, size: 3}
  sys_heap_free: {arguments: 2, pool: 1, frees: 2}
