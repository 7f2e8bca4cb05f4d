/* What platform.h asks for, on FreeRTOS. Ports other than Cortex-M must still define MEMCONTRACT_LOCK. */
#ifndef MEMCONTRACT_PLATFORM_FREERTOS_H
#define MEMCONTRACT_PLATFORM_FREERTOS_H

#include <FreeRTOS.h>
#include <task.h>

/* The kernel's heaps hold tasks in the same way. Interrupts go on, and no tick is lost. */
#ifndef MEMCONTRACT_HOLD_TASKS
#define MEMCONTRACT_HOLD_TASKS() (MEMCONTRACT_IN_INTERRUPT() ? 0u : (vTaskSuspendAll(), 1u))
#define MEMCONTRACT_RELEASE_TASKS(held) ((void)((held) && xTaskResumeAll()))
#endif

#endif
