/* The hooks only read the engine's two counts, before and after each call that can change them. So they also
 * catch up with what the engine's memory file did by calls of its own, which the linker does not hook. */
#include <xsAll.h>

#include "memcontract/xs.h"

enum { SLOTS, CHUNKS, AREAS };

static struct {
  memcontract_xs settings;
  txMachine* machine;
  size_t live[AREAS];
  size_t peak[AREAS];
  unsigned since_collection;
  bool hooked; /* an allocation came through a hook */
} xs;

static void resize_area(unsigned area, size_t size) {
  const unsigned heap = area == SLOTS ? xs.settings.slot_heap : xs.settings.chunk_heap;
  const void* block = xs.machine; /* any address will do, on a heap of one block */
  if (xs.live[area] == 0) {
    memcontract_allocated(heap, block, size, MEMCONTRACT_XS_TYPES + area, NULL);
  } else {
    memcontract_resized(heap, block, size ? block : NULL, size, NULL);
  }
  memcontract_budget_change(xs.settings.budget, xs.live[area], size);
  xs.live[area] = size;
  if (size > xs.peak[area]) xs.peak[area] = size;
}

static void catch_up(txMachine* the) {
  if (the != xs.machine) return;
  const size_t now[AREAS] = {(size_t)the->currentHeapCount * sizeof(txSlot), (size_t)the->currentChunksSize};
  /* What shrank comes first, or their sum would pass through a peak that never was. */
  for (unsigned area = 0; area < AREAS; ++area) {
    if (now[area] < xs.live[area]) resize_area(area, now[area]);
  }
  for (unsigned area = 0; area < AREAS; ++area) {
    if (now[area] > xs.live[area]) resize_area(area, now[area]);
  }
}

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names */
txSlot* __real_fxNewSlot(txMachine* the);
txSlot* __real_fxDuplicateSlot(txMachine* the, txSlot* slot);
void* __real_fxNewChunk(txMachine* the, txSize size);
void* __real_fxNewGrowableChunk(txMachine* the, txSize size, txSize capacity);
void* __real_fxRenewChunk(txMachine* the, void* chunk, txSize size);
void __real_fxCollect(txMachine* the, txFlag flags);

/* Link-time optimisation cannot see that these are called. */
#define WRAPPER __attribute__((used, noinline))

WRAPPER void __wrap_fxCollect(txMachine* the, txFlag flags) {
  catch_up(the);
  __real_fxCollect(the, flags);
  catch_up(the);
}

/* A caller that wants a slot does not expect chunks to move. */
static void enter(txMachine* the, unsigned area) {
  if (the != xs.machine) return;
  xs.hooked = true;
  catch_up(the);
  if (!xs.settings.collect_every || !(the->collectFlag & XS_COLLECTING_FLAG)) return;
  if (++xs.since_collection < xs.settings.collect_every) return;
  xs.since_collection = 0;
  __wrap_fxCollect(the, area == CHUNKS ? XS_COMPACT_FLAG | XS_ORGANIC_FLAG : XS_ORGANIC_FLAG);
}

static void* leave(txMachine* the, void* block) {
  catch_up(the);
  return block;
}

WRAPPER txSlot* __wrap_fxNewSlot(txMachine* the) {
  enter(the, SLOTS);
  return (txSlot*)leave(the, __real_fxNewSlot(the));
}

WRAPPER txSlot* __wrap_fxDuplicateSlot(txMachine* the, txSlot* slot) {
  enter(the, SLOTS);
  return (txSlot*)leave(the, __real_fxDuplicateSlot(the, slot));
}

WRAPPER void* __wrap_fxNewChunk(txMachine* the, txSize size) {
  enter(the, CHUNKS);
  return leave(the, __real_fxNewChunk(the, size));
}

WRAPPER void* __wrap_fxNewGrowableChunk(txMachine* the, txSize size, txSize capacity) {
  enter(the, CHUNKS);
  return leave(the, __real_fxNewGrowableChunk(the, size, capacity));
}

WRAPPER void* __wrap_fxRenewChunk(txMachine* the, void* chunk, txSize size) {
  catch_up(the);
  return leave(the, __real_fxRenewChunk(the, chunk, size));
}
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */

void memcontract_xs_attach(const memcontract_xs* settings, txMachine* machine) {
  xs.settings = *settings;
  xs.machine = machine;
  xs.since_collection = 0;
  xs.hooked = false;
  xs.live[SLOTS] = xs.live[CHUNKS] = 0;
  xs.peak[SLOTS] = (size_t)machine->peakHeapCount * sizeof(txSlot);
  xs.peak[CHUNKS] = (size_t)machine->peakChunksSize;
  memcontract_name_type(MEMCONTRACT_XS_TYPES + SLOTS, "txSlot[]");
  memcontract_name_type(MEMCONTRACT_XS_TYPES + CHUNKS, "all chunks");
  memcontract_note(settings->slot_heap, MEMCONTRACT_NOTE_CHECK_DUE, 0, 0, NULL);
  if (settings->slot_heap == settings->chunk_heap)
    memcontract_fault("XS needs two heaps; see memcontract/xs.h");
  catch_up(machine);
}

bool memcontract_xs_check(void) {
  txMachine* the = xs.machine;
  if (!the) return false;
  catch_up(the);
  xs.machine = NULL;
  memcontract_note(xs.settings.slot_heap, MEMCONTRACT_NOTE_CHECKED, 0, 0, NULL);
  const bool sound = xs.hooked && xs.peak[SLOTS] == (size_t)the->peakHeapCount * sizeof(txSlot) &&
                     xs.peak[CHUNKS] == (size_t)the->peakChunksSize;
  if (!sound) memcontract_fault("the hooks miss events, as with LTO or a single-file build");
  return sound;
}
