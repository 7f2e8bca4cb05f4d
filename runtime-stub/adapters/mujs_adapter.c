/* MuJS may collect only between instructions, and its API has no hook there. So the adapter collects where
 * the engine has handed over: in a function that a script calls, and when the firmware asks. */
#include "memcontract/mujs.h"

static void* mujs_allocate(void* data, void* old, int size) {
  memcontract_mujs* adapter = (memcontract_mujs*)data;
  if (size && adapter->since_collection < adapter->collect_every) ++adapter->since_collection;
  return memcontract_allocator_call(&adapter->allocator, old, (size_t)size, MEMCONTRACT_CALLER);
}

static void mujs_collect_for_script(js_State* state) {
  js_gc(state, 0);
  js_pushundefined(state);
}

static bool mujs_define_gc(js_State* state) {
  if (js_try(state)) {
    js_pop(state, 1);
    return false;
  }
  js_newcfunction(state, mujs_collect_for_script, "gc", 0);
  js_defglobal(state, "gc", JS_DONTENUM);
  js_endtry(state);
  return true;
}

js_State* memcontract_mujs_create(memcontract_mujs* adapter, int flags) {
  adapter->since_collection = 0;
  js_State* state = js_newstate(mujs_allocate, adapter, flags);
  if (!state || !adapter->collect_every) return state;
  if (!mujs_define_gc(state)) {
    js_freestate(state);
    return NULL;
  }
  js_gc(state, 0);
  return state;
}

void memcontract_mujs_collect(memcontract_mujs* adapter, js_State* state) {
  if (!adapter->collect_every || adapter->since_collection < adapter->collect_every) return;
  adapter->since_collection = 0;
  js_gc(state, 0);
}
