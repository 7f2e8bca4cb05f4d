versions: ["3.3.0"]
recognise: [_malloc_r]
allocators:
  _malloc_r: {arguments: 2, size: 2, from: libc}
  _calloc_r: {arguments: 3, count: 2, size: 3, zeroes: true, from: libc}
  _realloc_r: {arguments: 3, frees: 2, size: 3, from: libc}
  _free_r: {arguments: 2, frees: 2, from: libc}
