/* What platform.h asks for, on Zephyr. Its heaps allocate with interrupts locked and its console can be
 * polled anywhere, so one lock serves for both, and an interrupt may write too. */
#ifndef MEMCONTRACT_PLATFORM_ZEPHYR_H
#define MEMCONTRACT_PLATFORM_ZEPHYR_H

#include <zephyr/kernel.h>

#ifndef MEMCONTRACT_LOCK
#define MEMCONTRACT_LOCK() irq_lock()
#define MEMCONTRACT_UNLOCK(saved) irq_unlock(saved)
#endif
#ifndef MEMCONTRACT_HOLD_TASKS
#define MEMCONTRACT_HOLD_TASKS() irq_lock()
#define MEMCONTRACT_RELEASE_TASKS(held) irq_unlock(held)
#endif
#ifndef MEMCONTRACT_IN_INTERRUPT
#define MEMCONTRACT_IN_INTERRUPT() 0
#endif

#endif
