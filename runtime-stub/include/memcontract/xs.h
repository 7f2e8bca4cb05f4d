/* Records a machine of Moddable's XS. Compile adapters/xs_adapter.c with the engine's own flags, and link
 * with:
 *
 *   -Wl,--wrap=fxNewSlot,--wrap=fxDuplicateSlot,--wrap=fxCollect
 *   -Wl,--wrap=fxNewChunk,--wrap=fxNewGrowableChunk,--wrap=fxRenewChunk
 *
 * XS frees nothing singly and moves its chunks, so blocks have no lasting address. The trace has two: all
 * slots in use, and all chunks, each resized whenever the engine's own count changes. Give each a heap of its
 * own, with neither base nor model. */
#ifndef MEMCONTRACT_XS_H
#define MEMCONTRACT_XS_H

#include "budget.h"
#include "recorder.h"

#ifdef __cplusplus
extern "C" {
#endif

struct sxMachine;

typedef struct memcontract_xs {
  unsigned slot_heap;
  unsigned chunk_heap;
  /* Collect garbage before every Nth allocation, as XS would if its heap were full. 0 leaves it to XS. */
  unsigned collect_every;
  memcontract_budget* budget; /* may be null */
} memcontract_xs;

/* Call it after memcontract_start(), once the machine is made. One machine is recorded at a time, and others
 * may run beside it. The settings are copied. */
void memcontract_xs_attach(const memcontract_xs* settings, struct sxMachine* machine);

/* Call it when the app is done, before the machine is deleted: a trace without it is never complete. It
 * compares the peaks that the hooks saw with the engine's; if they differ, it marks the trace as faulty and
 * gives false. */
bool memcontract_xs_check(void);

#ifdef __cplusplus
}
#endif

#endif
