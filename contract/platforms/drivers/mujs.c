/* MuJS 1. It takes each block from its host, and collects by a count of objects, so garbage counts. */
#include "shipped.h"

void* js_newstate(void* allocate, void* data, int flags);
int js_ploadstring(void* state, const char* name, const char* source);
void js_pushundefined(void* state);
int js_pcall(void* state, int arguments);
const char* js_trystring(void* state, int index, const char* otherwise);
void js_pop(void* state, int count);
void js_gc(void* state, int reports);

static void* state;
static int has_result;

void* memcontract_wrap_js_newstate(void* allocate, void* data, int flags) {
  return state = js_newstate(allocate, data, flags);
}

void* memcontract_engine(void) {
  return state;
}

void* memcontract_create(size_t heap) {
  (void)heap;
  return state = js_newstate(0, 0, 0);
}

int memcontract_evaluate(const char* script, size_t length) {
  (void)length;
  has_result = 1;
  if (js_ploadstring(state, SCRIPT_NAME, script)) return 1;
  js_pushundefined(state);
  return js_pcall(state, 0) != 0;
}

const char* memcontract_result(void) {
  return js_trystring(state, -1, "Error");
}

void memcontract_collect(void) {
  js_pop(state, has_result);
  has_result = 0;
  js_gc(state, 0);
}
