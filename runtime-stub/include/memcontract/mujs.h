/* Records a MuJS state. Compile adapters/mujs_adapter.c. */
#ifndef MEMCONTRACT_MUJS_H
#define MEMCONTRACT_MUJS_H

#include <mujs.h>

#include "allocator.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct memcontract_mujs {
  memcontract_allocator allocator;
  /* Collect garbage after every Nth allocation, at the next instruction, which is the only safe place. With
   * 1, the live peak counts only garbage that a single instruction makes. 0 leaves it to MuJS. */
  unsigned collect_every;

  /* The adapter's own. */
  size_t state_size;
  unsigned* threshold;
  unsigned since_collection;
} memcontract_mujs;

/* In place of js_newstate(), after memcontract_start(). The struct must outlive the state. */
js_State* memcontract_mujs_create(memcontract_mujs* adapter, int flags);

#ifdef __cplusplus
}
#endif

#endif
