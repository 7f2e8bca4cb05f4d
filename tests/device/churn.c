/* Allocates, resizes and frees at random in a heap that is often full, and records it. It prints how many
 * requests it made and how many failed.
 *
 * A header named by ALLOCATOR gives MODEL, heap_open(), which gives the heap's base, and heap_take(),
 * heap_give() and heap_change(). Without it, the allocator is the board's malloc. */
#include <stdint.h>
#include <stdio.h>

#ifndef SEED
#define SEED 1
#endif
#ifndef HEAP_SIZE
#define HEAP_SIZE 12000
#endif
#ifndef STEPS
#define STEPS 3000
#endif

#ifdef ALLOCATOR
#include ALLOCATOR
#else
#include <stdlib.h>
#include <unistd.h>

#include "../../examples/watch/board/board.h"

#define MODEL "newlib-nano"
#define heap_take(size) malloc(size)
#define heap_give(block, size) free(block)
#define heap_change(block, was, size) realloc(block, size)

static void* heap_open(void) {
  board_limit_heap(HEAP_SIZE);
  return sbrk(0);
}
#endif

#include "board.h"

enum { SLOTS = 160 };

static uint32_t below(uint32_t limit) {
  static uint32_t state = SEED;
  state = state * 1664525U + 1013904223U;
  return (state >> 8) % limit;
}

static size_t any_size(void) {
  static const uint32_t limits[] = {8, 16, 16, 32, 32, 64, 128, 300, 600, 1500};
  return 1 + below(limits[below(sizeof limits / sizeof *limits)]);
}

int main(void) {
  static void* blocks[SLOTS];
  static size_t sizes[SLOTS];
  static memcontract_heap heap = {.name = "app", .model = MODEL, .size = HEAP_SIZE};
  memcontract_config* const config = board_config();
  unsigned requests = 0;
  unsigned failed = 0;
  config->heaps = &heap;
  heap.base = heap_open();
  memcontract_start(config);
  for (int step = 0; step < STEPS; ++step) {
    const uint32_t slot = below(SLOTS);
    void* const old = blocks[slot];
    if (old && below(3) != 0) {
      memcontract_freed(0, old);
      heap_give(old, sizes[slot]);
      blocks[slot] = NULL;
      continue;
    }
    const size_t size = old && below(2) ? sizes[slot] + below(24) : any_size();
    void* const block = old ? heap_change(old, sizes[slot], size) : heap_take(size);
    memcontract_resized(0, old, block, size, NULL);
    ++requests;
    failed += !block;
    if (!block) continue;
    blocks[slot] = block;
    sizes[slot] = size;
  }
  memcontract_stop();
  printf("requests %u failed %u\n", requests, failed);
  return 0;
}
