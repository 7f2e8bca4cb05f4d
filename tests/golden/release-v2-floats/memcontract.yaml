version: 1
targets:
  watch: {build: build}
apis:
  "api_*": {}
