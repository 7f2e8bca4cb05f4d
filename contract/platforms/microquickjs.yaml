# A compacting heap inside the buffer that JS_NewContext is given. Blocks are whole words, with no header.
versions: ["2025-12-22, with the changes up to 2026-01-15"]
recognise: {any: [JS_NewContext2, JS_NewContext], none: [JS_NewRuntime, JS_NewRuntime2]}
driver: microquickjs.c
heap: {unit: 4}
heaps:
  js: {passed_to: JS_NewContext2, start: 1, size: 2}
  context: {passed_to: JS_NewContext, start: 1, size: 2}    # where the engine is prebuilt
api_headers: [mquickjs.h]
bindings: [JSCFunctionDef.func]
allocators:
  js_malloc: {arguments: 3, size: 2}
  js_mallocz: {arguments: 3, size: 2, zeroes: true}
  js_free: {arguments: 2, frees: 2, listed_only: true}
