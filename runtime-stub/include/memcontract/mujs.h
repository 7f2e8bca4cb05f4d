/* Records a MuJS state. Compile adapters/mujs_adapter.c. */
#ifndef MEMCONTRACT_MUJS_H
#define MEMCONTRACT_MUJS_H

#include <mujs.h>

#include "allocator.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct memcontract_mujs {
  memcontract_allocator allocator;
  /* Unless it is 0, scripts get a global gc(), and memcontract_mujs_collect() collects after this many
   * allocations. MuJS has no way to force more from outside. Built with -DJS_GCFACTOR=1, it collects by
   * itself after each instruction that allocates, and the live peak counts only the garbage of one
   * instruction. */
  unsigned collect_every;

  /* The adapter's own. */
  unsigned since_collection;
} memcontract_mujs;

/* In place of js_newstate(), after memcontract_start(). The struct must outlive the state. */
js_State* memcontract_mujs_create(memcontract_mujs* adapter, int flags);

/* Collects garbage if that is due. Call it where js_gc() is safe: between scripts, or in a binding. */
void memcontract_mujs_collect(memcontract_mujs* adapter, js_State* state);

#ifdef __cplusplus
}
#endif

#endif
