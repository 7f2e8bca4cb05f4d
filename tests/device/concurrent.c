/* Records from interrupts on the device, and from threads on the host. Each party has a heap of its own. */
#include <stdio.h>

#include "board.h"

enum { PARTIES = 4, ROUNDS = 10000 };

static char arenas[PARTIES][64];
static volatile unsigned events[PARTIES];

static void one_round(unsigned party) {
  memcontract_allocated(party, arenas[party], 10 + party, 0, NULL);
  memcontract_freed(party, arenas[party]);
  events[party] += 2;
}

#ifdef __arm__

static void tick(void) {
  for (int i = 0; i < BURST; ++i) one_round(1);
}

static void run(void) {
  static void (*vectors[16])(void) __attribute__((aligned(256))) = {[15] = tick};
  REGISTER(0xe000ed08) = (uint32_t)vectors;
  REGISTER(0xe000e014) = 997 * BURST; /* SysTick's period */
  REGISTER(0xe000e010) = 7;
  for (unsigned i = 0; i < ROUNDS; ++i) {
    one_round(0);
    if (BURST == 1) memcontract_drain();
  }
  REGISTER(0xe000e010) = 0;
}

#else

#include <pthread.h>

static void* work(void* party) {
  for (unsigned i = 0; i < ROUNDS; ++i) one_round((unsigned)(uintptr_t)party);
  return NULL;
}

static void run(void) {
  pthread_t threads[PARTIES];
  for (uintptr_t i = 0; i < PARTIES; ++i) pthread_create(&threads[i], NULL, work, (void*)i);
  for (unsigned i = 0; i < PARTIES; ++i) pthread_join(threads[i], NULL);
}

#endif

int main(void) {
  memcontract_start(board_config());
  run();
  memcontract_stop();
  printf("events %u others %u\n", events[0] + events[1] + events[2] + events[3], events[1]);
  return 0;
}
