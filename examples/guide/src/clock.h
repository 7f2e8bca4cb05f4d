#ifndef CLOCK_H
#define CLOCK_H

#include <duktape.h>

/* An engine that has the clock's bindings, or null. */
duk_context* runtime_start(void);

/* setAlarm(due, label), and clearAlarms(). */
duk_ret_t alarm_set(duk_context* context);
duk_ret_t alarm_clear_all(duk_context* context);

#endif
