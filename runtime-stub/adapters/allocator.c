#include "memcontract/allocator.h"

static size_t budgeted_size(const memcontract_allocator* allocator, void* block) {
  return allocator->budget && block ? allocator->size_of(block) : 0;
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
  if (block || !size) memcontract_budget_change(allocator->budget, old_size, budgeted_size(allocator, block));
  return block;
}
