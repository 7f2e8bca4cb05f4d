#include "app_heap.h"

#include <memcontract/ports.h>
#include <stdlib.h>
#include <unistd.h>

#include "../board/board.h"

static memcontract_semihosting host;
static memcontract_heap heap = {.name = "app", .model = "newlib-nano"};
static const memcontract_config recording = {
    .write = memcontract_semihosting_write,
    .port = &host,
    .heaps = &heap,
    .heap_count = 1,
    .text = true,
    .blocking = true,
    .build_id = build_id_note + BUILD_ID_OFFSET,
    .build_id_size = BUILD_ID_SIZE,
};

void app_heap_open(size_t size) {
  heap.base = sbrk(0);
  heap.size = board_limit_heap(size);
  memcontract_start(&recording);
}

void app_heap_close(void) {
  memcontract_stop();
}

void* app_alloc(size_t size) {
  void* block = calloc(1, size);
  memcontract_allocated(0, block, size, 0, MEMCONTRACT_CALLER);
  return block;
}

void app_free(void* block) {
  memcontract_freed(0, block);
  free(block);
}
