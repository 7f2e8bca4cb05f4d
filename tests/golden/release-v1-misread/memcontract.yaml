version: 1
targets:
  watch: {build: build, heap: newlib-nano}
apis:
  "api_*": {}
