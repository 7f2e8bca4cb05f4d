/* One task allocates in bursts, and an idle one allocates a little and flushes the ring to a slow port. */
#include <FreeRTOS.h>
#include <memcontract/freertos.h>
#include <stdio.h>
#include <task.h>

#include "board.h"

enum { BURSTS = 30, PER_BURST = 200 };

static memcontract_budget budget = {.limit = SIZE_MAX};
static volatile bool done;

static void pause_for(unsigned steps) {
  for (volatile unsigned step = 0; step < steps; ++step) continue;
}

static void write_slowly(void* port, const uint8_t* bytes, size_t count) {
  memcontract_semihosting_write(port, bytes, count);
  pause_for(20000);
}

static void busy_task(void) {
  for (unsigned burst = 0; burst < BURSTS; ++burst) {
    for (unsigned i = 0; i < PER_BURST; ++i) vPortFree(pvPortMalloc(21));
    pause_for(997 * burst);
  }
  for (done = true;;) continue;
}

int main(void) {
  memcontract_config* config = board_config();
  config->write = write_slowly;
  memcontract_start(config);
#ifdef MEMCONTRACT_FREERTOS
  memcontract_freertos_attach(0, &budget);
#endif
  pvPortCalloc(3, 10);
#ifdef PAST_THE_HOOKS
  allocate_past_the_hooks();
#endif
  unsigned events = 1 + 2 * BURSTS * PER_BURST;
  for (run_beside(busy_task); !done; events += 2) {
    vPortFree(pvPortMalloc(5));
    memcontract_flush();
  }
  memcontract_stop();
  printf("events %u live %u faulty %d\n", events, (unsigned)budget.live, budget.faulty);
  return 0;
}
