/* Random events of every kind on two made-up heaps. It keeps its own accounts, and prints them. */
#include <stdio.h>

#include "board.h"

#ifndef STEPS
#define STEPS 2000
#endif
#ifndef DRAIN_EVERY
#define DRAIN_EVERY STEPS
#endif

enum { PLACES = 16, PLACE_SIZE = 256, TIMER = 1, WINDOW = 300 };

static char arenas[2][PLACES][PLACE_SIZE];
static unsigned sizes[2][PLACES];
static unsigned types[2][PLACES];
static unsigned events, failed, live, peak, timers, timers_at_peak, tops[2];

static unsigned random_below(unsigned limit) {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return (state >> 8) % limit;
}

/* It wraps within the first few events. */
static uint32_t read_clock(void) {
  static uint32_t ticks = 0xffffff00;
  return ticks += 20;
}

static void account(unsigned heap, unsigned place, unsigned size, unsigned type) {
  live += size - sizes[heap][place];
  timers += (type == TIMER ? size : 0) - (types[heap][place] == TIMER ? sizes[heap][place] : 0);
  sizes[heap][place] = size;
  types[heap][place] = type;
  if (size && place * PLACE_SIZE + size > tops[heap]) tops[heap] = place * PLACE_SIZE + size;
  if (live > peak) {
    peak = live;
    timers_at_peak = timers;
  }
}

static void step(void) {
  const unsigned heap = random_below(2);
  const unsigned place = random_below(PLACES);
  const unsigned other = random_below(PLACES);
  const unsigned size = 1 + random_below(PLACE_SIZE);
  const unsigned choice = random_below(12);
  char* const block = arenas[heap][place];
  ++events;
  if (choice == 0) {
    memcontract_allocated(heap, NULL, 5000 + size, WINDOW, MEMCONTRACT_CALLER);
    ++failed;
  } else if (!sizes[heap][place]) {
    const unsigned type = choice < 6 ? TIMER : choice < 9 ? WINDOW : 0;
    memcontract_allocated(heap, block, size, choice < 3 ? 0 : type, choice % 2 ? MEMCONTRACT_CALLER : NULL);
    if (choice < 3) memcontract_label(heap, block, type);
    account(heap, place, size, type);
  } else if (choice < 6 && (other == place || !sizes[heap][other])) {
    const unsigned type = types[heap][place];
    memcontract_resized(heap, block, arenas[heap][other], size, MEMCONTRACT_CALLER);
    account(heap, place, 0, 0);
    account(heap, other, size, type);
  } else {
    memcontract_freed(heap, block);
    account(heap, place, 0, 0);
  }
}

int main(void) {
  static const memcontract_heap heaps[] = {{"app", NULL, arenas[0], sizeof arenas[0], false},
                                           {"kernel", "exact", arenas[1], sizeof arenas[1], true}};
  memcontract_config* config = board_config();
  config->heaps = heaps;
  config->heap_count = 2;
  config->clock = read_clock;
  config->ticks_per_second = 1000000;
  config->boot_id = 0x1234;
  setvbuf(stdout, NULL, _IONBF, 0);
  memcontract_freed(0, arenas); /* before the start, so it is ignored */
  memcontract_start(config);
  memcontract_name_type(TIMER, "timer");
  memcontract_name_type(WINDOW, "window");
  memcontract_begin("all");
  for (unsigned i = 1; i <= STEPS; ++i) {
    step();
    if (i == STEPS / 2) {
      memcontract_begin("second half");
      printf("half way, ");
    }
    if (i % DRAIN_EVERY == 0) memcontract_drain();
  }
  memcontract_end();
  memcontract_end();
  memcontract_stop();
  memcontract_freed(0, arenas);
  printf("events %u failed %u peak %u timers %u live %u top %u\n", events, failed, peak, timers_at_peak, live,
         tops[0] + tops[1]);
  return 0;
}
