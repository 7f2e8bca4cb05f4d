// The sensor hub as it was released.
#include "hub.h"

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

struct Sensor {
  std::string name;
  std::vector<int16_t> samples;
  size_t next = 0;
  std::function<void(int16_t)> on_sample;
};

static std::map<uint8_t, Sensor> sensors;
static unsigned alarms[256];

void sensor_open(uint8_t id, uint8_t window) {
  if (window == 0) return;
  Sensor sensor{"hub/sensors/channel-A"};
  sensor.name.back() = static_cast<char>('A' + id % 26);
  sensor.samples.resize(window);
  sensors[id] = std::move(sensor);
}

void sensor_watch(uint8_t id, int16_t low, int16_t high) {
  auto found = sensors.find(id);
  if (found == sensors.end()) return;
  unsigned* count = &alarms[id];
  int least = low, most = high;
  found->second.on_sample = [count, least, most](int16_t sample) {
    if (sample < least || sample > most) ++*count;
  };
}

void sensor_feed(uint8_t id, int16_t sample) {
  auto found = sensors.find(id);
  if (found == sensors.end()) return;
  Sensor& sensor = found->second;
  sensor.samples[sensor.next] = sample;
  sensor.next = (sensor.next + 1) % sensor.samples.size();
  if (sensor.on_sample) sensor.on_sample(sample);
}

int sensor_report(uint8_t id) {
  auto found = sensors.find(id);
  if (found == sensors.end()) return 0;
  const Sensor& sensor = found->second;
  std::string line = sensor.name;
  line.append(sensor.samples.size(), '.');
  if (alarms[id] != 0) line.back() = '!';
  return static_cast<int>(line.size());
}

void sensor_close(uint8_t id) {
  sensors.erase(id);
}
