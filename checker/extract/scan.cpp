#include "checker/extract/scan.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "checker/extract/binary.hpp"
#include "checker/support/error.hpp"

namespace memcontract::extract {

namespace {

/// The last line that the helper, or the dynamic linker for it, wrote to standard error.
std::string last_words(std::string errors) {
  constexpr std::size_t longest = 400;
  errors.erase(errors.find_last_not_of(" \n") + 1);
  return errors.substr(errors.rfind('\n') + 1, longest);
}

bool is_macro_flag(const std::string& flag) {
  return flag.starts_with("-D") || flag.starts_with("-U");
}

}  // namespace

std::string macro_directives(const Words& flags) {
  std::string text;
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    if (!is_macro_flag(*flag)) continue;
    const bool defines = flag->starts_with("-D");
    const std::string macro = flag->size() > 2 ? flag->substr(2) : *++flag;
    const auto equals = macro.find('=');
    const std::string value =
        equals == std::string::npos ? "1" : macro.substr(equals + 1, macro.find('\n') - equals - 1);
    text += defines ? fmt::format("#define {} {} \n\n", macro.substr(0, equals), value)
                    : fmt::format("#undef {}\n", macro);
  }
  return text;
}

Words without_macros(const Words& flags) {
  Words others;
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    if (!is_macro_flag(*flag)) {
      others.push_back(*flag);
    } else if (flag->size() == 2) {
      ++flag;
    }
  }
  return others;
}

Words with_embedded(Words files, const Scan& scan) {
  if (std::erase(files, any_embedded_file) > 0)
    files.insert(files.end(), scan.embedded.begin(), scan.embedded.end());
  return files;
}

fs::path scanner_program() {
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / MEMCONTRACT_SCANNER)
      .lexically_normal();
}

bool send_message(int socket, const std::string& bytes) {
  const std::size_t size = bytes.size();
  return send(socket, &size, sizeof size, MSG_NOSIGNAL | MSG_MORE) == sizeof size &&
         send(socket, bytes.data(), size, MSG_NOSIGNAL) == static_cast<ssize_t>(size);
}

std::optional<std::string> receive_message(int socket) {
  std::size_t size = 0;
  if (recv(socket, &size, sizeof size, MSG_WAITALL) != sizeof size) return std::nullopt;
  std::string bytes(size, '\0');
  if (recv(socket, bytes.data(), size, MSG_WAITALL) != static_cast<ssize_t>(size)) return std::nullopt;
  return bytes;
}

ScanReply Scanner::scan(const ScanRequest& request) {
  if (!helper_) {
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    socket_ = std::make_unique<support::Descriptor>(ends[0]);
    const support::Descriptor theirs(ends[1]);
    const support::Descriptor quiet(open("/dev/null", O_WRONLY | O_CLOEXEC));
    errors_ = std::make_unique<support::Descriptor>(memfd_create("errors", MFD_CLOEXEC));
    try {
      // The toolchain's answers already hold what these variables add to the include path.
      const support::Command command{{scanner_program(), scratch_.emplace().path()},
                                     {},
                                     {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}};
      helper_ = std::make_unique<support::Child>(command, theirs.get(), quiet.get(), errors_->get());
    } catch (const std::system_error& error) {
      throw InputError(
          fmt::format("{}: {}; install memcontract again", scanner_program().string(), error.what()));
    }
  }
  const std::chrono::seconds limit = support::file_time_limit();
  const bool answered = !send_message(socket_->get(), to_binary(request)) || socket_->wait_readable(limit);
  if (const auto bytes = answered ? receive_message(socket_->get()) : std::nullopt)
    return from_binary<ScanReply>(*bytes);
  const std::string ending =
      answered ? helper_->wait(limit) : fmt::format("did not finish in {} seconds", limit.count());
  helper_.reset();
  const std::string words = last_words(errors_->contents());
  return {.failure = "clang " + ending + (words.empty() ? "" : ": " + words)};
}

}  // namespace memcontract::extract
