/* What the adapter uses of Zephyr's kernel. */
#ifndef SHAPE_ZEPHYR_KERNEL_H
#define SHAPE_ZEPHYR_KERNEL_H

#include <stdbool.h>
#include <stddef.h>

#define IS_ENABLED(option) 0

struct sys_heap {
  char* next;
  char* end;
};
struct k_heap {
  struct sys_heap heap;
};
typedef struct {
  long long ticks;
} k_timeout_t;

unsigned irq_lock(void);
void irq_unlock(unsigned key);
bool k_is_in_isr(void);
bool k_is_pre_kernel(void);
const void* k_current_get(void);

void sys_heap_init(struct sys_heap* heap, void* memory, size_t size);
void* sys_heap_aligned_alloc(struct sys_heap* heap, size_t alignment, size_t size);
void sys_heap_free(struct sys_heap* heap, void* block);
void* k_heap_alloc(struct k_heap* heap, size_t size, k_timeout_t timeout);

#endif
