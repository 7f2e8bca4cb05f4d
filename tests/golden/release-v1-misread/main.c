/* Requests that a baseline of format 1 holds as smaller than they are, and one that it holds rightly. */
#include <stdlib.h>

struct list {
  int* items;
  size_t capacity;
  size_t bytes;
};

void api_push(struct list* list) {
  list->capacity *= 2;
  list->items = realloc(list->items, list->capacity * sizeof(int));
}

void* api_page(void) {
  return aligned_alloc(4096, 64);
}

void api_buffer(struct list* list, size_t count) {
  const size_t bytes = count * 4;
  list->bytes = bytes;
  list->items = malloc(bytes);
}
