#include "checker/extract/cache/program_identity.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>

#include <memory>

#include "checker/extract/scan.hpp"

namespace memcontract::extract {
namespace {

/// The linker's digest of a program; empty if the file is none.
std::string build_id_of(const fs::path& program) {
  elf_version(EV_CURRENT);
  const support::Descriptor file(open(program.c_str(), O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.get(), ELF_C_READ, nullptr), elf_end);
  const void* id = nullptr;
  const ssize_t length = elf ? dwelf_elf_gnu_build_id(elf.get(), &id) : 0;
  return length > 0 ? std::string(static_cast<const char*>(id), length) : "";
}

}  // namespace

support::Digest program_identity() {
  static const support::Digest identity =
      support::Hasher().add(build_id_of("/proc/self/exe")).add(build_id_of(scanner_program())).digest();
  return identity;
}

}  // namespace memcontract::extract
