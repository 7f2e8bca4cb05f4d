# What every C and C++ library has. The heap model comes from newlib.yaml, picolibc.yaml or an RTOS.
versions: [C17, C++20, POSIX.1-2017]
recognise: [malloc, calloc, realloc, strdup, "operator new*"]
library: [libc.c, libstdcxx.c]
allocators:
  malloc: &malloc {arguments: 1, size: 1}
  __builtin_malloc: *malloc
  calloc: &calloc {arguments: 2, count: 1, size: 2, zeroes: true}
  __builtin_calloc: *calloc
  realloc: &realloc {arguments: 2, frees: 1, size: 2}
  __builtin_realloc: *realloc
  reallocf: *realloc
  reallocarray: {arguments: 3, frees: 1, count: 2, size: 3}
  aligned_alloc: &aligned {arguments: 2, alignment: 1, size: 2}
  memalign: *aligned
  posix_memalign: {arguments: 3, output: 1, alignment: 2, size: 3}
  strdup: {arguments: 1, string: 1}
  strndup: {arguments: 2, string: 1, longest: 2}
  free: {arguments: 1, frees: 1}
  new: &new {size: 1}
  operator new: *new
  operator new[]: *new
  __builtin_operator_new: *new
  operator delete: &delete {frees: 1}
  operator delete[]: *delete
