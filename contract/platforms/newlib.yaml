# Only a linked program shows that it is newlib, and which of its two allocators.
versions: ["3.3.0"]
recognise: {any: [_malloc_r], none: [__malloc_sbrk_top]}
heap:
  - {model: newlib, when: __malloc_av_}
  - {model: newlib-nano, when: __malloc_free_list}
allocators:
  _malloc_r: {arguments: 2, size: 2, from: libc}
  _calloc_r: {arguments: 3, count: 2, size: 3, zeroes: true, from: libc}
  _realloc_r: &realloc {arguments: 3, frees: 2, size: 3, from: libc}
  _reallocf_r: *realloc
  _memalign_r: {arguments: 3, alignment: 2, size: 3, from: libc}
  _strdup_r: {arguments: 2, string: 2, from: libc}
  _strndup_r: {arguments: 3, string: 2, longest: 3, from: libc}
  _free_r: {arguments: 2, frees: 2, from: libc}
