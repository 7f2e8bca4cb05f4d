# FreeRTOS, also below CMSIS-RTOS2 as STM32CubeMX sets it up.
versions: ["10.4.6", "10.5.1", "10.6.0", "main of July 2026", "CMSIS-FreeRTOS 11.3.0"]
recognise: [pvPortMalloc, xTaskCreate, vTaskStartScheduler]
library: [freertos.c, cmsis_rtos2.c]
# Five allocators have these names, and a port chooses their alignment.
heap: [{model: freertos-heap4, needs_run: true}, {model: freertos-heap4-10.5, needs_run: true}]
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
