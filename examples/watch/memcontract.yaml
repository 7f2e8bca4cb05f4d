version: 1
targets:
  watch:
    build: build
    heap: newlib-nano

# Whatever these functions allocate is held to every release. No type of Duktape's needs listing.
allocators:
  app_alloc: {size: 1}
  duk_heap_mem_alloc: {size: 2}
  duk_heap_mem_alloc_zeroed: {size: 2}
  duk_heap_mem_alloc_checked: {size: 2}
  duk_heap_mem_alloc_checked_zeroed: {size: 2}
  duk_heap_mem_realloc: {size: 3}
  duk_heap_mem_realloc_indirect: {size: 4}
  duk__hobject_alloc_init: {size: 3}

# The firmware's own objects are padded, so that later releases have room to grow.
types:
  watch_layer: {budget: 16, pad: struct}
  watch_timer: {budget: 24, pad: struct}
  watch_window: {budget: 16, pad: struct}
  watch_point: {frozen: true}
