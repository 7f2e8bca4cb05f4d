# Every key of version 1. Contracts like this one must keep opening.
version: 1
targets:
  watch:
    build: build/watch
    heap: newlib-nano
    elf: build/watch/fw.elf
    configure: [cmake, --preset, watch]
    types: {js_string: 28, js_timer: 40, only_here: 8}
  band:
    build: build/band/compile_commands.json
    heap: {header: 4, unit: 8, minimum: 16, power_of_two: false}
    elf: [build/band/fw.elf]
baselines: releases
retired: {"0.9": No device runs it., 0.10: Recalled.}
exclude: ["tests/**"]
allocators:
  app_alloc: {size: 1}
  kernel_calloc: {count: 2, size: 3, heap: tlsf, tier: internal}
types:
  js_string: 24
  js_timer: {budget: 32, pad: struct}
  frame_buffer: 8 KiB
  bytecode_header: {frozen: true}
  js_closure: {was: js_function}
  list_node: {type: node, file: src/list.c}
  "debug_*": {tier: internal}
rules: {new-heap-type: error, assert-missing: off}
waivers:
  - {rule: type-grew, subject: js_string, up_to: 28, releases: [1.10], target: watch, reason: Caches the index.}
generations: [sdk2, sdk3]
groups:
  properties: {was: {property: 2}, now: {property_pair: 1}}
apis:
  "timer_*": {}
  window_create: {budget: 256}
calls: {dispatch: ["on_*"]}
static_ram: {budget: 48 KiB}
stack: {app_main: 2 KiB}
library_stack: {memcpy: 16}
workloads:
  watchface: {run: [./run, "{heap}"], budget: 132 KiB, heap: 256 KiB, timeout: 30, target: watch}
  weather: {trace: weather.trace, margin: {live_peak: 64, high_water: 2%}}
field_traces: traces/
reserve:
  total: 8 KiB
  grants: {"1.0": 2 KiB}
