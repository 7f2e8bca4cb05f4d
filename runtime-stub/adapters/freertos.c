/* The kernel's heaps lock by suspending the scheduler, and that nests. So each hook suspends it around the
 * call and its record, which keeps the events in their true order. */
#include "memcontract/freertos.h"

#include <FreeRTOS.h>
#include <task.h>

#ifndef MEMCONTRACT_FREERTOS
#error "memcontract: define MEMCONTRACT_FREERTOS, for recorder.c too; see memcontract/freertos.h"
#endif

enum { MALLOC = 1, FREE = 2 };

static struct {
  memcontract_budget* budget;
  size_t free_bytes; /* after the last call; 0 until the heap sets itself up in its first */
  unsigned heap;
  unsigned depth;
  unsigned reached; /* the hooks that a trial got to */
  bool trying;
  bool attached;
  bool missed;
} hooks;

static bool is_recorded(void) {
  return hooks.attached && hooks.depth == 1;
}

static void report_missed_call(void) {
  if (hooks.missed) return;
  hooks.missed = true;
  memcontract_fault("a call gets past the hooks; see memcontract/freertos.h");
  memcontract_budget_fault(hooks.budget);
}

static void enter(void) {
  vTaskSuspendAll();
  ++hooks.depth;
  if (is_recorded() && xPortGetFreeHeapSize() != hooks.free_bytes) report_missed_call();
}

static void leave(void) {
  if (is_recorded()) hooks.free_bytes = xPortGetFreeHeapSize();
  --hooks.depth;
  (void)xTaskResumeAll();
}

static void* leave_with(void* block, size_t size, const void* site) {
  if (is_recorded()) {
    memcontract_allocated(hooks.heap, block, size, 0, site);
    const size_t left = xPortGetFreeHeapSize();
    const bool was_set_up = left < hooks.free_bytes;
    if (block) memcontract_budget_change(hooks.budget, 0, was_set_up ? hooks.free_bytes - left : size);
  }
  leave();
  return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names */
void* __real_pvPortMalloc(size_t size);
void* __real_pvPortCalloc(size_t count, size_t size) __attribute__((weak)); /* only some heaps have it */
void __real_vPortFree(void* block);

/* Link-time optimisation cannot see that these are called. */
#define WRAPPER __attribute__((used, noinline))

WRAPPER void* __wrap_pvPortMalloc(size_t size) {
  if (hooks.trying) {
    hooks.reached |= MALLOC;
    return NULL;
  }
  enter();
  return leave_with(__real_pvPortMalloc(size), size, MEMCONTRACT_CALLER);
}

WRAPPER void* __wrap_pvPortCalloc(size_t count, size_t size) {
  const size_t total = size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
  enter();
  return leave_with(__real_pvPortCalloc(count, size), total, MEMCONTRACT_CALLER);
}

WRAPPER void __wrap_vPortFree(void* block) {
  if (hooks.trying) {
    hooks.reached |= FREE;
    return;
  }
  enter();
  __real_vPortFree(block);
  if (is_recorded()) {
    memcontract_freed(hooks.heap, block);
    memcontract_budget_change(hooks.budget, xPortGetFreeHeapSize() - hooks.free_bytes, 0);
  }
  leave();
}
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */

bool memcontract_freertos_attach(unsigned heap, memcontract_budget* budget) {
  /* Through volatile pointers, or link-time optimisation could take the hooks for unreachable. */
  void* (*volatile const allocate)(size_t) = pvPortMalloc;
  void (*volatile const release)(void*) = vPortFree;

  vTaskSuspendAll();
  hooks.reached = 0;
  hooks.trying = true;
  release(allocate(1));
  hooks.trying = false;
  hooks.heap = heap;
  hooks.budget = budget;
  hooks.free_bytes = xPortGetFreeHeapSize();
  hooks.missed = false;
  hooks.attached = true;
  const bool sound = hooks.reached == (MALLOC | FREE);
  if (!sound) report_missed_call();
  (void)xTaskResumeAll();
  return sound;
}
