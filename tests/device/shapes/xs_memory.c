/* Counts slots and chunks as XS does. One slot and one chunk are in use, and the rest is garbage. */
#include <xsAll.h>

enum { MOST_SLOTS = 50, KEPT_CHUNK = 16 };

static txSlot memory;

void fxCollect(txMachine* the, txFlag flags) {
  the->currentHeapCount = 1;
  if (flags & XS_COMPACT_FLAG) the->currentChunksSize = KEPT_CHUNK;
}

txSlot* fxNewSlot(txMachine* the) {
  if (the->currentHeapCount == MOST_SLOTS) fxCollect(the, XS_ORGANIC_FLAG);
  if (++the->currentHeapCount > the->peakHeapCount) the->peakHeapCount = the->currentHeapCount;
  return &memory;
}

txSlot* fxDuplicateSlot(txMachine* the, txSlot* slot) {
  (void)slot;
  return fxNewSlot(the);
}

void* fxRenewChunk(txMachine* the, void* chunk, txSize size) {
  the->currentChunksSize += size;
  if (the->currentChunksSize > the->peakChunksSize) the->peakChunksSize = the->currentChunksSize;
  return chunk;
}

void* fxNewChunk(txMachine* the, txSize size) {
  return fxRenewChunk(the, &memory, size);
}

void* fxNewGrowableChunk(txMachine* the, txSize size, txSize capacity) {
  (void)capacity;
  return fxNewChunk(the, size);
}
