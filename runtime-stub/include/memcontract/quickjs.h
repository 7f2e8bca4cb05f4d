/* Records a runtime of Bellard's QuickJS or of quickjs-ng. Compile adapters/quickjs_adapter.c. */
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
  /* Recent versions cut blocks of up to 512 bytes from arenas of 4 KiB, and that is a fault unless this is
   * set. The trace then has the arenas: all that the heap gives, but too coarse to show what one object
   * costs. quickjs-ng has none if it is built with -DFORCE_GC_AT_MALLOC, which also collects before each
   * object. */
  bool accept_arenas;

  /* The adapter's own. */
  JSRuntime* runtime;
  unsigned since_collection;
  unsigned requests;
} memcontract_quickjs;

/* In place of JS_NewRuntime(), after memcontract_start(). The struct must outlive the runtime. A request that
 * JS_SetMemoryLimit() refuses is recorded as failed, except by quickjs-ng, which tells no one. */
JSRuntime* memcontract_quickjs_create(memcontract_quickjs* adapter);

#ifdef __cplusplus
}
#endif

#endif
