/* Boots a kernel in Zephyr's shape, and uses two of its heaps. */
#include <memcontract/recorder.h>
#include <zephyr/drivers/uart.h>
#include <zephyr/init.h>
#include <zephyr/kernel.h>

static char memory[2][4096];
static struct k_heap heaps[2];
static const k_timeout_t no_wait;
static void* volatile kept;

__attribute__((noinline)) static void open_window(void) {
  kept = k_heap_alloc(&heaps[1], 21, no_wait);
}

int main(int count, char** arguments) {
  (void)arguments;
  for (int i = 0; i < 2; ++i) sys_heap_init(&heaps[i].heap, memory[i], sizeof memory[i]);
  const bool allocates_early = count > 1;
  if (allocates_early) open_window();
  console_device.ready = true;
  last_init_function();

  for (int i = 0; i < 200; ++i) sys_heap_free(&heaps[0].heap, k_heap_alloc(&heaps[0], 9, no_wait));
  k_heap_alloc(&heaps[0], 5000, no_wait);
  open_window();
  memcontract_stop();
  return 0;
}
