/* Calls each way into the heap of newlib or picolibc, and prints what it did and what the allocator says. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "board.h"

#ifdef __PICOLIBC__
#include <memcontract/picolibc.h>
#define ATTACH memcontract_picolibc_attach
#define sniprintf snprintf
#else
#include <memcontract/newlib.h>
#define ATTACH memcontract_newlib_attach
#endif

static void* volatile kept[8];
static unsigned alarms;

static void over_budget(memcontract_budget* budget, size_t live) {
  alarms += live > budget->limit;
}

__attribute__((noinline)) static void make_table(void) {
  kept[0] = calloc(100, 10); /* the table */
}

static void say(const memcontract_config* config, const char* text) {
  if (config->write) {
    config->write(config->port, (const uint8_t*)text, strlen(text));
  } else {
    write(STDOUT_FILENO, text, strlen(text));
  }
}

int main(void) {
  static memcontract_budget budget = {.limit = 3000, .exceeded = over_budget};
  const memcontract_config* config = board_config();
  memcontract_start(config);
  const bool sound = ATTACH(0, &budget);
  say(config, "booted\r\n");

  make_table();
  kept[1] = malloc(24);
  kept[2] = strdup("eleven byte");
  kept[3] = memalign(64, 100);
  memcontract_begin("growing");
  kept[1] = realloc(kept[1], 5000);
  const size_t usable = malloc_usable_size(kept[0]) + malloc_usable_size(kept[1]) +
                        malloc_usable_size(kept[2]) + malloc_usable_size(kept[3]);
  kept[4] = malloc(1000000);
  kept[5] = realloc(kept[1], 2000000);
  free(kept[1]);
  memcontract_end();
  memcontract_flush();
  say(config, "half way\r\n");
  kept[6] = realloc(NULL, 7);
  free(kept[4]);
  free(kept[3]);
  free(kept[2]);
  free(kept[6]);
  memcontract_stop();

  char line[100];
  sniprintf(line, sizeof line, "sound %d alarms %u peak %u usable %u top %u\r\n", sound, alarms,
            (unsigned)budget.peak, (unsigned)usable, (unsigned)((char*)sbrk(0) - heap_start));
  say(config, line);
  return 0;
}
