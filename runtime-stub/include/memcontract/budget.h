/* Live and peak bytes against a budget, for devices in the field. It needs neither the recorder nor a port,
 * and works with MEMCONTRACT_RECORDING at 0. The adapters take one; other allocators call it themselves. */
#ifndef MEMCONTRACT_BUDGET_H
#define MEMCONTRACT_BUDGET_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct memcontract_budget {
  size_t limit;
  /* Called each time `live` rises above the limit, with the figure that did. It runs inside the allocator, so
   * it must not allocate. May be null. */
  void (*exceeded)(struct memcontract_budget* budget, size_t live);
  size_t live; /* start both at 0 */
  size_t peak;
  bool faulty; /* the figures mean nothing; see memcontract_budget_fault() */
} memcontract_budget;

/* Counts one allocation, free or resize. Safe from threads and interrupts; a null budget counts nothing. */
void memcontract_budget_change(memcontract_budget* budget, size_t freed, size_t allocated);

/* Says that blocks cannot be counted, so that a budget which stays at 0 is not taken for one that holds. The
 * first time, it sets `faulty`, calls `exceeded` with SIZE_MAX, and gives true. */
bool memcontract_budget_fault(memcontract_budget* budget);

#ifdef __cplusplus
}
#endif

#endif
