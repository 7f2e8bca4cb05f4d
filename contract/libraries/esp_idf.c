/* ESP-IDF's additions to FreeRTOS, where they are prebuilt. Its stacks are counted in bytes. */
#include "model.h"

void* pvPortMalloc(size_t size);
void* heap_caps_malloc(size_t size, uint32_t caps);

/* The control block of freertos.c, which frees it. */
static long start_task(void (*task)(void*), void* stack, void* argument, void*** handle) {
  void** control = pvPortMalloc(WORDS(21));
  *control = stack;
  if (handle) *handle = control;
  memcontract_run(task, argument);
  return 1;
}

long xTaskCreatePinnedToCore(void (*task)(void*), const char* name, uint32_t stack_bytes, void* argument,
                             unsigned long priority, void*** handle) {
  (void)name, (void)priority;
  return start_task(task, pvPortMalloc(stack_bytes), argument, handle);
}

long xTaskCreatePinnedToCoreWithCaps(void (*task)(void*), const char* name, uint32_t stack_bytes,
                                     void* argument, unsigned long priority, void*** handle, long core,
                                     uint32_t caps) {
  (void)name, (void)priority, (void)core;
  return start_task(task, heap_caps_malloc(stack_bytes, caps), argument, handle);
}

void* xQueueCreateWithCaps(size_t length, size_t item_size, uint32_t caps) {
  return heap_caps_malloc(WORDS(18) + length * item_size, caps);
}
