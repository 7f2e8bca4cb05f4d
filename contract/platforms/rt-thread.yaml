# It has several allocators to choose from, so there is no heap model.
versions: ["commit 009e61ba92ef"]
recognise: [rt_system_heap_init, rt_thread_create, rt_thread_startup]
heaps:
  system: {passed_to: rt_system_heap_init, start: 1, end: 2}
api_headers: [include/rtthread.h]
allocators:
  rt_malloc: {arguments: 1, size: 1}
  rt_calloc: {arguments: 2, count: 1, size: 2, zeroes: true}
  rt_realloc: {arguments: 2, frees: 1, size: 2}
  rt_malloc_align: {arguments: 2, size: 1, alignment: 2}
  rt_strdup: {arguments: 1, string: 1}
  rt_free: &free {arguments: 1, frees: 1}
  rt_free_align: *free
  rt_memheap_alloc: {arguments: 2, pool: 1, size: 2}
  rt_memheap_realloc: {arguments: 3, pool: 1, frees: 2, size: 3}
  rt_memheap_free: *free
