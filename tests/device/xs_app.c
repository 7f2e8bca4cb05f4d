/* Makes garbage on a machine in the shape of XS, and prints the machine's own peaks. */
#include <memcontract/xs.h>
#include <stdio.h>
#include <xsAll.h>

#include "board.h"

int main(void) {
  txMachine machine = {.collectFlag = XS_COLLECTING_FLAG};
  const memcontract_xs settings = {.slot_heap = 0, .chunk_heap = 1, .collect_every = COLLECT_EVERY};
  memcontract_start(board_config());
  memcontract_xs_attach(&settings, &machine);
  for (int i = 0; i < 70; ++i) {
    fxDuplicateSlot(&machine, fxNewSlot(&machine));
    fxRenewChunk(&machine, fxNewChunk(&machine, 24), 8);
    fxNewGrowableChunk(&machine, 8, 16);
  }
  fxCollect(&machine, XS_COMPACT_FLAG);
  memcontract_xs_check();
  memcontract_stop();
  printf("slots %d chunks %d\n", machine.peakHeapCount * (int)sizeof(txSlot), machine.peakChunksSize);
  return 0;
}
