version: 1
targets:
  app: {build: build}
types:
  js_timer: {budget: 32, pad: struct}
