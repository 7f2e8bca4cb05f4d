#include "clock.h"

static const duk_function_list_entry bindings[] = {
    {"setAlarm", alarm_set, 2}, {"clearAlarms", alarm_clear_all, 0}, {NULL, NULL, 0}};

duk_context* runtime_start(void) {
  duk_context* context = duk_create_heap_default();
  if (context == NULL) return NULL;
  duk_push_global_object(context);
  duk_put_function_list(context, -1, bindings);
  duk_pop(context);
  return context;
}
