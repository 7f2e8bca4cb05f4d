/* mJS 2. It takes blocks of cells and its buffers from its host, so a script needs whole blocks. */
#include "shipped.h"

typedef uint64_t value;

void* mjs_create(void);
int mjs_exec(void* engine, const char* source, value* result);
const char* mjs_strerror(void* engine, int error);
void mjs_sprintf(value v, void* engine, char* text, size_t size);
void mjs_gc(void* engine, int is_full);

static void* engine;
static value result;
static int error;

void* memcontract_wrap_mjs_create(void) {
  return engine = mjs_create();
}

void* memcontract_engine(void) {
  return engine;
}

void* memcontract_create(size_t heap) {
  (void)heap;
  return engine = mjs_create();
}

int memcontract_evaluate(const char* script, size_t length) {
  (void)length;
  error = mjs_exec(engine, script, &result);
  return error != 0;
}

const char* memcontract_result(void) {
  static char text[longest_result];
  if (error != 0) return mjs_strerror(engine, error);
  mjs_sprintf(result, engine, text, sizeof text);
  return text;
}

void memcontract_collect(void) {
  mjs_gc(engine, 1);
}
