/* Duktape 2. It takes each block from its host. */
#include "shipped.h"

void* duk_create_heap(void* allocate, void* resize, void* release, void* data, void* on_fatal);
int duk_eval_raw(void* context, const char* source, size_t length, unsigned flags);
const char* duk_safe_to_lstring(void* context, int index, size_t* length);
void duk_pop(void* context);
void duk_gc(void* context, unsigned flags);

/* Those of duk_peval_lstring(). */
enum { as_eval = 1 << 3, is_safe = 1 << 7, has_no_source_value = 1 << 9, has_no_file_name = 1 << 11 };

static void* context;
static int has_result;

void* memcontract_wrap_duk_create_heap(void* allocate, void* resize, void* release, void* data,
                                       void* on_fatal) {
  return context = duk_create_heap(allocate, resize, release, data, on_fatal);
}

void* memcontract_engine(void) {
  return context;
}

void* memcontract_create(size_t heap) {
  (void)heap;
  return context = duk_create_heap(0, 0, 0, 0, 0);
}

int memcontract_evaluate(const char* script, size_t length) {
  has_result = 1;
  return duk_eval_raw(context, script, length, as_eval | is_safe | has_no_source_value | has_no_file_name) !=
         0;
}

const char* memcontract_result(void) {
  return duk_safe_to_lstring(context, -1, 0);
}

void memcontract_collect(void) {
  if (has_result) duk_pop(context);
  has_result = 0;
  duk_gc(context, 0);
}
