/* Runs each script of the file `scripts` on a new Duktape, and prints what it took. Each script ends in a
 * zero. */
#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
  size_t requests, requested, live, peak;
} heap;

/* Stands before each block. */
union header {
  size_t size;
  double alignment;
};

static void* resize(void* data, void* block, size_t size) {
  (void)data;
  union header* header = block ? (union header*)block - 1 : NULL;
  if (header) heap.live -= header->size;
  if (header && size == 0) {
    free(header);
    return NULL;
  }
  union header* moved = realloc(header, sizeof *header + size);
  if (!moved) abort();
  moved->size = size;
  heap.requests++;
  heap.requested += size;
  heap.live += size;
  if (heap.live > heap.peak) heap.peak = heap.live;
  return moved + 1;
}

static void* allocate(void* data, size_t size) {
  return resize(data, NULL, size);
}

static void release(void* data, void* block) {
  if (block) resize(data, block, 0);
}

int main(void) {
  static char scripts[1 << 20];
  FILE* file = fopen("scripts", "rb");
  if (!file) return 1;
  const char* end = scripts + fread(scripts, 1, sizeof scripts, file);
  fclose(file);
  for (const char* script = scripts; script < end; script += strlen(script) + 1) {
    memset(&heap, 0, sizeof heap);
    duk_context* context = duk_create_heap(allocate, resize, release, NULL, NULL);
    const int threw = duk_peval_lstring(context, script, strlen(script)) != 0;
    printf("%d %u %u %u ", threw, (unsigned)heap.requests, (unsigned)heap.requested, (unsigned)heap.peak);
#ifdef WITH_RESULT
    printf("%s ", duk_safe_to_string(context, -1));
#endif
    duk_pop(context);
    duk_gc(context, 0);
    printf("%u\n", (unsigned)heap.live);
    duk_destroy_heap(context);
  }
  return 0;
}
