/* MicroQuickJS. Its heap and its stack grow towards each other in one buffer, which it compacts when they
 * meet. */
#include "shipped.h"

typedef __UINTPTR_TYPE__ value;
enum { exception = 15, gives_result = 1 };

extern const char js_stdlib[];
void* JS_NewContext2(void* memory, size_t size, const void* library, int is_for_compiling);
value JS_Eval(void* context, const char* source, size_t length, const char* name, int flags);
value JS_GetException(void* context);
const char* JS_ToCString(void* context, value v, void* short_text);
void JS_GC(void* context);
int check_free_mem(void* context, char* stack_bottom, uint32_t size);
void* js_malloc(void* context, uint32_t size, int tag);
void js_free(void* context, void* block);
void* js_shrink(void* context, void* block, uint32_t size);
void gc_compact_heap(void* context);

static void* context;
static value* kept;
static int is_compacting;
/* The stack and the request in progress count as blocks at these addresses. */
static char stack, request;

static size_t in_words(size_t bytes) {
  return (bytes + sizeof(value) - 1) / sizeof(value) * sizeof(value);
}

void* memcontract_wrap_JS_NewContext2(void* memory, size_t size, const void* library, int is_for_compiling) {
  enum { least_size = 1024 };
  if (memcontract_heap_size() != 0) memory = set_aside(size = memcontract_heap_size());
  if (size < least_size) {
    memcontract_out_of_memory();
    return 0;
  }
  context = JS_NewContext2(memory, size, library, is_for_compiling);
  memcontract_took(context, MEMBER(char*, context, "JSContext.heap_base") - (char*)context, "JSContext");
  return context;
}

int memcontract_wrap_check_free_mem(void* engine, char* stack_bottom, uint32_t size) {
  const size_t stack_bytes = MEMBER(char*, engine, "JSContext.stack_top") - stack_bottom;
  const size_t request_bytes = size + MEMBER(uint32_t, engine, "JSContext.min_free_size");
  memcontract_gave(&stack, 1);
  if (memcontract_should_collect(stack_bytes + request_bytes) && context) JS_GC(engine);
  memcontract_took(&stack, stack_bytes, "the stack");
  memcontract_took(&request, request_bytes, 0);
  memcontract_gave(&request, 1);
  const int failure = check_free_mem(engine, stack_bottom, size);
  if (failure) memcontract_out_of_memory();
  return failure;
}

void* memcontract_wrap_js_malloc(void* engine, uint32_t size, int tag) {
  void* block = js_malloc(engine, size, tag);
  memcontract_took(block, in_words(size), 0);
  return block;
}

void memcontract_wrap_js_free(void* engine, void* block) {
  js_free(engine, block);
  memcontract_gave(block, 1);
}

void* memcontract_wrap_js_shrink(void* engine, void* block, uint32_t size) {
  block = js_shrink(engine, block, size);
  memcontract_took(block, in_words(size), 0);
  return block;
}

void memcontract_wrap_gc_compact_heap(void* engine) {
  char* const old_end = MEMBER(char*, engine, "JSContext.heap_free");
  is_compacting = 1;
  gc_compact_heap(engine);
  is_compacting = 0;
  char* const end = MEMBER(char*, engine, "JSContext.heap_free");
  memcontract_gave(end, old_end - end);
}

void* memcontract_wrap_memmove(void* to, const void* from, size_t length) {
  if (is_compacting) memcontract_moved(to, from, length);
  return memmove(to, from, length);
}

void* memcontract_engine(void) {
  return context;
}

void* memcontract_create(size_t heap) {
  return memcontract_wrap_JS_NewContext2(heap ? 0 : set_aside(roomy_heap), roomy_heap, js_stdlib, 0);
}

/* The collector moves values, so the result is kept where it finds it. */
value* JS_AddGCRef(void* context, void* reference);

int memcontract_evaluate(const char* script, size_t length) {
  static value reference[2];
  if (!kept) kept = JS_AddGCRef(context, reference);
  const value result = JS_Eval(context, script, length, SCRIPT_NAME, gives_result);
  *kept = result == exception ? JS_GetException(context) : result;
  return result == exception;
}

const char* memcontract_result(void) {
  static char short_text[16];
  return JS_ToCString(context, *kept, short_text);
}

void memcontract_collect(void) {
  if (kept) *kept = 0;
  memcontract_gave(&stack, 1);
  JS_GC(context);
}
