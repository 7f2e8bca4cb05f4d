/* picolibc's functions call each other: calloc calls malloc, and realloc may call malloc and free. Only the
 * outermost is recorded. */
#include "memcontract/picolibc.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/lock.h>

#if __STDC_VERSION__ < 201112L
void* aligned_alloc(size_t alignment, size_t size);
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names */
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* old, size_t size);
void* __real_memalign(size_t alignment, size_t size);
void* __real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void* block);

/* Link-time optimisation cannot see that these are called. */
#define WRAPPER __attribute__((used, noinline))

enum { MALLOC = 1, CALLOC = 2, REALLOC = 4, MEMALIGN = 8, ALIGNED_ALLOC = 16, FREE = 32, EVERY_HOOK = 63 };

typedef struct {
  unsigned hook;
  void* old;
  size_t size;
  size_t count;
  size_t alignment;
  const void* site;
} picolibc_call;

/* Volatile, since the compiler believes that malloc() touches none of the program's variables. */
static volatile struct {
  memcontract_budget* budget;
  unsigned heap;
  unsigned depth;
  unsigned reached; /* the hooks that a trial got to */
  bool trying;
  bool attached;
} hooks;

static size_t counted_size(void* block) {
  return hooks.budget && block ? malloc_usable_size(block) : 0;
}

static void* call_library(const picolibc_call* call) {
  if (call->hook == MALLOC) return __real_malloc(call->size);
  if (call->hook == CALLOC) return __real_calloc(call->count, call->size);
  if (call->hook == REALLOC) return __real_realloc(call->old, call->size);
  if (call->hook == MEMALIGN) return __real_memalign(call->alignment, call->size);
  if (call->hook == ALIGNED_ALLOC) return __real_aligned_alloc(call->alignment, call->size);
  __real_free(call->old);
  return NULL;
}

static void* call_and_record(const picolibc_call* call) {
  const size_t old_size = counted_size(call->old);
  ++hooks.depth;
  void* block = call_library(call);
  --hooks.depth;
  size_t size = call->size;
  if (call->hook == CALLOC && __builtin_mul_overflow(call->count, size, &size)) size = SIZE_MAX;
  if (call->alignment && (block || size))
    memcontract_note(hooks.heap, MEMCONTRACT_NOTE_ALIGNMENT, 0, call->alignment, NULL);
  memcontract_resized(hooks.heap, call->old, block, size, call->site);
  if (block || !size) memcontract_budget_change(hooks.budget, old_size, counted_size(block));
  return block;
}

static void* pass_on(picolibc_call call) {
  void* block = NULL;
  __LIBC_LOCK();
  if (hooks.trying) {
    hooks.reached = hooks.reached | call.hook;
  } else {
    block = hooks.attached && hooks.depth == 0 ? call_and_record(&call) : call_library(&call);
  }
  __LIBC_UNLOCK();
  return block;
}

WRAPPER void* __wrap_malloc(size_t size) {
  return pass_on((picolibc_call){.hook = MALLOC, .size = size, .site = MEMCONTRACT_CALLER});
}

WRAPPER void* __wrap_calloc(size_t count, size_t size) {
  return pass_on((picolibc_call){.hook = CALLOC, .size = size, .count = count, .site = MEMCONTRACT_CALLER});
}

WRAPPER void* __wrap_realloc(void* old, size_t size) {
  return pass_on((picolibc_call){.hook = REALLOC, .old = old, .size = size, .site = MEMCONTRACT_CALLER});
}

WRAPPER void* __wrap_memalign(size_t alignment, size_t size) {
  return pass_on(
      (picolibc_call){.hook = MEMALIGN, .size = size, .alignment = alignment, .site = MEMCONTRACT_CALLER});
}

WRAPPER void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  return pass_on((picolibc_call){
      .hook = ALIGNED_ALLOC, .size = size, .alignment = alignment, .site = MEMCONTRACT_CALLER});
}

WRAPPER void __wrap_free(void* block) {
  pass_on((picolibc_call){.hook = FREE, .old = block});
}
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */

bool memcontract_picolibc_attach(unsigned heap, memcontract_budget* budget) {
  /* Through volatile pointers, or the compiler would remove calls whose result is only freed. */
  void* (*volatile const allocate)(size_t) = malloc;
  void* (*volatile const allocate_zeroed)(size_t, size_t) = calloc;
  void* (*volatile const resize)(void*, size_t) = realloc;
  void* (*volatile const allocate_aligned[])(size_t, size_t) = {memalign, aligned_alloc};
  void (*volatile const release)(void*) = free;

  __LIBC_LOCK();
  hooks.reached = 0;
  hooks.trying = true;
  release(allocate(1));
  release(allocate_zeroed(1, 1));
  release(resize(NULL, 1));
  release(allocate_aligned[0](8, 8));
  release(allocate_aligned[1](8, 8));
  hooks.trying = false;
  const bool sound = hooks.reached == EVERY_HOOK;
  if (!sound) memcontract_fault("malloc gets past the hooks; see memcontract/picolibc.h");
  hooks.heap = heap;
  hooks.budget = budget;
  hooks.attached = true;
  __LIBC_UNLOCK();
  return sound;
}
