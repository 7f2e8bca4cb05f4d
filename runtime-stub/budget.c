#include "memcontract/budget.h"

#include <stdint.h>

#include "memcontract/platform.h"

void memcontract_budget_change(memcontract_budget* budget, size_t freed, size_t allocated) {
  if (!budget) return;
  const unsigned saved = MEMCONTRACT_LOCK();
  const size_t before = budget->live;
  /* A block from before the counting began can free more than is live. */
  const size_t live = (freed < before ? before - freed : 0) + allocated;
  budget->live = live;
  if (live > budget->peak) budget->peak = live;
  MEMCONTRACT_UNLOCK(saved);
  if (live > budget->limit && before <= budget->limit && budget->exceeded) budget->exceeded(budget, live);
}

bool memcontract_budget_fault(memcontract_budget* budget) {
  if (!budget) return false;
  const unsigned saved = MEMCONTRACT_LOCK();
  const bool is_first = !budget->faulty;
  budget->faulty = true;
  MEMCONTRACT_UNLOCK(saved);
  if (is_first && budget->exceeded) budget->exceeded(budget, SIZE_MAX);
  return is_first;
}
