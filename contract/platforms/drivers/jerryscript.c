/* JerryScript 2.0 to 3.0. It has a heap of its own, and collects when that is full. Cells that wait in its
 * pools are not counted, since it gives them back then. */
#include "shipped.h"

typedef uint32_t value;
enum { alignment = 8 };

void jerry_init(int flags);
value jerry_eval(const char* source, size_t length, uint32_t flags);
value jerry_value_to_string(value v);
/* Version 3 renamed these. */
void jerry_release_value(value v);
void jerry_value_free(value v);
_Bool jerry_value_is_error(value v);
_Bool jerry_value_is_exception(value v);
value jerry_get_value_from_error(value v, _Bool releases);
value jerry_exception_value(value v, _Bool releases);
value jerry_run_all_enqueued_jobs(void);
value jerry_run_jobs(void);
uint32_t jerry_substring_to_char_buffer(value v, uint32_t first, uint32_t end, char* text, uint32_t size);
uint32_t jerry_string_to_buffer(value v, int encoding, char* text, uint32_t size);

extern char jerry_global_heap[];
void jmem_heap_init(void);
void* jmem_heap_alloc_block(size_t size);
void* jmem_heap_alloc_block_null_on_error(size_t size);
void* jmem_heap_realloc_block(void* block, size_t old_size, size_t size);
void jmem_heap_free_block(void* block, size_t size);
void* jmem_pools_alloc(size_t size);
void jmem_pools_free(void* block, size_t size);
void ecma_gc_run(int severity);
void jerry_fatal(int code);

static int is_started;
static int is_collecting;
static int has_result;
static value result;

static void collect(void) {
  is_collecting = 1;
  ecma_gc_run(0);
  is_collecting = 0;
}

static size_t aligned(size_t size) {
  return (size + alignment - 1) / alignment * alignment;
}

static void* take(void* (*allocate)(size_t), size_t size) {
  if (!is_collecting && memcontract_should_collect(aligned(size))) collect();
  void* block = allocate(size);
  if (!block && size != 0) memcontract_out_of_memory();
  memcontract_took(block, aligned(size), 0);
  return block;
}

void* memcontract_wrap_jmem_heap_alloc_block(size_t size) {
  return take(jmem_heap_alloc_block, size);
}

void* memcontract_wrap_jmem_heap_alloc_block_null_on_error(size_t size) {
  return take(jmem_heap_alloc_block_null_on_error, size);
}

void* memcontract_wrap_jmem_pools_alloc(size_t size) {
  return take(jmem_pools_alloc, size);
}

void* memcontract_wrap_jmem_heap_realloc_block(void* block, size_t old_size, size_t size) {
  if (aligned(size) > aligned(old_size) && memcontract_should_collect(aligned(size) - aligned(old_size)))
    collect();
  memcontract_expect_size(block, aligned(old_size));
  void* resized = jmem_heap_realloc_block(block, old_size, size);
  if (resized != block) memcontract_gave(block, 1);
  memcontract_took(resized, aligned(size), 0);
  return resized;
}

void memcontract_wrap_jmem_heap_free_block(void* block, size_t size) {
  memcontract_expect_size(block, aligned(size));
  memcontract_gave(block, 1);
  jmem_heap_free_block(block, size);
}

void memcontract_wrap_jmem_pools_free(void* block, size_t size) {
  memcontract_expect_size(block, aligned(size));
  memcontract_gave(block, 1);
  jmem_pools_free(block, size);
}

/* The heap's size is fixed when it is compiled. A smaller one is had by shortening its one free region. */
void memcontract_wrap_jmem_heap_init(void) {
  struct region {
    uint32_t next, size;
  }* const regions = (struct region*)jerry_global_heap;
  jmem_heap_init();
  is_started = 1;
  const size_t heap = memcontract_heap_size() / alignment * alignment;
  if (heap != 0 && heap < sizeof *regions + regions[1].size) regions[1].size = heap - sizeof *regions;
}

void memcontract_wrap_jerry_fatal(int code) {
  enum { out_of_memory = 10 };
  if (code == out_of_memory) memcontract_out_of_memory();
  jerry_fatal(code);
}

void* memcontract_engine(void) {
  return is_started ? &is_started : 0;
}

void* memcontract_create(size_t heap) {
  (void)heap;
  jerry_init(0);
  return &is_started;
}

static int is_version_3(void) {
  return HAS(jerry_value_free);
}

static void release(value v) {
  (is_version_3() ? jerry_value_free : jerry_release_value)(v);
}

static int is_error(value v) {
  return (is_version_3() ? jerry_value_is_exception : jerry_value_is_error)(v);
}

int memcontract_evaluate(const char* script, size_t length) {
  result = jerry_eval(script, length, 0);
  has_result = 1;
  return is_error(result);
}

void memcontract_run_jobs(void) {
  for (int has_failed = 1; has_failed;) {
    const value last = (HAS(jerry_run_jobs) ? jerry_run_jobs : jerry_run_all_enqueued_jobs)();
    has_failed = is_error(last);
    release(last);
  }
}

const char* memcontract_result(void) {
  static char text[longest_result + 1];
  const value plain = is_error(result)
                          ? (is_version_3() ? jerry_exception_value : jerry_get_value_from_error)(result, 0)
                          : result;
  const value string = jerry_value_to_string(plain);
  if (is_error(string)) return 0;
  text[is_version_3() ? jerry_string_to_buffer(string, 0, text, longest_result)
                      : jerry_substring_to_char_buffer(string, 0, longest_result, text, longest_result)] = 0;
  return text;
}

void memcontract_collect(void) {
  if (has_result) release(result);
  has_result = 0;
  collect();
}
