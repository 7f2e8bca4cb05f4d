/* The allocator that an engine's adapter passes requests on to. Compile adapters/allocator.c and budget.c. */
#ifndef MEMCONTRACT_ALLOCATOR_H
#define MEMCONTRACT_ALLOCATOR_H

#include "budget.h"
#include "recorder.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct memcontract_allocator {
  void* (*resize)(void* old, size_t size); /* such as realloc; `old` may be null, and the size is never 0 */
  void (*release)(void* block);            /* such as free */
  /* Such as malloc_usable_size; may be null if there is no budget. Less than was asked for is a fault. */
  size_t (*size_of)(void* block);
  memcontract_budget* budget; /* may be null */
  unsigned heap;
  /* These functions record their own events, as newlib's do once attached. The adapter then adds only types.
   * Threads that share an allocator need this, so that events are recorded under its lock. */
  bool records_itself;
} memcontract_allocator;

/* Allocates, resizes or, with a size of 0, frees; and records that. */
void* memcontract_allocator_call(const memcontract_allocator* allocator, void* old, size_t size,
                                 const void* site);

#ifdef __cplusplus
}
#endif

#endif
