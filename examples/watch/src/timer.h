/* Timers on a simulated clock, which jumps to whichever is due next. */
#ifndef WATCH_TIMER_H
#define WATCH_TIMER_H

#include <memcontract/memcontract.h>
#include <stdint.h>

typedef void (*timer_callback)(void* context);

struct watch_timer {
  MEMCONTRACT_BEGIN(watch_timer)
  struct watch_timer* next;
  uint32_t due_ms;
#if WATCH_REPEATING_TIMERS
  uint32_t period_ms;
#endif
  timer_callback callback;
  void* context;
  MEMCONTRACT_END(watch_timer)
};
MEMCONTRACT_ASSERT(watch_timer, struct watch_timer);

/* Calls back once and then frees itself. NULL if the heap is full. */
struct watch_timer* timer_after(uint32_t delay_ms, timer_callback callback, void* context);

#if WATCH_REPEATING_TIMERS
struct watch_timer* timer_every(uint32_t period_ms, timer_callback callback, void* context);
#endif

/* Fires, in order, the timers that are due by `end_ms`. */
void timer_run_until(uint32_t end_ms);
uint32_t timer_now_ms(void);

#endif
