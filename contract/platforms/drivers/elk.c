/* Elk 3. It packs its values into one buffer, and can compact that only between statements. */
#include "shipped.h"

typedef uint64_t value;
enum { type_of_error = 6 };

void* js_create(void* memory, size_t size);
value js_eval(void* engine, const char* source, size_t length);
int js_type(value v);
const char* js_str(void* engine, value v);
void js_gc(void* engine);
void js_setgct(void* engine, size_t threshold);
uint32_t js_alloc(void* engine, size_t size);
void js_delete_marked_entities(void* engine);

static void* engine;
static value result;
static int is_compacting;

static char* at_offset(void* own, uint32_t offset) {
  return MEMBER(char*, own, "js.mem") + offset;
}

void* memcontract_wrap_js_create(void* memory, size_t size) {
  if (memcontract_heap_size() != 0) memory = set_aside(size = memcontract_heap_size());
  engine = js_create(memory, size);
  if (!engine) memcontract_out_of_memory();
  memcontract_took(engine, memcontract_sizeof("js"), "js");
  /* On a heap that is barely enough it collects before every statement, so that is what it needs. */
  if (engine && memcontract_heap_size() == 0) js_setgct(engine, 0);
  return engine;
}

uint32_t memcontract_wrap_js_alloc(void* own, size_t size) {
  const uint32_t offset = js_alloc(own, size);
  if (offset == ~0U) memcontract_out_of_memory();
  if (offset != ~0U) memcontract_took(at_offset(own, offset), MEMBER(uint32_t, own, "js.brk") - offset, 0);
  return offset;
}

void memcontract_wrap_js_delete_marked_entities(void* own) {
  const uint32_t old_end = MEMBER(uint32_t, own, "js.brk");
  is_compacting = 1;
  js_delete_marked_entities(own);
  is_compacting = 0;
  const uint32_t end = MEMBER(uint32_t, own, "js.brk");
  memcontract_gave(at_offset(own, end), old_end - end);
}

void* memcontract_wrap_memmove(void* to, const void* from, size_t length) {
  if (is_compacting && length > 0 && (char*)from > (char*)to && (char*)to >= at_offset(engine, 0))
    memcontract_moved(to, from, length);
  return memmove(to, from, length);
}

void* memcontract_engine(void) {
  return engine;
}

void* memcontract_create(size_t heap) {
  enum { roomy_for_elk = 256 << 10 };
  return memcontract_wrap_js_create(heap ? 0 : set_aside(roomy_for_elk), roomy_for_elk);
}

int memcontract_evaluate(const char* script, size_t length) {
  result = js_eval(engine, script, length);
  return js_type(result) == type_of_error;
}

const char* memcontract_result(void) {
  return js_str(engine, result);
}

void memcontract_collect(void) {
  js_gc(engine);
}
