/* Runs the app for three simulated minutes, and says how much heap it holds. */
#include <stdio.h>
#include <stdlib.h>

#include "app_heap.h"
#include "bindings.h"
#include "timer.h"

extern const char app_source[];

static void app_failed(void* unused, const char* message) {
  (void)unused;
  fprintf(stderr, "watch: %s\n", message);
  exit(EXIT_FAILURE);
}

int main(void) {
  duk_context* engine = duk_create_heap(NULL, NULL, NULL, NULL, app_failed);
  watch_window* window = window_create(MEMCONTRACT_GENERATION(sdk2));
  if (!engine || !window) app_failed(NULL, "out of memory");

  bindings_install(engine, window);
  duk_eval_string_noresult(engine, app_source);
  timer_run_until(3 * 60 * 1000);
  printf("heap in use: %u bytes\n", (unsigned)app_heap_used());

  window_destroy(window);
  duk_destroy_heap(engine);
  return EXIT_SUCCESS;
}
