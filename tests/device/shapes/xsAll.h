/* What the adapter uses of Moddable's XS. */
#ifndef SHAPE_XSALL_H
#define SHAPE_XSALL_H

typedef int txSize;
typedef unsigned char txFlag;
typedef struct sxSlot {
  void* words[4];
} txSlot;
typedef struct sxMachine {
  txSize currentHeapCount;
  txSize peakHeapCount;
  txSize currentChunksSize;
  txSize peakChunksSize;
  txFlag collectFlag;
} txMachine;

enum { XS_COMPACT_FLAG = 1, XS_ORGANIC_FLAG = 2, XS_COLLECTING_FLAG = 128 };

txSlot* fxNewSlot(txMachine* the);
txSlot* fxDuplicateSlot(txMachine* the, txSlot* slot);
void* fxNewChunk(txMachine* the, txSize size);
void* fxNewGrowableChunk(txMachine* the, txSize size, txSize capacity);
void* fxRenewChunk(txMachine* the, void* chunk, txSize size);
void fxCollect(txMachine* the, txFlag flags);

#endif
