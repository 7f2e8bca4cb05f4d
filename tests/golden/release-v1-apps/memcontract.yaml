version: 1
targets:
  watch: {build: build, elf: main.o, heap: newlib-nano}
apis: {open_all: {budget: 256}}
static_ram: {budget: 1 KiB}
stack: {open_all: 256}
library_stack: {malloc: 64}
workloads:
  app: {trace: app.trace, budget: 64 KiB}
