/* As in Zephyr, a k_heap calls its sys_heap from another file. */
#include <zephyr/kernel.h>

void* k_heap_alloc(struct k_heap* heap, size_t size, k_timeout_t timeout) {
  (void)timeout;
  const unsigned key = irq_lock();
  void* block = sys_heap_aligned_alloc(&heap->heap, sizeof(void*), size);
  irq_unlock(key);
  return block;
}
