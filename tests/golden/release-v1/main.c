#include <memcontract/memcontract.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

MEMCONTRACT_TYPEDEF_STRUCT(timer, uint32_t due; void* callback;);

struct header {
  uint16_t version : 4;
  uint16_t length : 12;
};

struct string {
  struct header header;
  char data[];
};

void* kernel_alloc(size_t size);

timer* new_timer(void) {
  return malloc(sizeof(timer));
}

struct string* new_string(size_t length) {
  return malloc(offsetof(struct string, data) + length);
}

struct header* new_headers(size_t count) {
  return kernel_alloc(count * sizeof(struct header));
}
