/* What JerryScript's adapter uses of its API, which version 3 renamed. */
#ifndef SHAPE_JERRYSCRIPT_H
#define SHAPE_JERRYSCRIPT_H

#include <stdbool.h>
#include <stddef.h>

#ifndef JERRY_API_MAJOR_VERSION
#define JERRY_API_MAJOR_VERSION 3
#endif

typedef enum { JERRY_INIT_EMPTY } jerry_init_flag_t;
typedef enum { JERRY_GC_PRESSURE_LOW } jerry_gc_mode_t;
typedef struct {
  size_t allocated_bytes;
  size_t peak_allocated_bytes;
} jerry_heap_stats_t;

void jerry_init(jerry_init_flag_t flags);
#if JERRY_API_MAJOR_VERSION < 3
void jerry_gc(jerry_gc_mode_t mode);
bool jerry_get_memory_stats(jerry_heap_stats_t* stats);
#else
void jerry_heap_gc(jerry_gc_mode_t mode);
bool jerry_heap_stats(jerry_heap_stats_t* stats);
#endif

#endif
