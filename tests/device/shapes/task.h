/* The scheduler of FreeRTOS, as its adapter uses it. */
#ifndef SHAPE_TASK_H
#define SHAPE_TASK_H

void vTaskSuspendAll(void);
long xTaskResumeAll(void);

/* Ours: from now on, the caller and `task` preempt each other at every tick. */
void run_beside(void (*task)(void));
/* Ours: what link-time optimisation can make of any call. */
void* allocate_past_the_hooks(void);

#endif
