/* Records a runtime of Bellard's QuickJS. Compile adapters/quickjs_adapter.c. */
#ifndef MEMCONTRACT_QUICKJS_H
#define MEMCONTRACT_QUICKJS_H

#include <quickjs.h>

#include "allocator.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct memcontract_quickjs {
  memcontract_allocator allocator; /* `size_of` is required: QuickJS paces its collector by it */
  /* Collect cycles after every Nth allocation, when the next object is made, which is the only safe place.
   * Other garbage is freed at once anyway. 0 leaves it to QuickJS. */
  unsigned collect_every;

  /* The adapter's own. */
  JSRuntime* runtime;
  unsigned since_collection;
} memcontract_quickjs;

/* In place of JS_NewRuntime(), after memcontract_start(). The struct must outlive the runtime. A request that
 * JS_SetMemoryLimit() refuses is recorded as failed. */
JSRuntime* memcontract_quickjs_create(memcontract_quickjs* adapter);

#ifdef __cplusplus
}
#endif

#endif
