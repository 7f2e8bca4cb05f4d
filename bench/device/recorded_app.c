/* Runs a script on Duktape, and counts the instructions of each call of the recorder. QEMU's `-icount
 * shift=8` makes an instruction 256 ns long, and SysTick counts at 25 MHz. */
#include <duktape.h>
#include <memcontract/ports.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
static volatile uint32_t* const systick = (volatile uint32_t*)0xe000e010;
enum { CONTROL, RELOAD, VALUE, ALL_TICKS = 0xffffff };

extern const char script[];
static unsigned long events, recording, longest, draining, wire_bytes;

static void count_bytes(void* port, const uint8_t* bytes, size_t count) {
  (void)port;
  (void)bytes;
  wire_bytes += count;
}

static unsigned long instructions_since(uint32_t start) {
  return (((start - systick[VALUE]) & ALL_TICKS) * 40 + 128) / 256;
}

static void account(unsigned long instructions) {
  ++events;
  recording += instructions;
  if (instructions > longest) longest = instructions;
  const uint32_t start = systick[VALUE];
  memcontract_drain();
  draining += instructions_since(start);
}

static void* take(void* unused, size_t size) {
  (void)unused;
  void* block = malloc(size);
  const uint32_t start = systick[VALUE];
  memcontract_allocated(0, block, size, 0, NULL);
  account(instructions_since(start));
  return block;
}

static void give(void* unused, void* block) {
  (void)unused;
  if (!block) return;
  const uint32_t start = systick[VALUE];
  memcontract_freed(0, block);
  account(instructions_since(start));
  free(block);
}

static void* change(void* unused, void* old, size_t size) {
  (void)unused;
  if (!old && !size) return NULL;
  void* block = realloc(old, size);
  const uint32_t start = systick[VALUE];
  memcontract_resized(0, old, block, size, NULL); /* NOLINT(clang-analyzer-unix.Malloc): only the address */
  account(instructions_since(start));
  return block;
}

int main(void) {
  static const memcontract_heap heap = {.name = "app", .model = "newlib-nano"};
  static const memcontract_config config = {.write = count_bytes, .heaps = &heap, .heap_count = 1};
  systick[RELOAD] = ALL_TICKS;
  systick[CONTROL] = 5; /* run, on the processor's clock */
  memcontract_start(&config);
  duk_context* engine = duk_create_heap(take, change, give, NULL, NULL);
  duk_eval_string(engine, script);
  duk_destroy_heap(engine);
  memcontract_stop();
  printf("%lu %lu %lu %lu %lu\n", events, recording, longest, draining, wire_bytes);
  return 0;
}
