#include "checker/extract/machine_parts.hpp"

#include <fmt/format.h>

#include <array>

#include "checker/code/encoding.hpp"
#include "checker/code/linker.hpp"
#include "checker/extract/scan.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "contract/libraries.hpp"

namespace memcontract::extract {

namespace {

/// Writes the files to a folder, and gives a text that includes them.
std::string write_parts(const fs::path& root, const fs::path& folder,
                        std::span<const contract::EmbeddedFile> files) {
  std::string includes;
  for (const auto& [name, text] : files) {
    support::write_file(root / folder / name, text);
    if (name.ends_with(".c")) includes += fmt::format("#include \"{}\"\n", (folder / name).string());
  }
  return includes;
}

/// `flag` is a further one for clang.
code::Program lower_part(Scanner& scanner, const fs::path& root, const std::string& name,
                         const std::string& target_flag, const std::string& flag) {
  const ScanReply reply =
      scanner.scan({.folder = root,
                    .file = root / name,
                    .flags = {target_flag, "-std=gnu11", "-nostdinc", "-fno-builtin", "-w", "-I", root, flag},
                    .root = root});
  if (!reply.failure.empty() || reply.scan.doubtful) {
    throw InputError(fmt::format("clang cannot read the machine's {} with {}: {}", name, target_flag,
                                 reply.scan.unread ? reply.scan.unread->message : reply.failure));
  }
  code::Program program = code::decode(reply.code);
  for (code::Symbol& symbol : program.symbols) {
    if (symbol.is_defined()) symbol.file.insert(0, code::added_folder);
  }
  return program;
}

}  // namespace

MachineParts lower_machine_parts(const std::string& target, const std::string& driver,
                                 const std::vector<contract::FileText>& own_models) {
  const support::TemporaryFolder scratch;
  const fs::path root = fs::canonical(scratch.path());
  const std::string models = write_parts(root, "libraries", contract::library_models());
  support::write_file(root / "library.c", models + write_parts(root, "runtime", contract::runtime_files()));
  // The user's models are apart, since they may have names that ours have too.
  std::string own;
  for (std::size_t i = 0; i < own_models.size(); ++i) {
    const std::string name = fmt::format("own-{}.c", i);
    own += write_parts(root, "libraries", std::array{contract::EmbeddedFile{name, own_models[i].bytes}});
  }
  support::write_file(root / "own.c", own);
  for (const auto& [name, text] : contract::driver_files())
    support::write_file(root / (name == "driver.h" ? "memcontract" : "") / name, text);

  Scanner scanner;
  const auto lowered = [&](const std::string& name) {
    return lower_part(scanner, root, name, "--target=" + target, "-DMEMCONTRACT_SCRIPTS");
  };
  code::Linker linker;
  if (!own_models.empty()) linker.add(lowered("own.c"));
  linker.add(lowered("library.c"));
  return {code::encode(linker.finish()), code::encode(driver.empty() ? code::Program() : lowered(driver))};
}

std::string with_c_library(const std::string& models, const std::string& target_flag, Scanner& scanner) {
  const support::TemporaryFolder scratch;
  const fs::path root = fs::canonical(scratch.path());
  write_parts(root, "libraries", contract::library_models());
  support::write_file(root / "library.c", write_parts(root, "runtime", contract::runtime_files()));
  code::Linker linker(code::decode(models));
  linker.add(lower_part(scanner, root, "library.c", target_flag, "-UMEMCONTRACT_SCRIPTS"));
  return code::encode(linker.finish());
}

}  // namespace memcontract::extract
