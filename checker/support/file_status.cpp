#include "checker/support/file_status.hpp"

#include <ctime>
#include <utility>

namespace memcontract::support {

Digest status_digest(const struct stat& status) {
  return Hasher()
      .add(status.st_ino)
      .add(status.st_size)
      .add(status.st_mtim.tv_sec)
      .add(status.st_mtim.tv_nsec)
      .add(status.st_ctim.tv_sec)
      .add(status.st_ctim.tv_nsec)
      .digest();
}

Digest file_status(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status_digest(status) : 0;
}

timespec file_clock() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now;
}

bool not_before(const timespec& time, const timespec& start) {
  // Some file systems round their times down by up to two seconds.
  if (time.tv_nsec == 0) return time.tv_sec + 2 >= start.tv_sec;
  return std::pair(time.tv_sec, time.tv_nsec) >= std::pair(start.tv_sec, start.tv_nsec);
}

}  // namespace memcontract::support
