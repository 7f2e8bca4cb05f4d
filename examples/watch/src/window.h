/* Windows, and the layers of text in them. The screen is standard output. */
#ifndef WATCH_WINDOW_H
#define WATCH_WINDOW_H

#include <memcontract/memcontract.h>
#include <stdint.h>

struct watch_point {
  int16_t x;
  int16_t y;
};

struct watch_layer {
  MEMCONTRACT_BEGIN(watch_layer)
  struct watch_layer* next;
  struct watch_point origin;
  MEMCONTRACT_END(watch_layer)
  char text[];
};
MEMCONTRACT_ASSERT(watch_layer, struct watch_layer);

typedef struct {
  struct watch_layer* layers;
  uint16_t frames_drawn;
} watch_window;

/* Each gives NULL if the heap is full. The window owns its layers. */
watch_window* window_create(unsigned sdk_generation);
struct watch_layer* layer_create(watch_window* window, struct watch_point origin, const char* text);

void window_draw(watch_window* window);
void window_clear(watch_window* window);
void window_destroy(watch_window* window);

#endif
