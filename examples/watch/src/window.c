#include "window.h"

#include <stdio.h>
#include <string.h>

#include "app_heap.h"

watch_window* window_create(unsigned sdk_generation) {
  return app_alloc(MEMCONTRACT_SIZEOF_FOR(watch_window, watch_window, sdk_generation));
}

struct watch_layer* layer_create(watch_window* window, struct watch_point origin, const char* text) {
  const size_t length = strlen(text);
  struct watch_layer* layer = app_alloc(sizeof *layer + length + 1);
  if (!layer) return NULL;
  layer->origin = origin;
  memcpy(layer->text, text, length + 1);
  struct watch_layer** link = &window->layers;
  while (*link) link = &(*link)->next;
  *link = layer;
  return layer;
}

#if WATCH_GLYPH_CACHE
/* How often each pair of letters was drawn, by which a renderer would choose the glyphs to keep. */
static volatile unsigned char glyph_cache[2048];

static void count_glyphs(const char* text) {
  for (; text[0]; ++text)
    ++glyph_cache[((unsigned char)text[0] * 8U + (unsigned char)text[1]) % sizeof glyph_cache];
}
#endif

void window_draw(watch_window* window) {
  printf("frame %u:", ++window->frames_drawn);
  for (const struct watch_layer* layer = window->layers; layer; layer = layer->next) {
    printf("  (%d,%d) %s", layer->origin.x, layer->origin.y, layer->text);
#if WATCH_GLYPH_CACHE
    count_glyphs(layer->text);
#endif
  }
  printf("\n");
}

void window_clear(watch_window* window) {
  while (window->layers) {
    struct watch_layer* layer = window->layers;
    window->layers = layer->next;
    app_free(layer);
  }
}

void window_destroy(watch_window* window) {
  window_clear(window);
  app_free(window);
}
