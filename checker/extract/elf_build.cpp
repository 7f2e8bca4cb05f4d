#include "checker/extract/elf_build.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <utility>

#include "checker/extract/dwarf/file.hpp"
#include "checker/extract/link.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::extract {
namespace {

// Folders in the source trees of C and C++ runtime libraries, and those that compilers search for headers.
constexpr auto toolchain_folders = std::to_array<std::string_view>(
    {"/newlib/libc/",    "/newlib/libm/",   "/libgloss/",       "/picolibc/",           "/avr-libc",
     "/sysdeps/",        "/libgcc/",        "/libstdc++-v3/",   "/libstdc++/",          "/compiler-rt/",
     "/libcxx/",         "/libcxxabi/",     "/libunwind/",      "/usr/include/",        "/usr/local/include/",
     "/lib/gcc/",        "/lib/gcc-cross/", "/lib/clang/",      "/lib/clang-runtimes/", "/include/c++/",
     "/sys-include/",    "-eabi/include/",  "-eabihf/include/", "-elf/include/",        "-gnu/include/",
     "/lib/avr/include/"});

/// A C library that the project holds and compiles is the project's.
bool is_toolchain_file(const std::string& name, const fs::path& root) {
  const auto in_name = [path = '/' + name](std::string_view folder) {
    return path.find(folder) != std::string::npos;
  };
  std::error_code error;
  return std::ranges::any_of(toolchain_folders, in_name) &&
         (model::is_outside_project(name) || !fs::exists(support::watched(root / name), error));
}

/// Where the project was when it was compiled. For a build from another checkout, that is the folder from
/// which most of its source files have the paths that they have here.
std::string root_when_built(const std::vector<DebugFile>& files, const fs::path& root) {
  SourcePaths paths(root, {});
  std::vector<std::string> outside;
  for (const DebugFile& file : files) {
    for (const std::string& source : file.sources()) {
      const std::string& name = paths.find("", source).name;
      if (is_toolchain_file(name, root)) continue;
      if (!source.starts_with('/')) continue;
      if (!model::is_outside_project(name)) return root;
      outside.push_back(absolute_name(name, root));
    }
  }
  std::map<std::string, int> votes;
  std::error_code error;
  for (const std::string& name : outside) {
    std::size_t slash = 0;
    while ((slash = name.find('/', slash + 1)) != std::string::npos &&
           !fs::is_regular_file(support::watched(root / name.substr(slash + 1)), error)) {
    }
    if (slash != std::string::npos) ++votes[name.substr(0, slash)];
  }
  const auto count = [](const auto& entry) { return entry.second; };
  return votes.empty() ? root.string() : std::ranges::max_element(votes, {}, count)->first;
}

std::string elf_name(const MeasureRequest& request, const fs::path& file) {
  return support::project_path(fs::absolute(file).lexically_normal(), request.root);
}

bool same_numbers(const model::Type& source, const model::Type& built) {
  return source.size == built.size &&
         std::ranges::equal(source.fields, built.fields, [&](const model::Field& a, const model::Field& b) {
           return a.name == b.name && a.offset_bits == b.offset_bits &&
                  (!built.certified || (a.size_bits == b.size_bits && a.element_size == b.element_size));
         });
}

}  // namespace

bool is_elf_file(const fs::path& file) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return false;
  std::string start(4, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\177ELF" || start == "!<ar" || start == "!<th" || start == "BC\xc0\xde";
}

