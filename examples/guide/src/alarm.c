#include "alarm.h"

#include <stdlib.h>

struct alarm {
  uint8_t enabled;
  uint32_t due;
  void (*ring)(void);
};

struct alarm* alarm_create(uint32_t due, void (*ring)(void)) {
  struct alarm* created = malloc(sizeof *created);
  if (created != NULL) *created = (struct alarm){.enabled = 1, .due = due, .ring = ring};
  return created;
}
