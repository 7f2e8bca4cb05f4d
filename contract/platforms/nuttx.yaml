# Without a kernel heap of its own, each kmm_ function is a macro for the C library's.
versions: ["13.0.0, with the changes up to 2026-08-22"]
recognise: [nx_start, kmm_malloc, kmm_zalloc]
allocators:
  kmm_malloc: {arguments: 1, size: 1}
  kmm_zalloc: {arguments: 1, size: 1, zeroes: true}
  kmm_calloc: {arguments: 2, count: 1, size: 2, zeroes: true}
  kmm_realloc: {arguments: 2, frees: 1, size: 2}
  kmm_memalign: {arguments: 2, alignment: 1, size: 2}
  kmm_free: {arguments: 1, frees: 1}
  zalloc: {arguments: 1, size: 1, zeroes: true, from: libc, listed_only: true}
  mm_malloc: {arguments: 2, pool: 1, size: 2, listed_only: true}
  mm_zalloc: {arguments: 2, pool: 1, size: 2, zeroes: true, listed_only: true}
  mm_calloc: {arguments: 3, pool: 1, count: 2, size: 3, zeroes: true, listed_only: true}
  mm_realloc: {arguments: 3, pool: 1, frees: 2, size: 3, listed_only: true}
  mm_memalign: {arguments: 3, pool: 1, alignment: 2, size: 3, listed_only: true}
  mm_free: {arguments: 2, pool: 1, frees: 2, listed_only: true}
