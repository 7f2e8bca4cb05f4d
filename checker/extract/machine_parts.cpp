#include "checker/extract/machine_parts.hpp"

#include <fmt/format.h>

#include "checker/code/encoding.hpp"
#include "checker/code/linker.hpp"
#include "checker/extract/scan.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "contract/libraries.hpp"

namespace memcontract::extract {

MachineParts lower_machine_parts(const std::string& target, const std::string& driver,
                                 const std::vector<contract::FileText>& own_models) {
  const support::TemporaryFolder scratch;
  const fs::path root = fs::canonical(scratch.path());
  std::string library;
  const auto add_to_library = [&](const fs::path& name, std::string_view text) {
    support::write_file(root / name, text);
    if (name.extension() == ".c") library += fmt::format("#include \"{}\"\n", name.string());
  };
  for (const auto& [name, text] : contract::library_models())
    add_to_library(fs::path("libraries") / name, text);
  for (const auto& [name, text] : contract::runtime_files()) add_to_library(fs::path("runtime") / name, text);
  support::write_file(root / "library.c", library);
  // The user's models are apart, since they may have names that ours have too.
  library.clear();
  for (std::size_t i = 0; i < own_models.size(); ++i)
    add_to_library(fmt::format("libraries/own-{}.c", i), own_models[i].bytes);
  support::write_file(root / "own.c", library);
  for (const auto& [name, text] : contract::driver_files())
    support::write_file(root / (name == "driver.h" ? "memcontract" : "") / name, text);

  Scanner scanner;
  const auto lowered = [&](const std::string& name) {
    const ScanReply reply =
        scanner.scan({.folder = root,
                      .file = root / name,
                      .flags = {"--target=" + target, "-std=gnu11", "-nostdinc", "-fno-builtin", "-w", "-I",
                                root, "-DMEMCONTRACT_MACHINE"},
                      .root = root});
    if (!reply.failure.empty() || reply.scan.doubtful) {
      throw InputError(fmt::format("clang cannot read the machine's {} for {}: {}", name, target,
                                   reply.scan.unread ? reply.scan.unread->message : reply.failure));
    }
    code::Program program = code::decode(reply.code);
    for (code::Symbol& symbol : program.symbols) {
      if (symbol.is_defined()) symbol.file.insert(0, code::added_folder);
    }
    return program;
  };
  code::Linker linker;
  if (!own_models.empty()) linker.add(lowered("own.c"));
  linker.add(lowered("library.c"));
  return {code::encode(linker.finish()), code::encode(driver.empty() ? code::Program() : lowered(driver))};
}

}  // namespace memcontract::extract
