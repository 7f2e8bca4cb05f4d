/* What the adapter uses of quickjs-ng. */
#ifndef SHAPE_QUICKJS_H
#define SHAPE_QUICKJS_H

#include <stddef.h>

#define QUICKJS_NG 1

typedef struct JSRuntime JSRuntime;
typedef struct JSMallocFunctions {
  void* (*js_calloc)(void* opaque, size_t count, size_t size);
  void* (*js_malloc)(void* opaque, size_t size);
  void (*js_free)(void* opaque, void* block);
  void* (*js_realloc)(void* opaque, void* block, size_t size);
  size_t (*js_malloc_usable_size)(const void* block);
} JSMallocFunctions;

JSRuntime* JS_NewRuntime2(const JSMallocFunctions* functions, void* opaque);
void JS_SetGCThreshold(JSRuntime* runtime, size_t threshold);
void* js_malloc_rt(JSRuntime* runtime, size_t size);
void js_free_rt(JSRuntime* runtime, void* block);

#endif
