// memcontract-scan SCRATCH_FOLDER: answers each ScanRequest on its standard input, a socket, with a
// ScanReply.
#include <unistd.h>

#include <cstdio>

#include "checker/extract/binary.hpp"
#include "checker/extract/scan/file_scanner.hpp"

namespace memcontract::scan {
namespace {

void serve(const char* scratch) {
  scan::FileScanner scanner(scratch);
  while (const auto message = extract::receive_message(STDIN_FILENO)) {
    extract::ScanReply reply;
    try {
      reply = scanner.scan(extract::from_binary<extract::ScanRequest>(*message));
    } catch (const std::runtime_error& error) {
      reply.failure = error.what();
    }
    if (!extract::send_message(STDIN_FILENO, extract::to_binary(reply))) break;
  }
}

}  // namespace
}  // namespace memcontract::scan

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  memcontract::support::survive_file_size_limit();
  try {
    memcontract::scan::serve(argv[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
