/* Records picolibc's malloc, the C library's own calls included. Compile adapters/picolibc.c and link with:
 *
 *   -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=memalign,--wrap=aligned_alloc,--wrap=free
 *
 * Events are recorded under the library's own lock, which a system with threads must supply anyway. */
#ifndef MEMCONTRACT_PICOLIBC_H
#define MEMCONTRACT_PICOLIBC_H

#include "budget.h"
#include "recorder.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Call it right after memcontract_start(); nothing is recorded before. The budget may be null, and counts
 * malloc_usable_size().
 *
 * It first tries each function, without touching the heap. If one gets past the hooks, because a --wrap is
 * missing, it marks the trace as faulty and gives false. */
bool memcontract_picolibc_attach(unsigned heap, memcontract_budget* budget);

#ifdef __cplusplus
}
#endif

#endif
