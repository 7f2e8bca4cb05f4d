#include <stddef.h>

#include "alarm.h"

static void ring(void) {}

int main(void) {
  return alarm_create(60, ring) == NULL;
}
