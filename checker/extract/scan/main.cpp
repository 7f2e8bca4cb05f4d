// memcontract-scan SCRATCH_FOLDER: answers each ScanRequest on its standard input, a socket, with a
// ScanReply.
#include <unistd.h>

#include "checker/extract/binary.hpp"
#include "checker/extract/scan/file_scanner.hpp"

namespace memcontract {
namespace {

void serve(const char* scratch) {
  scan::FileScanner scanner(scratch);
  while (const auto message = receive_message(STDIN_FILENO)) {
    ScanReply reply;
    try {
      reply = scanner.scan(from_binary<ScanRequest>(*message));
    } catch (const std::runtime_error& error) {
      reply.failure = error.what();
    }
    if (!send_message(STDIN_FILENO, to_binary(reply))) break;
  }
}

}  // namespace
}  // namespace memcontract

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    memcontract::serve(argv[1]);
  } catch (const std::exception&) {
    return 1;
  }
}
