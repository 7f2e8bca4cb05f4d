/* Runs the script in a file on MuJS or QuickJS, within a limit on its live bytes: engine_runner FILE BYTES.
 * With UNRECORDED, it prints no trace. */
#include <stdio.h>
#include <stdlib.h>

#include "board.h"

#if defined(MUJS)
#include <memcontract/mujs.h>
#else
#include <memcontract/quickjs.h>
#endif

static char source[1 << 16];
static size_t room;

/* Each block keeps its request in front of it, so that the limit counts exactly what was asked for. */
typedef union header {
  size_t size;
  long double alignment;
} header;

static size_t size_of(void* block) {
  return block ? ((header*)block)[-1].size : 0;
}

static void* limited_resize(void* old, size_t size) {
  if (size > room + size_of(old)) return NULL;
  room += size_of(old) - size;
  header* block = realloc(old ? (header*)old - 1 : NULL, sizeof *block + size);
  if (!block) abort();
  block->size = size;
  return block + 1;
}

static void limited_release(void* block) {
  room += size_of(block);
  free((header*)block - 1);
}

static const memcontract_allocator allocator = {limited_resize, limited_release, size_of};

#if defined(MUJS)

static bool run(size_t length) {
  static memcontract_mujs adapter;
  (void)length;
  adapter.allocator = allocator;
  adapter.collect_every = COLLECT_EVERY;
  js_State* engine = memcontract_mujs_create(&adapter, 0);
  return engine && js_dostring(engine, source) == 0;
}

#else

static bool run(size_t length) {
  static memcontract_quickjs adapter;
  adapter.allocator = allocator;
  adapter.collect_every = COLLECT_EVERY;
  JSRuntime* runtime = memcontract_quickjs_create(&adapter);
  JSContext* engine = runtime ? JS_NewContext(runtime) : NULL;
  return engine && !JS_IsException(JS_Eval(engine, source, length, "app.js", JS_EVAL_TYPE_GLOBAL));
}

#endif

int main(int count, char** words) {
  FILE* file = count == 3 ? fopen(words[1], "rb") : NULL;
  if (!file) return 2;
  const size_t length = fread(source, 1, sizeof source - 1, file);
  fclose(file);
  room = strtoul(words[2], NULL, 10);
#ifndef UNRECORDED
  memcontract_start(board_config());
#endif
  const bool has_run = run(length);
#ifndef UNRECORDED
  memcontract_stop();
#endif
  return has_run ? 0 : 1;
}
