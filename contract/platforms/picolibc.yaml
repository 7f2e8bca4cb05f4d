# Only a linked program shows that it is picolibc.
versions: ["1.8", "1.8.12"]
recognise: [__malloc_sbrk_top]
# No symbol tells `picolibc` from `picolibc-1.8.12`, whose size classes begin 4 bytes apart. This hides growth on neither.
heap: {header: 4, unit: 4, minimum: 8}
heaps:
  libc: {from: __heap_start, to: __heap_end}
allocators:
  __malloc_malloc: {arguments: 1, size: 1, from: libc}
  __malloc_free: {arguments: 1, frees: 1, from: libc}
