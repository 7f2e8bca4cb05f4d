/* One thread on the host, and a sys_heap that never reuses a block. */
#include <stdio.h>
#include <stdlib.h>
#include <zephyr/drivers/uart.h>
#include <zephyr/kernel.h>

struct device console_device;
static unsigned locks;

unsigned irq_lock(void) {
  return locks++;
}

void irq_unlock(unsigned key) {
  locks = key;
}

bool k_is_in_isr(void) {
  return false;
}

bool k_is_pre_kernel(void) {
  return false;
}

const void* k_current_get(void) {
  return &locks;
}

bool device_is_ready(const struct device* device) {
  return device->ready;
}

/* A writer that could be preempted could lose events. */
void uart_poll_out(const struct device* device, unsigned char byte) {
  if (!device->ready || !locks) abort();
  putchar(byte);
}

void sys_heap_init(struct sys_heap* heap, void* memory, size_t size) {
  heap->next = memory;
  heap->end = heap->next + size;
}

void* sys_heap_aligned_alloc(struct sys_heap* heap, size_t alignment, size_t size) {
  size = (size + alignment - 1) / alignment * alignment;
  if (size > (size_t)(heap->end - heap->next)) return NULL;
  heap->next += size;
  return heap->next - size;
}

void sys_heap_free(struct sys_heap* heap, void* block) {
  (void)heap;
  (void)block;
}
