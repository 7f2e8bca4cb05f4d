/* Records a Duktape 2 heap, with the C type of each block. The adapter reads Duktape's own structures, so it
 * is compiled in one file with the engine:
 *
 *   #include <duktape.c>
 *   #include <adapters/duktape_adapter.c> */
#ifndef MEMCONTRACT_DUKTAPE_H
#define MEMCONTRACT_DUKTAPE_H

#include <duktape.h>

#include "allocator.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MEMCONTRACT_DUKTAPE_UNLABELLED = 4 };

typedef struct memcontract_duktape {
  memcontract_allocator allocator;
  /* Collect garbage before every Nth allocation; with 1, the live peak counts none. 0 leaves it to Duktape.
   */
  unsigned collect_every;
  void* user; /* the heap's `udata` is this struct */

  /* The adapter's own. */
  void* engine;
  bool running;
  unsigned since_collection;
  struct {
    void* block;
    size_t size;
  } unlabelled[MEMCONTRACT_DUKTAPE_UNLABELLED];
} memcontract_duktape;

/* In place of duk_create_heap(), after memcontract_start(). The struct must outlive the heap. */
duk_context* memcontract_duktape_create(memcontract_duktape* adapter, duk_fatal_function fatal);

/* A block gets its type at the next allocation. Call this when the app is done, for the last few. */
void memcontract_duktape_finish(memcontract_duktape* adapter);

#ifdef __cplusplus
}
#endif

#endif
