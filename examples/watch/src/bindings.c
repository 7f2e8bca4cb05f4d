#include "bindings.h"

#include "timer.h"

static duk_context* engine;
static watch_window* screen;

/* The stash keeps a callback from the collector until its timer fires. */
static void call_app(void* callback) {
  duk_push_heapptr(engine, callback);
  duk_push_global_stash(engine);
  duk_push_pointer(engine, callback);
  duk_del_prop(engine, -2);
  duk_pop(engine);
  duk_call(engine, 0);
  duk_pop(engine);
}

static duk_ret_t js_set_timeout(duk_context* context) {
  const duk_uint_t delay_ms = duk_require_uint(context, 1);
  /* A bound copy, so that two timers with one callback have a stash entry each. */
  duk_push_string(context, "bind");
  duk_call_prop(context, 0, 0);
  void* callback = duk_require_heapptr(context, -1);
  duk_push_global_stash(context);
  duk_push_pointer(context, callback);
  duk_dup(context, -3);
  duk_put_prop(context, -3);
  return timer_after(delay_ms, call_app, callback) ? 0 : DUK_RET_RANGE_ERROR;
}

static duk_ret_t js_uptime(duk_context* context) {
  duk_push_uint(context, timer_now_ms());
  return 1;
}

static duk_ret_t js_draw_text(duk_context* context) {
  const struct watch_point origin = {(int16_t)duk_require_int(context, 0),
                                     (int16_t)duk_require_int(context, 1)};
  return layer_create(screen, origin, duk_to_string(context, 2)) ? 0 : DUK_RET_RANGE_ERROR;
}

static duk_ret_t js_show_frame(duk_context* context) {
  (void)context;
  window_draw(screen);
  window_clear(screen);
  return 0;
}

void bindings_install(duk_context* context, watch_window* window) {
  static const duk_function_list_entry functions[] = {
      {"setTimeout", js_set_timeout, 2}, {"uptime", js_uptime, 0}, {"drawText", js_draw_text, 3},
      {"showFrame", js_show_frame, 0},   {NULL, NULL, 0},
  };
  engine = context;
  screen = window;
  duk_push_global_object(context);
  duk_put_function_list(context, -1, functions);
  duk_pop(context);
#if WATCH_INTERVALS
  duk_eval_string_noresult(context,
                           "function setInterval(callback, ms) {"
                           "  setTimeout(function again() { setTimeout(again, ms); callback(); }, ms);"
                           "}");
#endif
}
