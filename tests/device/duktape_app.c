/* usage: duktape_app SCRIPT COLLECT_EVERY. It leaves the heap as the script did. */
#include <malloc.h>
#include <memcontract/duktape.h>
#include <stdio.h>
#include <stdlib.h>

#include "board.h"

unsigned duktape_strings(memcontract_duktape* adapter);

int main(int argc, char** argv) {
  static memcontract_budget budget;
  static memcontract_duktape adapter = {.allocator = {realloc, free, malloc_usable_size, &budget}};
  if (argc != 3) return 2;
  adapter.collect_every = (unsigned)atoi(argv[2]);
  memcontract_start(board_config());
  duk_context* engine = memcontract_duktape_create(&adapter, NULL);
  duk_eval_string(engine, argv[1]);
  memcontract_duktape_finish(&adapter);
  memcontract_stop();
  printf("result %d strings %u peak %zu\n", (int)duk_get_int(engine, -1), duktape_strings(&adapter),
         budget.peak);
  return 0;
}
