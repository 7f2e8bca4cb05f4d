/* Records pvPortMalloc() of FreeRTOS's heap_1, 2, 4 and 5; heap_3 is the C library's malloc. Compile
 * adapters/freertos.c, define MEMCONTRACT_FREERTOS for it and for recorder.c, and link with:
 *
 *   -Wl,--wrap=pvPortMalloc,--wrap=pvPortCalloc,--wrap=vPortFree
 *
 * Unlike traceMALLOC, these hooks see the size that was asked for. The scheduler is suspended in them, so
 * neither the port nor vApplicationMallocFailedHook() may sleep. */
#ifndef MEMCONTRACT_FREERTOS_H
#define MEMCONTRACT_FREERTOS_H

#include "budget.h"
#include "recorder.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Call it right after memcontract_start(), and before the first task is made: nothing is recorded before. The
 * budget may be null, and counts whole blocks.
 *
 * It first tries the hooks, without touching the heap, and gives false if a call gets past them. That marks
 * the trace as faulty, as does any later change of xPortGetFreeHeapSize() that they did not see. */
bool memcontract_freertos_attach(unsigned heap, memcontract_budget* budget);

#ifdef __cplusplus
}
#endif

#endif
