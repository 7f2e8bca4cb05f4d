#ifndef ALARM_H
#define ALARM_H

#include <stdint.h>

struct alarm* alarm_create(uint32_t due, void (*ring)(void));

#endif
