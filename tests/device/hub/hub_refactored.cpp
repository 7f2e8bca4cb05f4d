// The same hub with methods, a named functor, renamed fields and one lookup. It takes the same heap.
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "hub.h"

namespace {

struct RangeAlarm {
  void operator()(int16_t sample) const { *count += sample < least || sample > most; }

  int least, most;
  unsigned* count;
};

std::string channel_name(uint8_t id) {
  std::string name("hub/sensors/channel-A");
  name[name.size() - 1] = static_cast<char>('A' + id % 26);
  return name;
}

}  // namespace

class Sensor {
 public:
  Sensor(uint8_t id, size_t window) : name_(channel_name(id)), ring_(window) {}

  void watch(RangeAlarm alarm) { listener_ = alarm; }

  void feed(int16_t sample) {
    ring_[head_++] = sample;
    if (head_ == ring_.size()) head_ = 0;
    if (listener_) listener_(sample);
  }

  std::string line() const {
    std::string text(name_);
    text.append(ring_.size(), '.');
    return text;
  }

 private:
  std::string name_;
  std::vector<int16_t> ring_;
  std::function<void(int16_t)> listener_;
  size_t head_ = 0;
};

static std::map<uint8_t, Sensor> sensors;
static unsigned alarms[256];

static Sensor* find_sensor(uint8_t id) {
  auto found = sensors.find(id);
  return found == sensors.end() ? nullptr : &found->second;
}

void sensor_open(uint8_t id, uint8_t window) {
  if (window > 0) sensors.insert_or_assign(id, Sensor(id, window));
}

void sensor_watch(uint8_t id, int16_t low, int16_t high) {
  if (Sensor* sensor = find_sensor(id)) sensor->watch({low, high, &alarms[id]});
}

void sensor_feed(uint8_t id, int16_t sample) {
  if (Sensor* sensor = find_sensor(id)) sensor->feed(sample);
}

int sensor_report(uint8_t id) {
  const Sensor* sensor = find_sensor(id);
  if (!sensor) return 0;
  std::string line = sensor->line();
  if (alarms[id] != 0) line.back() = '!';
  return static_cast<int>(line.size());
}

void sensor_close(uint8_t id) {
  if (auto found = sensors.find(id); found != sensors.end()) sensors.erase(found);
}
