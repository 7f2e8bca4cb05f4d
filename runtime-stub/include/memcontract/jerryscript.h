/* Records JerryScript's own heap, from 2.0 to 3.0. Compile adapters/jerryscript_adapter.c and link with:
 *
 *   -Wl,--wrap=jmem_heap_alloc_block,--wrap=jmem_heap_alloc_block_null_on_error
 *   -Wl,--wrap=jmem_heap_realloc_block,--wrap=jmem_heap_free_block
 *   -Wl,--wrap=jmem_pools_alloc,--wrap=jmem_pools_free,--wrap=jmem_pools_collect_empty
 *
 * Build the engine with JERRY_MEM_STATS=1, and neither with LTO nor as a single file: both let calls get past
 * the linker's hooks, and its statistics are how that is noticed. Describe the heap as model "jmem", at
 * &jerry_global_heap. For a high water that does not depend on the heap's size, pin JERRY_GC_LIMIT. */
#ifndef MEMCONTRACT_JERRYSCRIPT_H
#define MEMCONTRACT_JERRYSCRIPT_H

#include <jerryscript.h>

#include "budget.h"
#include "recorder.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct memcontract_jerryscript {
  unsigned heap;
  /* Collect garbage before every Nth allocation; with 1, the live peak counts none. 0 leaves it to the
   * engine. */
  unsigned collect_every;
  memcontract_budget* budget; /* may be null; it counts sizes rounded up to 8 */
} memcontract_jerryscript;

/* In place of jerry_init(), after memcontract_start(). The settings are copied. */
void memcontract_jerryscript_init(const memcontract_jerryscript* settings, jerry_init_flag_t flags);

/* Call it when the app is done, before jerry_cleanup(): a trace without it is never complete. It compares
 * what the hooks saw with the engine's statistics; if they differ, it marks the trace as faulty and gives
 * false. */
bool memcontract_jerryscript_check(void);

#ifdef __cplusplus
}
#endif

#endif
