version: 1
targets:
  watch: {build: build, heap: newlib-nano}
allocators:
  kernel_alloc: {size: 1, heap: tlsf, tier: internal}
types:
  timer: {budget: 16, pad: struct}
  header: {frozen: true}
