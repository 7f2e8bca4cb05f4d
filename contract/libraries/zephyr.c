/* Zephyr's kernel objects that take their storage from a heap, where the kernel is prebuilt. The objects are
 * opaque to their users, so a model keeps the storage in an object's first word. */
#include "model.h"

void* k_malloc(size_t size);
void k_free(void* block);

int z_impl_k_msgq_alloc_init(void** queue, size_t message_size, uint32_t count) {
  *queue = k_malloc(message_size * count);
  return 0;
}

int z_impl_k_stack_alloc_init(void** stack, uint32_t count) {
  *stack = k_malloc(WORDS(count));
  return 0;
}

int z_impl_k_pipe_alloc_init(void** pipe, size_t size) {
  *pipe = k_malloc(size);
  return 0;
}

int k_msgq_cleanup(void** queue) {
  k_free(*queue);
  return 0;
}

int k_stack_cleanup(void** stack) {
  return k_msgq_cleanup(stack);
}

int k_pipe_cleanup(void** pipe) {
  return k_msgq_cleanup(pipe);
}

void* z_impl_k_thread_stack_alloc(size_t size) {
  return k_malloc(size);
}

int z_impl_k_thread_stack_free(void* stack) {
  k_free(stack);
  return 0;
}

void* z_impl_k_thread_create(void* thread, void* stack, size_t stack_size, void (*entry)(void*),
                             void* argument) {
  (void)stack, (void)stack_size;
  memcontract_run(entry, argument);
  return thread;
}

/* The public names are inline functions of Zephyr's headers. These serve a header that only declares them. */

int k_msgq_alloc_init(void** queue, size_t message_size, uint32_t count) {
  return z_impl_k_msgq_alloc_init(queue, message_size, count);
}

int k_stack_alloc_init(void** stack, uint32_t count) {
  return z_impl_k_stack_alloc_init(stack, count);
}

void* k_thread_stack_alloc(size_t size) {
  return z_impl_k_thread_stack_alloc(size);
}

int k_thread_stack_free(void* stack) {
  return z_impl_k_thread_stack_free(stack);
}
