#include "memcontract/mujs.h"

/* MuJS 1.1 and later collect when a counter passes a threshold, and neither is in its API. They are
 * neighbours in js_State, and a collection leaves the threshold at five times the counter. Null unless one
 * pair fits. */
static unsigned* find_threshold(js_State* state, size_t size) {
  enum { FACTOR = 5, FEWEST_BUILT_INS = 100, MOST_BUILT_INS = 100000 };
  unsigned* const words = (unsigned*)(void*)state;
  unsigned* found = NULL;
  js_gc(state, 0);
  for (size_t i = 1; i < size / sizeof *words; ++i) {
    if (words[i - 1] < FEWEST_BUILT_INS || words[i - 1] > MOST_BUILT_INS) continue;
    if (words[i] != FACTOR * words[i - 1]) continue;
    if (found) return NULL;
    found = &words[i];
  }
  return found;
}

static void* mujs_allocate(void* data, void* old, int size) {
  memcontract_mujs* adapter = (memcontract_mujs*)data;
  if (!adapter->state_size) adapter->state_size = (size_t)size; /* the state comes first */
  if (size && adapter->threshold && ++adapter->since_collection >= adapter->collect_every) {
    adapter->since_collection = 0;
    *adapter->threshold = 0;
  }
  return memcontract_allocator_call(&adapter->allocator, old, (size_t)size, MEMCONTRACT_CALLER);
}

js_State* memcontract_mujs_create(memcontract_mujs* adapter, int flags) {
  adapter->state_size = 0;
  adapter->threshold = NULL;
  adapter->since_collection = 0;
  js_State* state = js_newstate(mujs_allocate, adapter, flags);
  if (state && adapter->collect_every) {
    adapter->threshold = find_threshold(state, adapter->state_size);
    if (!adapter->threshold) memcontract_fault("collect_every does not work with this MuJS");
  }
  return state;
}
