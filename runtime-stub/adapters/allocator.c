#include "memcontract/allocator.h"

static size_t budgeted_size(const memcontract_allocator* allocator, void* block) {
  return allocator->budget && allocator->size_of && block ? allocator->size_of(block) : 0;
}

void* memcontract_allocator_call(const memcontract_allocator* allocator, void* old, size_t size,
                                 const void* site) {
  const size_t old_size = budgeted_size(allocator, old);
  void* block = NULL;
  if (size) {
    block = allocator->resize(old, size);
  } else if (old) {
    allocator->release(old);
  }
  if (!allocator->records_itself) memcontract_resized(allocator->heap, old, block, size, site);
  if (!block && size) return NULL;
  const size_t new_size = budgeted_size(allocator, block);
  if (new_size < size && memcontract_budget_fault(allocator->budget))
    memcontract_fault("size_of gives less than a block holds: the budget is blind");
  memcontract_budget_change(allocator->budget, old_size, new_size);
  return block;
}
