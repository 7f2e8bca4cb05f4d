/* Every way into newlib's heap ends in one of five `_r` functions, and those call each other: realloc may
 * call malloc and free. Only the outermost is recorded. The plain functions are wrapped just to learn their
 * caller. */
#include "memcontract/newlib.h"

#include <malloc.h>
#include <reent.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names */
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* old, size_t size);
void* __real_memalign(size_t alignment, size_t size);
void* __real__malloc_r(struct _reent* r, size_t size);
void* __real__calloc_r(struct _reent* r, size_t count, size_t size);
void* __real__realloc_r(struct _reent* r, void* old, size_t size);
void* __real__memalign_r(struct _reent* r, size_t alignment, size_t size);
void __real__free_r(struct _reent* r, void* block);

/* Link-time optimisation cannot see that these are called. */
#define WRAPPER __attribute__((used, noinline))

enum { MALLOC = 1, CALLOC = 2, REALLOC = 4, MEMALIGN = 8, FREE = 16 };

/* Volatile, since the compiler believes that malloc() touches none of the program's variables. */
static volatile struct {
  memcontract_budget* budget;
  const void* site;
  unsigned heap;
  uint8_t depth;
  uint8_t reached; /* the hooks that a trial got to */
  bool trying;
  bool attached;
} hooks;

static void enter_plain(const void* site) {
  __malloc_lock(_REENT);
  hooks.site = site;
}

static void* leave_plain(void* block) {
  hooks.site = NULL;
  __malloc_unlock(_REENT);
  return block;
}

WRAPPER void* __wrap_malloc(size_t size) {
  enter_plain(MEMCONTRACT_CALLER);
  return leave_plain(__real_malloc(size));
}

WRAPPER void* __wrap_calloc(size_t count, size_t size) {
  enter_plain(MEMCONTRACT_CALLER);
  return leave_plain(__real_calloc(count, size));
}

WRAPPER void* __wrap_realloc(void* old, size_t size) {
  enter_plain(MEMCONTRACT_CALLER);
  return leave_plain(__real_realloc(old, size));
}

WRAPPER void* __wrap_memalign(size_t alignment, size_t size) {
  enter_plain(MEMCONTRACT_CALLER);
  return leave_plain(__real_memalign(alignment, size));
}

static size_t counted_size(struct _reent* r, void* block) {
  return hooks.budget && block ? _malloc_usable_size_r(r, block) : 0;
}

/* `detail` is calloc's count or memalign's alignment. */
static void* pass_on(struct _reent* r, unsigned hook, void* old, size_t detail, size_t size,
                     const void* site) {
  void* block = NULL;
  __malloc_lock(r);
  if (hooks.trying) {
    hooks.reached = (uint8_t)(hooks.reached | hook);
    __malloc_unlock(r);
    return NULL;
  }
  const bool counts = hooks.depth++ == 0 && hooks.attached;
  const size_t old_size = counts ? counted_size(r, old) : 0;
  if (hook == MALLOC) block = __real__malloc_r(r, size);
  if (hook == CALLOC) block = __real__calloc_r(r, detail, size);
  if (hook == REALLOC) block = __real__realloc_r(r, old, size);
  if (hook == MEMALIGN) block = __real__memalign_r(r, detail, size);
  if (hook == FREE) __real__free_r(r, old);
  if (counts) {
    if (hook == CALLOC && __builtin_mul_overflow(detail, size, &size)) size = SIZE_MAX;
    if (hook == MEMALIGN) memcontract_note(hooks.heap, MEMCONTRACT_NOTE_ALIGNMENT, 0, detail, NULL);
    memcontract_resized(hooks.heap, old, block, size, hooks.site ? hooks.site : site);
    if (block || !size) memcontract_budget_change(hooks.budget, old_size, counted_size(r, block));
  }
  --hooks.depth;
  __malloc_unlock(r);
  return block;
}

WRAPPER void* __wrap__malloc_r(struct _reent* r, size_t size) {
  return pass_on(r, MALLOC, NULL, 0, size, MEMCONTRACT_CALLER);
}

WRAPPER void* __wrap__calloc_r(struct _reent* r, size_t count, size_t size) {
  return pass_on(r, CALLOC, NULL, count, size, MEMCONTRACT_CALLER);
}

WRAPPER void* __wrap__realloc_r(struct _reent* r, void* old, size_t size) {
  return pass_on(r, REALLOC, old, 0, size, MEMCONTRACT_CALLER);
}

WRAPPER void* __wrap__memalign_r(struct _reent* r, size_t alignment, size_t size) {
  return pass_on(r, MEMALIGN, NULL, alignment, size, MEMCONTRACT_CALLER);
}

WRAPPER void __wrap__free_r(struct _reent* r, void* block) {
  pass_on(r, FREE, block, 0, 0, NULL);
}
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */

bool memcontract_newlib_attach(unsigned heap, memcontract_budget* budget) {
  /* Through volatile pointers, or the compiler would remove calls whose result is only freed. */
  void* (*volatile const allocate)(size_t) = malloc;
  void* (*volatile const allocate_zeroed)(size_t, size_t) = calloc;
  void* (*volatile const resize)(void*, size_t) = realloc;
  void* (*volatile const allocate_aligned)(size_t, size_t) = memalign;
  void (*volatile const release)(void*) = free;

  __malloc_lock(_REENT);
  hooks.reached = 0;
  hooks.trying = true;
  release(allocate(1));
  release(allocate_zeroed(1, 1));
  release(resize(NULL, 1));
  release(allocate_aligned(8, 1));
  hooks.trying = false;
  const bool sound = hooks.reached == (MALLOC | CALLOC | REALLOC | MEMALIGN | FREE);
  if (!sound) memcontract_fault("malloc gets past the hooks; see memcontract/newlib.h");
  hooks.heap = heap;
  hooks.budget = budget;
  hooks.attached = true;
  __malloc_unlock(_REENT);
  return sound;
}
