#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

struct timer {
  uint32_t due;
  void (*callback)(void);
};

struct layer {
  struct layer* next;
  int16_t x, y;
};

struct text {
  uint16_t length;
  char data[];
};

struct tracking {
  size_t size;
};

struct driver {
  void* (*open)(void);
};

static void* app_alloc(size_t size) {
  return malloc(size);
}

static void* tracked_alloc(size_t size) {
  struct tracking* block = app_alloc(sizeof *block + size);
  if (!block) return NULL;
  block->size = size;
  return block + 1;
}

struct timer* api_timer(void) {
  return app_alloc(sizeof(struct timer));
}

void* api_note(void) {
  return tracked_alloc(40);
}

void api_window(struct layer** layers) {
  for (int i = 0; i < 3; i++) layers[i] = calloc(1, sizeof(struct layer));
}

void api_rows(void** rows, size_t count) {
  for (size_t i = 0; i < count; i++) rows[i] = malloc(24);
}

struct text* api_text(size_t length) {
  return app_alloc((offsetof(struct text, data) + length + 7) & ~(size_t)7);
}

void* api_bitmap(uint16_t bits) {
  return malloc((bits + 7) / 8);
}

void* api_buffer(size_t size) {
  return malloc(MIN(MAX(size, 16), 256));
}

static void* uart_open(void) {
  return malloc(64);
}

const struct driver uart = {uart_open};

void* api_open(const struct driver* driver) {
  return driver->open();
}

char* api_name(int number) {
  char name[16];
  snprintf(name, sizeof name, "app %d", number);
  return strdup(name);
}
