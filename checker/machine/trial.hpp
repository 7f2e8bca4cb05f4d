// Runs a few functions of a firmware by themselves, from its variables' initial values, as an allocator runs
// for its first caller. The linker's symbols have their real addresses, and there is RAM around those.
#pragma once

#include <optional>

#include "checker/machine/machine.hpp"

namespace memcontract::machine {

/// What a trial does not run as it is written.
struct StandIns {
  std::map<support::Index, code::Symbol> code;
  std::map<std::string, Word> results;  ///< by function
  std::string watched;                  ///< a function whose call ends the run
};

class Trial {
 public:
  /// `link` may be null. Throws Stop if the machine cannot hold the code.
  Trial(const code::Program& program, const std::vector<support::Index>& entries, const model::Link* link,
        StandIns stand_ins = {});

  /// Forgets all calls and objects.
  void reset() { machine_.restore(initial_); }
  /// Nothing if it is stopped. Only reset() is of use then.
  std::optional<Word> call(support::Index function, const std::vector<Word>& arguments);
  /// Zeroed memory.
  Word object(Word bytes);
  [[nodiscard]] bool is_memory(Word address, Word length) const {
    return machine_.memory.holds(address, length);
  }
  /// Where an address of the machine is on the device, if the link says.
  [[nodiscard]] std::optional<Bytes> address_on_device(Word address) const;

  /// The arguments of the watched function, if the last call came to it.
  [[nodiscard]] const std::optional<std::vector<Word>>& watched_arguments() const {
    return watched_arguments_;
  }
  /// Why the last call was stopped. It follows "it".
  [[nodiscard]] const std::string& stop() const { return stop_; }
  [[nodiscard]] const std::set<std::string>& met() const { return machine_.met(); }

 private:
  /// Empty for a function that has none.
  Primitive stand_in_for(const code::Symbol& function);

  const model::Link* link_;
  StandIns stand_ins_;
  std::set<Address> board_addresses_;
  Image image_;
  Machine machine_;
  Machine::State initial_;
  std::optional<std::vector<Word>> watched_arguments_;
  std::string stop_;
};

}  // namespace memcontract::machine
