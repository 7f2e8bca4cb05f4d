# mJS takes blocks of cells from calloc, and the size of a cell is a field of its arena.
versions: ["2.20.0, with the changes up to 2026-03-16"]
recognise: [mjs_create]
driver: mjs.c
types: [mjs_object, mjs_property, mjs_ffi_sig]
api_headers: [mjs.h, "mjs_*_public.h"]
bindings: [mjs_mk_foreign_func]
allocators:
  new_object: {arguments: 1, item: mjs_object, listed_only: true}
  new_property: {arguments: 1, item: mjs_property, listed_only: true}
  new_ffi_sig: {arguments: 1, item: mjs_ffi_sig, listed_only: true}
