version: 1
targets:
  watch:
    build: build
    elf: build/watch.elf
    heap: newlib-nano

# The checker runs thousands of scripts on each release's engine and on this build's, with the watch's bindings.
platforms: [duktape]
engine: {start: start_engine, jobs: run_timers}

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
  record: []  # the recorder's clock and port
  send: [memcontract_semihosting_write]
  send_text: [memcontract_semihosting_write]

# The firmware's own objects are padded, so that later releases have room to grow. A window stays tight, and
# each app pays what its SDK was promised.
generations: [sdk1, sdk2]
types:
  watch_layer: {budget: 16, pad: struct}
  watch_timer: {budget: 24, pad: struct}
  watch_window: {budget: {sdk1: 12, sdk2: 16}, pad: allocation}
  watch_point: {frozen: true}

# What apps are given: the RAM between the variables and the stack.
heaps:
  app: {from: heap_start, to: heap_end, margin: 64}

# The rest of the RAM.
static_ram: {budget: 12 KiB}
stack:
  timer_after: 1 KiB
  window_clear: 1 KiB
library_stack: {calloc: 64, free: 32}

# Heap that is held back, to be granted to apps that were built for an older release.
reserve: {total: 4 KiB}

# What each JavaScript operation costs, the watch's own among them.
prices:
  run: [./run-on-qemu, "{script}", "{heap}"]
  probes:
    timer: {what: a pending timer, each: "setTimeout(tick, 1e6)", setup: "function tick() {}"}

# Real apps, on the emulated watch.
workloads:
  watchface: {run: [./run-on-qemu, apps/watchface.js, "{heap}"], budget: 160 KiB}
  json: {run: [./run-on-qemu, apps/json.js, "{heap}"]}
  strings: {run: [./run-on-qemu, apps/strings.js, "{heap}"]}
  steps: {run: [./run-on-qemu, apps/steps.js, "{heap}"]}
