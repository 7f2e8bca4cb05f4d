/* Writes a trace of more than 4 GiB to standard output, and its bytes and events to standard error. */
#include <memcontract/ports.h>
#include <stdio.h>

enum { LIVE = 1024 };

static unsigned long long written;

static void write_frame(void* unused, const uint8_t* bytes, size_t count) {
  (void)unused;
  written += fwrite(bytes, 1, count, stdout);
}

int main(void) {
  static char arena[LIVE][4096];
  static const memcontract_heap heap = {.base = arena};
  static const memcontract_config config = {
      .write = write_frame, .heaps = &heap, .heap_count = 1, .blocking = true};
  unsigned long long events = 0;
  memcontract_start(&config);
  for (; written < 4500000000; events += 2ULL * LIVE) {
    /* Far apart, and with sites and types, so that each event is long. */
    for (size_t i = 0; i < LIVE; ++i)
      memcontract_allocated(0, arena[i * 517 % LIVE], 1000, 300, i % 2 ? arena : (void*)&events);
    for (size_t i = 0; i < LIVE; ++i) memcontract_freed(0, arena[i * 517 % LIVE]);
  }
  memcontract_stop();
  fprintf(stderr, "%llu %llu\n", written, events);
  return 0;
}
