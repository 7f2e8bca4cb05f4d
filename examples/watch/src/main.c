/* Runs one app to its end, and then its timers for three simulated minutes. */
#include <errno.h>
#include <fcntl.h>
#include <memcontract/duktape.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../board/board.h"
#include "app_heap.h"
#include "bindings.h"
#include "timer.h"

static char app_source[8 * 1024];
static char screen_buffer[128];
static memcontract_duktape adapter = {.allocator = {.resize = realloc, .release = free}};

static void app_failed(void* unused, const char* message) {
  (void)unused;
  if (errno == ENOMEM) message = "out of memory"; /* the engine may have had no room to say so */
  app_heap_close();
  fprintf(stderr, "watch: %s\n", message);
  exit(EXIT_FAILURE);
}

static void load_app(const char* path) {
  const int file = path ? open(path, O_RDONLY) : -1;
  const ssize_t length = file < 0 ? -1 : read(file, app_source, sizeof app_source);
  if (length < 0 || length == sizeof app_source) app_failed(NULL, "name an app of less than 8 KiB");
  close(file);
}

static duk_context* engine;
static watch_window* window;

/* The contract names these two, so that the checker runs scripts with the watch's own bindings. */
static void start_engine(void) {
  engine = memcontract_duktape_create(&adapter, app_failed);
  window = window_create(MEMCONTRACT_GENERATION(sdk2));
  if (!engine || !window) app_failed(NULL, "out of memory");
  bindings_install(engine, window);
}

static void run_timers(void) {
  timer_run_until(3 * 60 * 1000);
}

int main(void) {
  setvbuf(stdout, screen_buffer, _IOLBF, sizeof screen_buffer);
  load_app(strtok(board_command_line(), " "));
  const char* heap_size = strtok(NULL, " ");
  const size_t grant = MEMCONTRACT_GRANT(strtok(NULL, " ")); /* of the release that the app was built for */
  app_heap_open(heap_size ? strtoul(heap_size, NULL, 10) + grant : SIZE_MAX);

  start_engine();
  if (duk_peval_string(engine, app_source)) app_failed(NULL, duk_safe_to_string(engine, -1));
  printf("result: %s\n", duk_safe_to_string(engine, -1));
  run_timers();

  memcontract_duktape_finish(&adapter);
  window_destroy(window);
  duk_destroy_heap(engine);
  app_heap_close();
  return EXIT_SUCCESS;
}
