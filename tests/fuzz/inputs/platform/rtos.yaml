name: rtos
versions: ["1.0"]
recognise: {all: [os_start], any: ["os_*"], none: [other]}
library: [freertos.c, ./rtos.c]
heap: [{model: tlsf, when: tlsf_malloc}, {header: 8, unit: 8}]
heaps: {kernel: {symbol: os_heap}}
types: [cell]
api_headers: [include/os.h]
allocators:
  os_alloc: &alloc {arguments: 3, pool: 1, size: 2, caps: 3, prefix: 4}
  os_get: [*alloc, {arguments: 2, output: 1, size: 2, zeroes: true, listed_only: true}]
  os_copy: {string: 1, longest: 2, from: libc}
  os_free: {frees: 1}
