/* What the recorder needs from the system. Cortex-M and POSIX hosts have defaults. Elsewhere, or to change
 * them, define the macros in a header and name it with -DMEMCONTRACT_CONFIG='"my_config.h"'.
 *
 * - MEMCONTRACT_LOCK() keeps every other caller out, and gives an `unsigned` for MEMCONTRACT_UNLOCK(saved).
 * It is held while one record is appended, and never during output. Unprivileged code and several cores need
 * their own.
 * - MEMCONTRACT_IN_INTERRUPT() is non-zero where blocking mode must not write.
 * - MEMCONTRACT_HOLD_TASKS() keeps other tasks from running while blocking mode writes, and gives an
 * `unsigned` for MEMCONTRACT_RELEASE_TASKS(held). Holds nest, and may be taken inside the allocator's lock.
 * So the port must not sleep, or wait for an interrupt of the lowest priority.
 * - MEMCONTRACT_WAIT() is for systems that do not hold tasks: the ring is full, and another thread is writing
 * it out. Let that thread run and give 1; 0 drops the event. It runs inside the allocator's lock, where an
 * RTOS seldom allows a task to sleep.
 * - MEMCONTRACT_CRC32(bytes, n) is a faster CRC-32 than the recorder's small one, such as a peripheral's. */
#ifndef MEMCONTRACT_PLATFORM_H
#define MEMCONTRACT_PLATFORM_H

#ifdef MEMCONTRACT_CONFIG
#include MEMCONTRACT_CONFIG
#endif

#if defined(MEMCONTRACT_ZEPHYR)
#include "platform_zephyr.h"
#elif defined(MEMCONTRACT_FREERTOS)
#include "platform_freertos.h"
#endif

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'

#ifndef MEMCONTRACT_LOCK
__attribute__((always_inline)) static inline unsigned memcontract_mask_interrupts(void) {
  unsigned saved;
  __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(saved) : : "memory");
  return saved;
}
#define MEMCONTRACT_LOCK() memcontract_mask_interrupts()
#define MEMCONTRACT_UNLOCK(saved) __asm__ volatile("msr primask, %0" : : "r"(saved) : "memory")
#endif

#ifndef MEMCONTRACT_IN_INTERRUPT
__attribute__((always_inline)) static inline unsigned memcontract_active_exception(void) {
  unsigned number;
  __asm__ volatile("mrs %0, ipsr" : "=r"(number));
  return number;
}
#define MEMCONTRACT_IN_INTERRUPT() memcontract_active_exception()
#endif

/* Kernels switch tasks in an exception of the lowest priority, so masking that one priority holds them all.
 * Cortex-M0 and M23 cannot mask by priority. */
#if !defined(MEMCONTRACT_HOLD_TASKS) && !defined(MEMCONTRACT_WAIT) && __ARM_ARCH_ISA_THUMB >= 2
__attribute__((always_inline)) static inline unsigned memcontract_mask_lowest_priority(void) {
  unsigned held;
  __asm__ volatile("mrs %0, basepri\n\tmsr basepri_max, %1" : "=&r"(held) : "r"(0xff) : "memory");
  return held;
}
#define MEMCONTRACT_HOLD_TASKS() memcontract_mask_lowest_priority()
#define MEMCONTRACT_RELEASE_TASKS(held) __asm__ volatile("msr basepri, %0" : : "r"(held) : "memory")
#endif

#elif (defined(__unix__) || defined(__APPLE__)) && !defined(MEMCONTRACT_ZEPHYR)

#include <sched.h>

/* For threads, and not for signal handlers. Each source file has a lock of its own for its own state. */
#ifndef MEMCONTRACT_LOCK
static inline unsigned memcontract_hold(int hold) {
  static char held;
  if (!hold) __atomic_clear(&held, __ATOMIC_RELEASE);
  while (hold && __atomic_test_and_set(&held, __ATOMIC_ACQUIRE)) sched_yield();
  return 0;
}
#define MEMCONTRACT_LOCK() memcontract_hold(1)
#define MEMCONTRACT_UNLOCK(saved) ((void)(saved), (void)memcontract_hold(0))
#endif

#ifndef MEMCONTRACT_WAIT
#define MEMCONTRACT_WAIT() (sched_yield(), 1)
#endif

#endif

#if !defined(MEMCONTRACT_LOCK) || !defined(MEMCONTRACT_UNLOCK)
#error "memcontract: define MEMCONTRACT_LOCK() and MEMCONTRACT_UNLOCK(saved); see memcontract/platform.h"
#endif
#ifndef MEMCONTRACT_IN_INTERRUPT
#define MEMCONTRACT_IN_INTERRUPT() 0
#endif
#ifndef MEMCONTRACT_HOLD_TASKS
#define MEMCONTRACT_HOLD_TASKS() 0
#define MEMCONTRACT_RELEASE_TASKS(held) ((void)(held))
#endif
#ifndef MEMCONTRACT_WAIT
#define MEMCONTRACT_WAIT() 0
#endif

#endif
