# FreeRTOS, also below CMSIS-RTOS2 as STM32CubeMX sets it up.
versions: ["10.4.6", "10.5.1", "10.6.0", "main of July 2026", "CMSIS-FreeRTOS 11.3.0"]
recognise: [pvPortMalloc, xTaskCreate, vTaskStartScheduler]
library: [freertos.c, cmsis_rtos2.c]
heap:
  # 10.5.0 brought pvPortCalloc, and 10.6.0 uxQueueGetQueueItemSize. ESP-IDF and PebbleOS have heaps of their own.
  - model: freertos-heap4-10.5
    when: {all: [pvPortCalloc, xQueueGenericSend], none: [uxQueueGetQueueItemSize, "heap_caps_*", kernel_malloc]}
  - model: freertos-heap4
    when: {any: [pvPortMalloc, xTaskCreate, vTaskStartScheduler], none: ["heap_caps_*", kernel_malloc]}
heaps:
  rtos: {symbol: ucHeap}    # of heap_1, heap_2 and heap_4
allocators:
  pvPortMalloc: {arguments: 1, size: 1}
  pvPortCalloc: {arguments: 2, count: 1, size: 2, zeroes: true}
  vPortFree: {arguments: 1, frees: 1}
  # Functions only with configSTACK_ALLOCATION_FROM_SEPARATE_HEAP.
  pvPortMallocStack: {arguments: 1, size: 1, from: freertos-stacks}
  vPortFreeStack: {arguments: 1, frees: 1, from: freertos-stacks}
  # The pools of CMSIS-RTOS2, and of the first CMSIS-RTOS.
  osMemoryPoolAlloc: {arguments: 2, pool: 1, item: block}
  osMemoryPoolFree: &release {arguments: 2, pool: 1, releases: 2}
  osPoolAlloc: &take {arguments: 1, pool: 1, item: block}
  osPoolCAlloc: *take
  osPoolFree: *release
