recognise: {all: [kernel_malloc, task_malloc]}
heap: pebble
