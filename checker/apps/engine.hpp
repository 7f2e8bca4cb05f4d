// One build's JavaScript engine, ready for the machine: its code, joined with today's driver and C library.
// It never changes, so the sessions of several threads share one.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "checker/code/allocators.hpp"
#include "checker/machine/image.hpp"
#include "contract/contract.hpp"

namespace memcontract::apps {

/// Why an engine cannot be run. The text follows "the engine cannot be run: ", and ends with the remedy.
class EngineError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The C that memcontract adds to a build, lowered for its target.
struct EngineParts {
  code::Program library;
  code::Program driver;  ///< empty if the build has the user's own
};

/// Whether it is of those parts.
inline bool is_added(const code::Symbol& symbol) {
  return symbol.file.starts_with(code::added_folder);
}

/// Where blocks are taken, as a reader knows it.
struct SitePlace {
  std::string function;
  std::string file;
  int line = 0;
  std::string type;

  auto operator<=>(const SitePlace&) const = default;
};

/// A private string, and the letters that stand in for it.
struct PrivateText {
  std::string text;
  std::string stand_in;
};

std::string with_stand_ins(std::string said, const std::vector<PrivateText>& texts);

class Engine {
 public:
  /// What a driver defines, and what the contract names; no_index where there is none.
  struct Entries {
    support::Index create, evaluate, result, collect, run_jobs, engine, start, jobs;
    std::vector<support::Index> constructors;
  };

  /// `sites` are the build's, and say what is allocated where. Throws EngineError.
  Engine(code::Program firmware, const EngineParts& parts, const contract::Contract& contract,
         const contract::HeapModel& heap, const std::vector<model::Allocation>& sites);

  [[nodiscard]] const machine::Image& image() const { return *image_; }
  [[nodiscard]] const code::Symbol& symbol(support::Index index) const {
    return image_->program.symbols[index];
  }
  [[nodiscard]] const Entries& entries() const { return entries_; }
  [[nodiscard]] const contract::HeapModel& heap() const { return heap_; }

  /// The allocator that the machine's heap stands in for, if this is one: a system's or a C library's, or any
  /// that has no source. Others run.
  [[nodiscard]] const code::RootAllocator* served_allocator(const code::Symbol& function) const;
  /// Whether a call only passes on a request that belongs to its caller.
  [[nodiscard]] bool passes_on(code::CodeRef call) const;
  [[nodiscard]] SitePlace place_of(code::CodeRef call) const;
  /// The functions that the driver reaches without the firmware's own start.
  [[nodiscard]] std::vector<support::Index> reached_by_driver() const;

  /// What a script gave or printed, fit for a report.
  [[nodiscard]] std::string shown(std::string said) const {
    return with_stand_ins(std::move(said), never_shown);
  }

  std::vector<PrivateText> never_shown;

 private:
  void wrap_functions(code::Program& program);
  void find_entries(const code::Program& program, const contract::EngineSettings& settings);

  code::RootAllocators roots_;
  contract::HeapModel heap_;
  std::set<std::string> wrappers_;                                 ///< of allocators, by name
  std::map<std::pair<std::string, int>, std::string> site_types_;  ///< by function and line
  Entries entries_{};
  std::optional<machine::Image> image_;
};

}  // namespace memcontract::apps
