#include <memcontract/memcontract.h>
#include <stdint.h>
#include <stdlib.h>

MEMCONTRACT_TYPEDEF_STRUCT(js_timer, uint32_t due; void* callback;);

js_timer* timer_create(void) {
  return calloc(1, sizeof(js_timer));
}
