#include "timer.h"

#include "app_heap.h"

static struct watch_timer* pending;
static uint32_t now_ms;

static void schedule(struct watch_timer* timer, uint32_t delay_ms) {
  struct watch_timer** link = &pending;
  timer->due_ms = now_ms + delay_ms;
  while (*link && (*link)->due_ms <= timer->due_ms) link = &(*link)->next;
  timer->next = *link;
  *link = timer;
}

struct watch_timer* timer_after(uint32_t delay_ms, timer_callback callback, void* context) {
  struct watch_timer* timer = app_alloc(sizeof *timer);
  if (!timer) return NULL;
  timer->callback = callback;
  timer->context = context;
  schedule(timer, delay_ms);
  return timer;
}

#if WATCH_REPEATING_TIMERS
struct watch_timer* timer_every(uint32_t period_ms, timer_callback callback, void* context) {
  struct watch_timer* timer = timer_after(period_ms, callback, context);
  if (timer) timer->period_ms = period_ms;
  return timer;
}
#endif

void timer_run_until(uint32_t end_ms) {
  while (pending && pending->due_ms <= end_ms) {
    struct watch_timer* timer = pending;
    pending = timer->next;
    now_ms = timer->due_ms;
    timer->callback(timer->context);
#if WATCH_REPEATING_TIMERS
    if (timer->period_ms) {
      schedule(timer, timer->period_ms);
      continue;
    }
#endif
    app_free(timer);
  }
}

uint32_t timer_now_ms(void) {
  return now_ms;
}
