/* Runs SCRIPT on one engine. The heap is still in use at the end of
 * the trace, and the program prints what the engine and the allocator say of it. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "script.h"

#if defined(DUKTAPE)
#include <memcontract/duktape.h>
#include <memcontract/newlib.h>
#elif defined(MUJS)
#include <memcontract/mujs.h>
#else
#include <memcontract/quickjs.h>
#endif

static memcontract_budget budget;
static unsigned calls;
static unsigned blocks;

static void* counted_resize(void* old, size_t size) {
  ++calls;
  blocks += !old;
  return realloc(old, size);
}

static void counted_release(void* block) {
  ++calls;
  --blocks;
  free(block);
}

static const memcontract_allocator allocator = {
    counted_resize, counted_release, malloc_usable_size, &budget, 0, false};

#if defined(DUKTAPE)

unsigned duktape_strings(memcontract_duktape* adapter);

static int run(unsigned collect_every, unsigned* counted) {
  static memcontract_duktape adapter;
  adapter.allocator = allocator;
  adapter.collect_every = collect_every;
#ifdef OVER_NEWLIB
  adapter.allocator.records_itself = true;
  memcontract_newlib_attach(0, NULL);
#endif
  duk_context* engine = memcontract_duktape_create(&adapter, NULL);
  duk_eval_string(engine, SCRIPT);
  memcontract_duktape_finish(&adapter);
  *counted = duktape_strings(&adapter);
  return duk_get_int(engine, -1);
}

#elif defined(MUJS)

static int run(unsigned collect_every, unsigned* counted) {
  static memcontract_mujs adapter;
  adapter.allocator = allocator;
  adapter.collect_every = collect_every;
  js_State* engine = memcontract_mujs_create(&adapter, 0);
  js_loadstring(engine, "app.js", SCRIPT);
  js_pushundefined(engine);
  js_call(engine, 0);
  *counted = blocks;
  return js_toint32(engine, -1);
}

#else

static int run(unsigned collect_every, unsigned* counted) {
  static memcontract_quickjs adapter;
  adapter.allocator = allocator;
  adapter.collect_every = collect_every;
  JSRuntime* runtime = memcontract_quickjs_create(&adapter);
  JSContext* engine = JS_NewContext(runtime);
  JS_SetMemoryLimit(runtime, 1 << 20);
  int32_t result = 0;
  JS_ToInt32(engine, &result, JS_Eval(engine, SCRIPT, strlen(SCRIPT), "app.js", JS_EVAL_TYPE_GLOBAL));
  JSMemoryUsage usage;
  JS_ComputeMemoryUsage(runtime, &usage);
  *counted = (unsigned)usage.malloc_count;
  return result;
}

#endif

int main(void) {
  unsigned counted;
  memcontract_start(board_config());
  const int result = run(COLLECT_EVERY, &counted);
  memcontract_stop();
  printf("result %d counted %u calls %u blocks %u peak %u\n", result, counted, calls, blocks,
         (unsigned)budget.peak);
  return 0;
}
