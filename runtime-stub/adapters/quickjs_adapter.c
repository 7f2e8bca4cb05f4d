/* QuickJS leaves its statistics and its memory limit to the allocator's functions. */
#include "memcontract/quickjs.h"

static void* quickjs_call(JSMallocState* totals, void* old, size_t size, const void* site) {
  memcontract_quickjs* adapter = (memcontract_quickjs*)totals->opaque;
  const memcontract_allocator* allocator = &adapter->allocator;
  const size_t others = totals->malloc_size - (old ? allocator->size_of(old) : 0);
  if (size && (size > totals->malloc_limit || others > totals->malloc_limit - size)) {
    memcontract_allocated(allocator->heap, NULL, size, 0, site);
    return NULL;
  }
  if (size && adapter->runtime && adapter->collect_every &&
      ++adapter->since_collection >= adapter->collect_every) {
    adapter->since_collection = 0;
    JS_SetGCThreshold(adapter->runtime, 0);
  }
  void* block = memcontract_allocator_call(allocator, old, size, site);
  if (block || !size) {
    totals->malloc_size = others + (block ? allocator->size_of(block) : 0);
    totals->malloc_count = totals->malloc_count - (old != NULL) + (block != NULL);
  }
  return block;
}

static void* quickjs_allocate(JSMallocState* totals, size_t size) {
  /* To QuickJS, null always means that memory ran out. */
  return quickjs_call(totals, NULL, size ? size : 1, MEMCONTRACT_CALLER);
}

static void quickjs_free(JSMallocState* totals, void* block) {
  quickjs_call(totals, block, 0, NULL);
}

static void* quickjs_resize(JSMallocState* totals, void* old, size_t size) {
  return quickjs_call(totals, old, size, MEMCONTRACT_CALLER);
}

JSRuntime* memcontract_quickjs_create(memcontract_quickjs* adapter) {
  /* The two function types differ only in a const. */
  const JSMallocFunctions functions = {quickjs_allocate, quickjs_free, quickjs_resize,
                                       (size_t (*)(const void*))(void (*)(void))adapter->allocator.size_of};
  adapter->runtime = NULL;
  adapter->since_collection = 0;
  return adapter->runtime = JS_NewRuntime2(&functions, adapter);
}
