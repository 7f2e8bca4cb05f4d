/* Bellard's QuickJS leaves its statistics and its memory limit to the allocator's functions, and quickjs-ng
 * keeps them itself. Recent versions of both cut small blocks from arenas, which the allocator sees only
 * whole. */
#include "memcontract/platform.h"
#include "memcontract/quickjs.h"

/* QuickJS gives its size function no context, and calls it through a type of its own. So each different
 * `size_of` gets a function of that type. */
enum { QUICKJS_SIZE_FUNCTIONS = 4 };
typedef size_t (*quickjs_size_function)(const void* block);
static size_t (*quickjs_size_of[QUICKJS_SIZE_FUNCTIONS])(void* block);

#define QUICKJS_SIZE_FUNCTION(n)                         \
  static size_t quickjs_size_##n(const void* block) {    \
    return block ? quickjs_size_of[n]((void*)block) : 0; \
  }
QUICKJS_SIZE_FUNCTION(0)
QUICKJS_SIZE_FUNCTION(1)
QUICKJS_SIZE_FUNCTION(2)
QUICKJS_SIZE_FUNCTION(3)

/* Null if all are taken. */
static quickjs_size_function quickjs_size_function_for(size_t (*size_of)(void* block)) {
  static const quickjs_size_function functions[QUICKJS_SIZE_FUNCTIONS] = {quickjs_size_0, quickjs_size_1,
                                                                          quickjs_size_2, quickjs_size_3};
  const unsigned saved = MEMCONTRACT_LOCK();
  unsigned n = 0;
  while (n < QUICKJS_SIZE_FUNCTIONS && quickjs_size_of[n] && quickjs_size_of[n] != size_of) ++n;
  if (n < QUICKJS_SIZE_FUNCTIONS) quickjs_size_of[n] = size_of;
  MEMCONTRACT_UNLOCK(saved);
  return n < QUICKJS_SIZE_FUNCTIONS ? functions[n] : NULL;
}

static void* quickjs_pass_on(memcontract_quickjs* adapter, void* old, size_t size, const void* site) {
  if (size) ++adapter->requests;
  if (size && adapter->runtime && adapter->collect_every &&
      ++adapter->since_collection >= adapter->collect_every) {
    adapter->since_collection = 0;
    JS_SetGCThreshold(adapter->runtime, 0);
  }
  void* block = memcontract_allocator_call(&adapter->allocator, old, size, site);
  const bool is_first = block && adapter->requests == 1;
  if (is_first && adapter->allocator.size_of(block) < size)
    memcontract_fault("size_of gives less than a block holds, and QuickJS needs it");
  return block;
}

/* To QuickJS, null always means that memory ran out. */
static size_t quickjs_at_least_one(size_t size) {
  return size ? size : 1;
}

#if defined(QUICKJS_NG) || defined(QJS_VERSION_MAJOR)

#include <string.h>

#define QUICKJS_ARENA_FAULT "arenas hide the blocks: FORCE_GC_AT_MALLOC, or accept_arenas"

static void* quickjs_allocate_zeroed(void* adapter, size_t count, size_t size) {
  const size_t total = size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
  void* block =
      quickjs_pass_on((memcontract_quickjs*)adapter, NULL, quickjs_at_least_one(total), MEMCONTRACT_CALLER);
  return block ? memset(block, 0, total) : NULL;
}

static void* quickjs_allocate(void* adapter, size_t size) {
  return quickjs_pass_on((memcontract_quickjs*)adapter, NULL, quickjs_at_least_one(size), MEMCONTRACT_CALLER);
}

static void quickjs_free(void* adapter, void* block) {
  quickjs_pass_on((memcontract_quickjs*)adapter, block, 0, NULL);
}

static void* quickjs_resize(void* adapter, void* old, size_t size) {
  return quickjs_pass_on((memcontract_quickjs*)adapter, old, size, MEMCONTRACT_CALLER);
}

static JSMallocFunctions quickjs_functions(quickjs_size_function size_of) {
  return (JSMallocFunctions){quickjs_allocate_zeroed, quickjs_allocate, quickjs_free, quickjs_resize,
                             size_of};
}

#else

#define QUICKJS_ARENA_FAULT "this QuickJS hides its blocks in arenas; see accept_arenas"

static void* quickjs_call(JSMallocState* totals, void* old, size_t size, const void* site) {
  memcontract_quickjs* adapter = (memcontract_quickjs*)totals->opaque;
  const memcontract_allocator* allocator = &adapter->allocator;
  const size_t others = totals->malloc_size - (old ? allocator->size_of(old) : 0);
  if (size && (size > totals->malloc_limit || others > totals->malloc_limit - size)) {
    memcontract_allocated(allocator->heap, NULL, size, 0, site);
    return NULL;
  }
  void* block = quickjs_pass_on(adapter, old, size, site);
  if (block || !size) {
    totals->malloc_size = others + (block ? allocator->size_of(block) : 0);
    totals->malloc_count = totals->malloc_count - (old != NULL) + (block != NULL);
  }
  return block;
}

static void* quickjs_allocate(JSMallocState* totals, size_t size) {
  return quickjs_call(totals, NULL, quickjs_at_least_one(size), MEMCONTRACT_CALLER);
}

static void quickjs_free(JSMallocState* totals, void* block) {
  quickjs_call(totals, block, 0, NULL);
}

static void* quickjs_resize(JSMallocState* totals, void* old, size_t size) {
  return quickjs_call(totals, old, size, MEMCONTRACT_CALLER);
}

static JSMallocFunctions quickjs_functions(quickjs_size_function size_of) {
  return (JSMallocFunctions){quickjs_allocate, quickjs_free, quickjs_resize, size_of};
}

#endif

/* Of two small blocks, at most one needs a new arena. */
static void quickjs_try_hooks(memcontract_quickjs* adapter, JSRuntime* runtime) {
  enum { SMALL = 16 };
  const unsigned before = adapter->requests;
  void* first = js_malloc_rt(runtime, SMALL);
  void* second = js_malloc_rt(runtime, SMALL);
  const bool has_arenas = first && second && adapter->requests - before < 2;
  if (has_arenas && !adapter->accept_arenas) memcontract_fault(QUICKJS_ARENA_FAULT);
  js_free_rt(runtime, second);
  js_free_rt(runtime, first);
}

JSRuntime* memcontract_quickjs_create(memcontract_quickjs* adapter) {
  adapter->runtime = NULL;
  adapter->since_collection = adapter->requests = 0;
  const quickjs_size_function size_of =
      adapter->allocator.size_of ? quickjs_size_function_for(adapter->allocator.size_of) : NULL;
  if (!size_of) {
    memcontract_fault("QuickJS needs a size_of, and at most 4 different ones");
    return NULL;
  }
  const JSMallocFunctions functions = quickjs_functions(size_of);
  JSRuntime* runtime = JS_NewRuntime2(&functions, adapter);
  if (runtime && MEMCONTRACT_RECORDING) quickjs_try_hooks(adapter, runtime);
  return adapter->runtime = runtime;
}
