# The collector hands out blocks of four words, and keeps their state in a table apart.
versions: ["1.29.0-preview of 2026-08-19"]
recognise: {all: [mp_init], any: [m_malloc, gc_init]}
heap: [{model: {unit: 16}, when: gc_init}]
heaps:
  gc: {passed_to: gc_init, start: 1, end: 2}
  more_gc: {passed_to: gc_add, start: 1, end: 2}
  pystack: {passed_to: mp_pystack_init, start: 1, end: 2}
  # Without sources, each port has its own names.
  gc_region: {from: __GcHeapStart, to: __GcHeapEnd}
  gc_heap: {from: _gc_heap_start, to: _gc_heap_end}
  python: {from: _heap_start, to: _heap_end}
  python_heap: {from: _sheap, to: _eheap}
  heap: {symbol: heap}
api_headers: [py/runtime.h, micropython_embed.h]
bindings: ["*mp_obj_fun_builtin_*"]
allocators:
  m_malloc: &alloc {arguments: 1, size: 1}
  m_malloc_maybe: *alloc
  m_malloc_with_finaliser: *alloc
  m_malloc0: {arguments: 1, size: 1, zeroes: true}
  # With MICROPY_MALLOC_USES_ALLOCATED_SIZE, these are also told the old size.
  m_realloc: [{arguments: 2, frees: 1, size: 2}, {arguments: 3, frees: 1, size: 3}]
  m_realloc_maybe: [{arguments: 3, frees: 1, size: 2}, {arguments: 4, frees: 1, size: 3}]
  m_free: [{arguments: 1, frees: 1}, {arguments: 2, frees: 1}]
  gc_alloc: {arguments: 2, size: 1, listed_only: true}
  gc_realloc: {arguments: 3, frees: 1, size: 2, listed_only: true}
  gc_free: {arguments: 1, frees: 1, listed_only: true}
