// Serial ports, set up so that the terminal driver changes no byte of a binary trace.
#pragma once

#include <string>

namespace memcontract::support {

/// Opens a terminal device for reading raw bytes, 8N1, and gives its descriptor. Throws InputError.
int open_serial_port(const std::string& device, int baud);

}  // namespace memcontract::support
