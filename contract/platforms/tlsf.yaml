# Matthew Conte's TLSF, and Espressif's fork of it.
versions: ["2020-03-29", "Espressif's of 2024-09-16"]
recognise: [tlsf_malloc, tlsf_memalign]
heap: tlsf
trial: {start: [tlsf_create_with_pool, memory, size], take: [tlsf_malloc, pool, request]}
heaps:
  tlsf: {passed_to: tlsf_create_with_pool, start: 1, size: 2}
  tlsf_pool: {passed_to: tlsf_add_pool, start: 2, size: 3}
allocators:
  tlsf_malloc: {arguments: 2, pool: 1, size: 2}
  tlsf_memalign: {arguments: 3, pool: 1, alignment: 2, size: 3}
  tlsf_memalign_offs: {arguments: 4, pool: 1, alignment: 2, size: 3}
  tlsf_realloc: {arguments: 3, pool: 1, frees: 2, size: 3}
  tlsf_free: {arguments: 2, pool: 1, frees: 2}
