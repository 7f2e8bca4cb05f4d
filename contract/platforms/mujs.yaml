# MuJS takes each block from its host. Three of its names are also QuickJS's, with the same arguments.
versions: ["1.3.7"]
recognise: [js_newstate]
driver: mujs.c
heaps:
  js: {passed_to: js_setlimit, size: 3}
api_headers: [mujs.h]
bindings: [js_newcfunction, js_newcfunctionx, js_newcconstructor]
allocators:
  js_malloc: {arguments: 2, size: 2, listed_only: true}
  js_realloc: {arguments: 3, frees: 2, size: 3, listed_only: true}
  js_free: {arguments: 2, frees: 2, listed_only: true}
  js_State.alloc: &host {arguments: 3, frees: 2, size: 3}
  js_newstate.alloc: *host
  js_regcompx.alloc: *host
