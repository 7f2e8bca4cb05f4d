/* Espruino 2. Every value is one or more cells of one array. It counts references, and collects cycles when
 * no cell is left. The board is not set up, unless `engine.start` does it. */
#include "shipped.h"

typedef char cell;
enum { error_of_memory = 16, executes_without_error = 1 };

extern char execInfo[];
extern unsigned char jsErrorFlags;
extern unsigned short jsVarFirstEmpty;

void jsvInit(unsigned cells);
unsigned jsvGetMemoryTotal(void);
cell* _jsvGetAddressOf(unsigned reference);
unsigned jsvGetRef(cell* v);
cell* jsvNewWithFlags(int flags);
cell* jsvNewFlatStringOfLength(unsigned length);
size_t jsvGetFlatStringBlocks(cell* string);
_Bool jsvIsFlatString(cell* v);
unsigned jsvGetLastChild(cell* v);
unsigned jsvGetNextSibling(cell* v);
void jsvSetNextSibling(cell* v, unsigned next);
void jsvFreePtrInternal(cell* v);
void jsvFreePtrStringExt(cell* v);
int jsvGarbageCollect(void);
void jsvDefragment(void);
void jsvUnLock(cell* v);
size_t jsvGetString(cell* v, char* text, size_t size);
cell* jsvAsString(cell* v);
void jspInit(void);
cell* jspEvaluate(const char* source, _Bool is_static);
cell* jspGetException(void);
void jsiSoftInit(_Bool was_reset);
void jsiExecuteEvents(void);

static size_t cell_bytes;
static unsigned highest_used;
static cell locked_flat_string[64]; /* a copy of the first cell of one */
static cell* result;

static void took(cell* first, size_t count) {
  if (!first) return;
  const unsigned last = jsvGetRef(first) + (unsigned)count - 1;
  if (last > highest_used) highest_used = last;
  memcontract_took(first, count * cell_bytes, "JsVar");
}

static size_t cells_of(cell* v) {
  return jsvIsFlatString(v) ? 1 + jsvGetFlatStringBlocks(v) : 1;
}

/* A board's collector would pass over thousands of cells that were never used. Here it finds them as one
 * string. */
static int collect_used_cells(void) {
  const unsigned first_unused = highest_used + 1;
  if (memcontract_heap_size() != 0 || first_unused >= jsvGetMemoryTotal()) return jsvGarbageCollect();
  cell* const rest = _jsvGetAddressOf(first_unused);
  cell original[sizeof locked_flat_string];
  memmove(original, rest, cell_bytes);
  *(uint32_t*)memmove(rest, locked_flat_string, cell_bytes) =
      (jsvGetMemoryTotal() - first_unused) * cell_bytes;
  const int freed = jsvGarbageCollect();
  memmove(rest, original, cell_bytes);
  if (jsVarFirstEmpty == 0) jsVarFirstEmpty = first_unused;
  for (unsigned at = jsVarFirstEmpty; at != first_unused; at = jsvGetNextSibling(_jsvGetAddressOf(at))) {
    if (jsvGetNextSibling(_jsvGetAddressOf(at)) == 0) jsvSetNextSibling(_jsvGetAddressOf(at), first_unused);
  }
  return freed;
}

int memcontract_wrap_jsvGarbageCollect(void) {
  const int freed = collect_used_cells();
  for (unsigned at = jsVarFirstEmpty; freed && at != 0 && at <= highest_used;
       at = jsvGetNextSibling(_jsvGetAddressOf(at)))
    memcontract_gave(_jsvGetAddressOf(at), 1);
  return freed;
}

void memcontract_wrap_jsvDefragment(void) {
  jsvDefragment();
  for (unsigned at = 1; at <= highest_used; at++) memcontract_gave(_jsvGetAddressOf(at), 1);
  for (unsigned at = 1; at <= highest_used; at += cells_of(_jsvGetAddressOf(at))) {
    cell* v = _jsvGetAddressOf(at);
    if (MEMBER(unsigned short, v, "JsVarStruct.flags") != 0) took(v, cells_of(v));
  }
}

