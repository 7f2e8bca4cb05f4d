/* The heap of FreeRTOS, as its adapter uses it. */
#ifndef SHAPE_FREERTOS_H
#define SHAPE_FREERTOS_H

#include <stddef.h>
#include <stdint.h>

void* pvPortMalloc(size_t size);
void* pvPortCalloc(size_t count, size_t size);
void vPortFree(void* block);
size_t xPortGetFreeHeapSize(void);

#endif
