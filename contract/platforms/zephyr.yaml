versions: ["3.0.99", "mempool.c, dynamic.c, multi_heap.c and malloc.c of later revisions"]
recognise: [k_malloc, k_heap_alloc, z_cstart]
library: [zephyr.c]
# Headers take 4 bytes or 8, by an option or by the heap's size. The last model hides growth on neither.
heap: [{model: zephyr, needs_run: true}, {model: zephyr-big, needs_run: true}, {header: 4, unit: 4}]
trial: {start: [sys_heap_init, pool, memory, size], take: [sys_heap_alloc, pool, request]}
heaps:
  system: {symbol: kheap__system_heap}    # CONFIG_HEAP_MEM_POOL_SIZE
  malloc: {symbol: malloc_arena}    # CONFIG_COMMON_LIBC_MALLOC_ARENA_SIZE
  minimal_malloc: {symbol: z_malloc_heap_mem}    # CONFIG_MINIMAL_LIBC_MALLOC_ARENA_SIZE
  stacks: {symbol: dynamic_stack}    # CONFIG_DYNAMIC_THREAD_POOL_SIZE
  heaps: {symbol: "kheap_*"}    # K_HEAP_DEFINE
  slabs: {symbol: "_k_mem_slab_buf_*"}    # K_MEM_SLAB_DEFINE
  queues: {symbol: "_k_fifo_buf_*"}    # K_MSGQ_DEFINE
  rest_of_ram: {from: _end, to: __kernel_ram_end}    # malloc's, unless it has an arena
allocators:
  # These keep a pointer to their heap in front of each block.
  k_malloc: {arguments: 1, size: 1, prefix: 4}
  k_calloc: {arguments: 2, count: 1, size: 2, zeroes: true, prefix: 4}
  k_realloc: {arguments: 2, frees: 1, size: 2, prefix: 4}
  k_aligned_alloc: {arguments: 2, alignment: 1, size: 2, prefix: 4}
  z_thread_malloc: {arguments: 1, size: 1, prefix: 4}    # for queues, stacks and pipes
  z_thread_aligned_alloc: {arguments: 2, alignment: 1, size: 2, prefix: 4}
  k_free: {arguments: 1, frees: 1}
  k_heap_alloc: {arguments: 3, pool: 1, size: 2}
  k_heap_calloc: {arguments: 4, pool: 1, count: 2, size: 3, zeroes: true}
  k_heap_realloc: {arguments: 4, pool: 1, frees: 2, size: 3}
  k_heap_aligned_alloc: {arguments: 4, pool: 1, alignment: 2, size: 3}
  k_heap_free: {arguments: 2, pool: 1, frees: 2}
  sys_heap_alloc: {arguments: 2, pool: 1, size: 2}
  sys_heap_realloc: {arguments: 3, pool: 1, frees: 2, size: 3}
  sys_heap_aligned_alloc: {arguments: 3, pool: 1, alignment: 2, size: 3}
  sys_heap_aligned_realloc: {arguments: 4, pool: 1, frees: 2, alignment: 3, size: 4}
  sys_heap_noalign_alloc: {arguments: 3, pool: 1, size: 3}
  sys_heap_free: {arguments: 2, pool: 1, frees: 2}
  sys_multi_heap_alloc: {arguments: 3, pool: 1, size: 3}
  sys_multi_heap_aligned_alloc: {arguments: 4, pool: 1, alignment: 3, size: 4}
  sys_multi_heap_realloc: {arguments: 4, pool: 1, frees: 3, size: 4}
  sys_multi_heap_free: {arguments: 2, pool: 1, frees: 2}
  k_mem_slab_alloc: {arguments: 3, pool: 1, output: 2, item: block}
  k_mem_slab_free: {arguments: 2, pool: 1, releases: 2}
  # Its malloc() is a sys_heap too, and aligns to 8 after a header of 4.
  malloc: {arguments: 1, size: 1, prefix: 4, from: libc, listed_only: true}
  calloc: {arguments: 2, count: 1, size: 2, zeroes: true, prefix: 4, from: libc, listed_only: true}
  realloc: {arguments: 2, frees: 1, size: 2, prefix: 4, from: libc, listed_only: true}
