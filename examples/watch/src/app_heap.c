#include "app_heap.h"

#include <malloc.h>
#include <stdlib.h>

void* app_alloc(size_t size) {
  return calloc(1, size);
}

void app_free(void* block) {
  free(block);
}

size_t app_heap_used(void) {
  return mallinfo().uordblks;
}
