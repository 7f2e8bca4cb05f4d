/* CMSIS-RTOS2, where it is prebuilt, with the control blocks of its FreeRTOS implementation. An object whose
 * attributes bring their own memory takes none from the heap. */
#include "model.h"

void* pvPortMalloc(size_t size);
void vPortFree(void* block);

/* Every kind of attributes begins like this. Only threads, queues and pools have the last two. */
struct attributes {
  const char* name;
  uint32_t bits;
  void* control_block;
  uint32_t control_block_size;
  void* storage;
  uint32_t storage_size;
};

static void* create(const struct attributes* attributes, size_t size) {
  return attributes && attributes->control_block ? attributes->control_block : pvPortMalloc(size);
}

void* osThreadNew(void (*thread)(void*), void* argument, const struct attributes* attributes) {
  const size_t default_stack = WORDS(128);
  const size_t stack = attributes && attributes->storage_size ? attributes->storage_size : default_stack;
  void* made = create(attributes, WORDS(21) + stack);
  memcontract_run(thread, argument);
  return made;
}

void* osMessageQueueNew(uint32_t count, uint32_t size, const struct attributes* attributes) {
  return create(attributes, WORDS(18) + (size_t)count * size);
}

void* osMemoryPoolNew(uint32_t count, uint32_t size, const struct attributes* attributes) {
  /* Unlike a queue's, its storage and its control block are brought one by one. */
  if (!attributes || !attributes->storage) {
    const size_t storage = (size_t)count * ((size + 3) / 4 * 4);
    return pvPortMalloc(storage + (attributes && attributes->control_block ? 0 : WORDS(18)));
  }
  return create(attributes, WORDS(18));
}

void* osMutexNew(const struct attributes* attributes) {
  return create(attributes, WORDS(18));
}

void* osSemaphoreNew(uint32_t most, uint32_t initial, const struct attributes* attributes) {
  (void)most, (void)initial;
  return create(attributes, WORDS(18));
}

void* osEventFlagsNew(const struct attributes* attributes) {
  return create(attributes, WORDS(6));
}

void* osTimerNew(void (*callback)(void*), int kind, void* argument, const struct attributes* attributes) {
  (void)kind;
  void* made = create(attributes, WORDS(10));
  memcontract_run(callback, argument);
  return made;
}

#define DELETES(name)      \
  int name(void* object) { \
    vPortFree(object);     \
    return 0;              \
  }
DELETES(osThreadTerminate)
DELETES(osMessageQueueDelete)
DELETES(osMemoryPoolDelete)
DELETES(osMutexDelete)
DELETES(osSemaphoreDelete)
DELETES(osEventFlagsDelete)
DELETES(osTimerDelete)
