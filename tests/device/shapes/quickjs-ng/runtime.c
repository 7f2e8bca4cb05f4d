/* A runtime in the shape of quickjs-ng. With ARENA, it cuts its blocks from one of that size. */
#include "quickjs.h"

struct JSRuntime {
  JSMallocFunctions functions;
  void* opaque;
  char* arena;
  size_t used;
};

JSRuntime* JS_NewRuntime2(const JSMallocFunctions* functions, void* opaque) {
  JSRuntime* runtime = functions->js_calloc(opaque, 1, sizeof *runtime);
  if (!runtime) return NULL;
  runtime->functions = *functions;
  runtime->opaque = opaque;
  (void)functions->js_malloc_usable_size(runtime);
  return runtime;
}

void JS_SetGCThreshold(JSRuntime* runtime, size_t threshold) {
  (void)runtime;
  (void)threshold;
}

void* js_malloc_rt(JSRuntime* runtime, size_t size) {
  if (!ARENA) return runtime->functions.js_malloc(runtime->opaque, size);
  if (!runtime->arena) runtime->arena = runtime->functions.js_malloc(runtime->opaque, ARENA);
  runtime->used += size;
  return runtime->arena + runtime->used - size;
}

void js_free_rt(JSRuntime* runtime, void* block) {
  if (!ARENA) runtime->functions.js_free(runtime->opaque, block);
}