cell* memcontract_wrap_jsvNewWithFlags(int flags) {
  if (memcontract_should_collect(cell_bytes)) memcontract_wrap_jsvGarbageCollect();
  cell* v = jsvNewWithFlags(flags);
  if (jsErrorFlags & error_of_memory) memcontract_out_of_memory();
  took(v, 1);
  return v;
}

cell* memcontract_wrap_jsvNewFlatStringOfLength(unsigned length) {
  if (memcontract_should_collect(cell_bytes + (length + cell_bytes - 1) / cell_bytes * cell_bytes))
    memcontract_wrap_jsvGarbageCollect();
  cell* string = jsvNewFlatStringOfLength(length);
  if (string) took(string, cells_of(string));
  return string;
}

void memcontract_wrap_jsvFreePtrInternal(cell* v) {
  memcontract_gave(v, 1);
  jsvFreePtrInternal(v);
}

void memcontract_wrap_jsvFreePtrStringExt(cell* v) {
  for (unsigned at = jsvGetLastChild(v); at != 0; at = jsvGetLastChild(_jsvGetAddressOf(at)))
    memcontract_gave(_jsvGetAddressOf(at), 1);
  jsvFreePtrStringExt(v);
}

/* A smaller heap is had by locking the cells above it. */
void memcontract_wrap_jsvInit(unsigned cells) {
  memcontract_set_aside(1);
  jsvInit(cells);
  cell_bytes = _jsvGetAddressOf(2) - _jsvGetAddressOf(1);
  const unsigned usable = (unsigned)(memcontract_heap_size() / cell_bytes);
  const int is_limited = usable > 2 && usable + 2 < jsvGetMemoryTotal();
  cell* below = jsvNewFlatStringOfLength(is_limited ? (usable - 1) * cell_bytes : 1);
  memmove(locked_flat_string, below, cell_bytes);
  if (is_limited) jsvNewFlatStringOfLength((jsvGetMemoryTotal() - usable - 2) * cell_bytes);
  jsvUnLock(below);
  jsvGarbageCollect();
  memcontract_set_aside(0);
}

/* It measures from the end of the variables, and the machine's stack lies below them. */
size_t memcontract_wrap_jsuGetFreeStack(void) {
  return 32 << 10;
}

void* memcontract_engine(void) {
  return cell_bytes ? &cell_bytes : 0;
}

/* The board's devices, its saved code and its libraries' own start need hardware that answers. */
static int is_without_board;
void jswInit(void);
_Bool jsfLoadBootCodeFromFlash(_Bool was_reset);

void memcontract_wrap_jswInit(void) {
  if (!is_without_board) jswInit();
}

_Bool memcontract_wrap_jsfLoadBootCodeFromFlash(_Bool was_reset) {
  return !is_without_board && jsfLoadBootCodeFromFlash(was_reset);
}

void* memcontract_create(size_t heap) {
  (void)heap;
  is_without_board = 1;
  memcontract_wrap_jsvInit(0);
  jspInit();
  jsiSoftInit(1);
  return &cell_bytes;
}

int memcontract_evaluate(const char* script, size_t length) {
  (void)length;
  result = jspEvaluate(script, 0);
  cell* exception = jspGetException();
  if (!exception) return !result && (jsErrorFlags & error_of_memory);
  jsvUnLock(result);
  result = exception;
  MEMBER(unsigned short, execInfo, "JsExecInfo.execute") = executes_without_error;
  return 1;
}

void memcontract_run_jobs(void) {
  jsiExecuteEvents();
  jsvUnLock(jspGetException());
  MEMBER(unsigned short, execInfo, "JsExecInfo.execute") = executes_without_error;
}

const char* memcontract_result(void) {
  static char text[longest_result];
  jsvGetString(jsvAsString(result), text, sizeof text);
  return text;
}

void memcontract_collect(void) {
  jsvUnLock(result);
  result = 0;
  memcontract_wrap_jsvGarbageCollect();
}
