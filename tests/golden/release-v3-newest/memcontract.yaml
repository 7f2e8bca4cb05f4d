version: 1
targets:
  watch: {build: build, heap: newlib-nano}
apis:
  "api_*": {}
stack:
  api_buffer: {}
library_stack: {malloc: 64}