ElfBuild read_elf_build(const MeasureRequest& request) {
  std::vector<DebugFile> files;
  files.reserve(request.elf.size());
  for (const fs::path& file : request.elf) files.emplace_back(file);
  SourcePaths paths(root_when_built(files, request.root), {});
  const FirmwareReading reading{[&](const std::string& source) {
    return !is_toolchain_file(source, request.root) && !request.excludes(source);
  }};

  const bool are_symbols_enough = !request.build.empty() || !request.needs_types;
  ElfBuild build;
  DebugTypes found;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string name = elf_name(request, request.elf[i]);
    const std::string lack = files[i].lack();
    if (!lack.empty() && !(are_symbols_enough && link_of(read_images({request.elf[i]}))))
      throw InputError(fmt::format("{}: {}", name, lack));
    files[i].read(paths, found, &reading);
    if (i == 0) build.abi = found.abi;
    if (found.abi != build.abi) {
      throw InputError(
          fmt::format("{}: it is of another ABI than {}", name, elf_name(request, request.elf[0])));
    }
    for (std::string& fault : std::exchange(found.faults, {}))
      build.problems.push_back({name, 0, std::move(fault)});
  }
  if (found.units == 0 && build.problems.empty() && !are_symbols_enough) {
    throw InputError(
        fmt::format("{}: its debug information describes no types outside the toolchain's libraries "
                    "and `exclude`; compile the firmware with -g (-g1 is too little{})",
                    elf_name(request, request.elf[0]),
                    build.abi.architecture == "avr" ? ", and avr-gcc needs -gdwarf-4" : ""));
  }
  build.types = complete_members(std::move(found.types));
  add_opaque_aliases(build.types, found.opaque_aliases);
  std::unordered_map<std::string, bool> of_toolchain;
  for (auto& [type, system] : build.types) {
    const auto [entry, added] = of_toolchain.try_emplace(type.file);
    if (added) entry->second = is_toolchain_file(type.file, request.root);
    system = system || entry->second;
    if (type.seen_in == type.file) type.seen_in.clear();
  }
  return build;
}

std::vector<model::Problem> elf_disagreements(const MeasureRequest& request, std::future<ElfBuild> reading,
                                              const model::Snapshot& sources,
                                              const std::set<std::string>& compiled) {
  const std::string name = elf_name(request, request.elf.front());
  ElfBuild build;
  try {
    build = reading.get();
  } catch (const InputError& error) {
    return {{"", 0, error.what()}};
  }
  if (build.abi != sources.abi) return {{name, 0, "it is of another ABI than the sources are compiled for"}};

  std::vector<std::string> differences;
  bool related = false;
  bool any = false;
  for (const DebugType& entry : build.types) {
    const model::Type& built = entry.type;
    if (entry.system || request.excludes(built.file)) continue;
    any = true;
    // A prebuilt library may have a type of its own by the same name.
    const bool ours = compiled.contains(built.seen_in.empty() ? built.file : built.seen_in);
    std::vector<const model::Type*> meant;
    for (const model::Type& type :
         std::ranges::equal_range(sources.types, built.name, {}, &model::Type::name)) {
      if (ours || fs::path(type.file).filename() == fs::path(built.file).filename()) meant.push_back(&type);
    }
    const auto in_place = [&](const model::Type* type) {
      return type->file == built.file && type->function == built.function;
    };
    if (std::ranges::any_of(meant, in_place)) std::erase_if(meant, std::not_fn(in_place));
    related = related || ours || !meant.empty();
    if (meant.empty() ||
        std::ranges::any_of(meant, [&](const model::Type* type) { return same_numbers(*type, built); })) {
      continue;
    }
    differences.push_back(meant.front()->size == built.size
                              ? fmt::format("'{}' has other fields in it than in the sources", built.name)
                              : fmt::format("'{}' takes {} bytes in it and {} in the sources", built.name,
                                            built.size, meant.front()->size));
  }
  if (any && !related) differences.emplace_back("none of its types is in the sources");
  if (!differences.empty()) {
    build.problems.push_back(
        {name, 0,
         fmt::format(
             "it is stale, or from another build: {}{}; build it again", std::ranges::min(differences),
             differences.size() > 1 ? fmt::format(", and {} more differ", differences.size() - 1) : "")});
  }
  return build.problems;
}

}  // namespace memcontract::extract
