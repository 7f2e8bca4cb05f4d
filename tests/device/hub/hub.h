// What a sensor hub offers to apps.
#pragma once

#include <stdint.h>

extern "C" {

// Starts to keep a sensor's latest `window` samples. A sensor that is open starts afresh.
void sensor_open(uint8_t id, uint8_t window);

// Counts an alarm for each sample outside `low` to `high`.
void sensor_watch(uint8_t id, int16_t low, int16_t high);

void sensor_feed(uint8_t id, int16_t sample);

// Returns the length of a line with the sensor's name and a mark for each sample.
int sensor_report(uint8_t id);

void sensor_close(uint8_t id);
}
