/* Records newlib's and newlib-nano's malloc, the C library's own calls included. Compile adapters/newlib.c
 * and link with:
 *
 *   -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=memalign
 *   -Wl,--wrap=_malloc_r,--wrap=_calloc_r,--wrap=_realloc_r,--wrap=_memalign_r,--wrap=_free_r
 *
 * Events are recorded under __malloc_lock(), which a system with threads must supply anyway. */
#ifndef MEMCONTRACT_NEWLIB_H
#define MEMCONTRACT_NEWLIB_H

#include "budget.h"
#include "recorder.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Call it right after memcontract_start(); nothing is recorded before. The budget may be null, and counts
 * malloc_usable_size().
 *
 * It first tries each function, without touching the heap. If one gets past the hooks, because a --wrap is
 * missing or the firmware has a malloc of its own, it marks the trace as faulty and gives false. */
bool memcontract_newlib_attach(unsigned heap, memcontract_budget* budget);

#ifdef __cplusplus
}
#endif

#endif
