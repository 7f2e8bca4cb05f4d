# Elk has no struct for its values: it packs them into the buffer that js_create is given, behind `struct js`.
versions: ["3.0.0"]
recognise: {all: [js_create, js_eval]}
driver: elk.c
heap: {unit: 4}
heaps:
  js: {passed_to: js_create, start: 1, size: 2}
types: [js]
api_headers: [elk.h]
bindings: [js_mkfun]
allocators:
  js_alloc: {arguments: 2, size: 2, listed_only: true}
