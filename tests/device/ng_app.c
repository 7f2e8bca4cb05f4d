/* Keeps 40 blocks of 48 bytes on a runtime in the shape of quickjs-ng, and prints its budget. */
#include <malloc.h>
#include <memcontract/quickjs.h>
#include <stdio.h>
#include <stdlib.h>

#include "board.h"

#ifndef ACCEPT_ARENAS
#define ACCEPT_ARENAS 0
#endif

static unsigned alarms;

static void over_budget(memcontract_budget* budget, size_t live) {
  alarms += live > budget->limit;
}

static size_t size_of(void* block) {
#ifdef NO_USABLE_SIZE
  (void)block;
  return 0;
#else
  return malloc_usable_size(block);
#endif
}

int main(void) {
  static memcontract_budget budget = {.limit = 100000, .exceeded = over_budget};
  static memcontract_quickjs adapter = {
      .allocator = {.resize = realloc, .release = free, .size_of = size_of, .budget = &budget},
      .accept_arenas = ACCEPT_ARENAS};
  memcontract_start(board_config());
  JSRuntime* runtime = memcontract_quickjs_create(&adapter);
  for (int i = 0; i < 40; ++i) js_malloc_rt(runtime, 48);
  memcontract_stop();
  printf("alarms %u faulty %d\n", alarms, budget.faulty);
  return 0;
}
