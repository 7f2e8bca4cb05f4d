// The entry to `extract`: one request in, one snapshot out, from sources or from ELF files. What could not be
// measured is listed in the snapshot's problems.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/extract/build/selection.hpp"
#include "checker/extract/declarations.hpp"
#include "checker/model/snapshot.hpp"
#include "contract/platform.hpp"

namespace memcontract::extract {

/// Told of each finished step, by one thread at a time.
using Progress = std::function<void(std::string_view stage, std::size_t done, std::size_t total)>;

struct MeasureRequest {
  std::filesystem::path root;   ///< paths below it become relative
  std::filesystem::path build;  ///< a compile database or its folder; empty: the ELF files alone
  std::vector<std::string> exclude;
  std::vector<contract::Allocator> allocators = contract::known_allocators({});
  std::vector<std::string> wanted;         ///< type names to keep even if a system header declares them
  Progress progress;                       ///< may be empty
  std::vector<std::filesystem::path> elf;  ///< beside `build`, they say what of it is linked

  contract::HeapModel heap;       ///< prices the footprints
  std::vector<std::string> apis;  ///< names and patterns of the functions whose footprints are wanted
  contract::Scope scope = contract::Scope::all;
  std::vector<contract::CallTargets> calls;
  bool static_ram = false;
  std::vector<contract::ApiPromise> stack;
  std::vector<contract::ApiPromise> library_stack;
  bool links_code = false;                   ///< at once, and not only when the snapshot's code is asked for
  Selection selection;                       ///< of the entries of `build`; `exclude` is added to it
  std::vector<contract::FileText> library;   ///< the user's own models
  std::vector<std::string> api_headers;      ///< path patterns; what they declare is added to `apis`
  std::vector<contract::HeapPromise> heaps;  ///< those that need a run are left out of the snapshot
  std::vector<contract::RamRange> ram;
  bool runs_engine = false;     ///< which may need the data of private files
  bool needs_types = true;      ///< otherwise an ELF file's symbols are enough
  std::filesystem::path cache;  ///< a copy of the project's, if `root` is a mirror of it
  std::vector<contract::Platform> platforms;
  std::shared_ptr<const model::Link> link;  ///< of another build, which stands for this one's
  std::filesystem::path driver;             ///< the user's own, which is read as one more source of the build
  std::vector<std::string> macros;          ///< defined for every file, as by -D

  [[nodiscard]] bool wants_ram() const { return static_ram || !heaps.empty(); }
  [[nodiscard]] bool excludes(const std::string& file) const;
};

/// The request that measures one target of a contract.
MeasureRequest request_for(const contract::Contract& contract, const contract::Target& target);

/// Throws InputError for an input that cannot be read at all; lesser faults become the snapshot's problems.
model::Snapshot measure(const MeasureRequest& request);

/// Of the request's sources. Throws InputError if one cannot be parsed.
RecordsInSource find_declarations(const MeasureRequest& request);

/// Whether a file begins as a compiler's or linker's output does. A pipe is left unread.
bool is_elf_file(const std::filesystem::path& file);

}  // namespace memcontract::extract
