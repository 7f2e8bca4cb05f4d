version: 1
targets:
  watch:
    build: build
    heap: newlib-nano

# Whatever this allocates is held to every release. Duktape's allocators and types need no listing.
allocators:
  app_alloc: {size: 1}

# What one call of these can take from the app's heap must not grow.
apis:
  "timer_*": {}
  "layer_*": {}
  window_create: {budget: 24}
calls:
  timer_run_until: [call_app]

# The firmware's own objects are padded, so that later releases have room to grow. A window stays tight, and
# each app pays what its SDK was promised.
generations: [sdk1, sdk2]
types:
  watch_layer: {budget: 16, pad: struct}
  watch_timer: {budget: 24, pad: struct}
  watch_window: {budget: {sdk1: 12, sdk2: 16}, pad: allocation}
  watch_point: {frozen: true}
