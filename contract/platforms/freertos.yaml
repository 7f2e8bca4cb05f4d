recognise: [pvPortMalloc, xTaskCreate, vTaskStartScheduler]
library: [freertos.c, cmsis_rtos2.c]
heap: freertos-heap4
allocators:
  pvPortMalloc: {arguments: 1, size: 1}
  pvPortCalloc: {arguments: 2, count: 1, size: 2, zeroes: true}
  vPortFree: {arguments: 1, frees: 1}
