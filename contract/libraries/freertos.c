/* FreeRTOS, where the kernel is prebuilt. Control blocks have the sizes of version 11 on a Cortex-M in its
 * default configuration with mutexes, and a stack is counted in words as wide as a pointer. */
#include "model.h"

void* pvPortMalloc(size_t size);
void vPortFree(void* block);

long xTaskCreate(void (*task)(void*), const char* name, size_t stack_words, void* argument,
                 unsigned long priority, void*** handle) {
  (void)name, (void)priority;
  void* stack = pvPortMalloc(WORDS(stack_words));
  void** control = pvPortMalloc(WORDS(21));
  *control = stack;
  if (handle) *handle = control;
  memcontract_run(task, argument);
  return 1;
}

void vTaskDelete(void** task) {
  if (!task) return;
  vPortFree(*task);
  vPortFree((void*)task);
}

void* xQueueGenericCreate(size_t length, size_t item_size) {
  return pvPortMalloc(WORDS(18) + length * item_size);
}

void* xQueueCreateMutex(void) {
  return xQueueGenericCreate(1, 0);
}

void* xQueueCreateCountingSemaphore(void) {
  return xQueueGenericCreate(1, 0);
}

void* xQueueCreateSet(size_t length) {
  return xQueueGenericCreate(length, sizeof(void*));
}

void vQueueDelete(void* queue) {
  vPortFree(queue);
}

void* xTimerCreate(const char* name, uint32_t period, long reloads, void* id, void (*callback)(void*)) {
  (void)name, (void)period, (void)reloads, (void)id;
  void* timer = pvPortMalloc(WORDS(10));
  memcontract_run(callback, timer);
  return timer;
}

long xTimerGenericCommandFromTask(void* timer, long command) {
  const long command_to_delete = 5;
  if (command == command_to_delete) vPortFree(timer);
  return 1;
}

/* Its name before version 11. */
long xTimerGenericCommand(void* timer, long command) {
  return xTimerGenericCommandFromTask(timer, command);
}

void* xEventGroupCreate(void) {
  return pvPortMalloc(WORDS(6));
}

void vEventGroupDelete(void* group) {
  vPortFree(group);
}

void* xStreamBufferGenericCreate(size_t size) {
  return pvPortMalloc(WORDS(9) + size + 1);
}

void vStreamBufferDelete(void* buffer) {
  vPortFree(buffer);
}
