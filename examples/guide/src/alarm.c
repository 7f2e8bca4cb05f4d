#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"

struct alarm {
  uint8_t enabled;
  uint32_t due;
  char* label;
  struct alarm* next;
};

static struct alarm* alarms;

duk_ret_t alarm_set(duk_context* context) {
  const uint32_t due = duk_to_uint32(context, 0);
  const char* label = duk_to_string(context, 1);
  struct alarm* alarm = malloc(sizeof *alarm);
  if (alarm == NULL) return DUK_RET_RANGE_ERROR;
  *alarm = (struct alarm){.enabled = 1, .due = due, .label = strdup(label), .next = alarms};
  alarms = alarm;
  return 0;
}

duk_ret_t alarm_clear_all(duk_context* context) {
  (void)context;
  while (alarms != NULL) {
    struct alarm* first = alarms;
    alarms = first->next;
    free(first->label);
    free(first);
  }
  return 0;
}
