#include "checker/support/serial.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "checker/support/error.hpp"

namespace memcontract::support {

int open_serial_port(const std::string& device, int baud) {
  termios settings{};
  // glibc takes a plain number here, and also the small codes that stand for one.
  constexpr int slowest = 50;
  if (baud < slowest || cfsetspeed(&settings, baud) != 0) {
    throw InputError(fmt::format("{} is no standard baud rate, such as 115200 or 921600", baud));
  }
  const int port = open(device.c_str(), O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (port >= 0 && tcgetattr(port, &settings) == 0) {
    cfmakeraw(&settings);
    settings.c_cflag = (settings.c_cflag & ~(CSTOPB | CRTSCTS)) | CLOCAL | CREAD;
    settings.c_iflag &= ~IXOFF;
    if (cfsetspeed(&settings, baud) == 0 && tcsetattr(port, TCSANOW, &settings) == 0) return port;
  }
  const std::string cause = errno == ENOTTY ? "it is no serial port" : std::strerror(errno);
  if (port >= 0) close(port);
  throw InputError(fmt::format("{}: cannot read it: {}", device, cause));
}

}  // namespace memcontract::support
