// The input on which a build takes more than a release: the evidence behind a finding, in the form of a test
// case.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace memcontract::model {

struct NamedValue {
  std::string name;
  std::int64_t value = 0;
  std::string
      text;  ///< if it is no number: an object that the app or an earlier call made, or a null pointer

  bool operator==(const NamedValue&) const = default;
};

struct WitnessCall {
  std::string function;
  std::vector<NamedValue> arguments;

  bool operator==(const WitnessCall&) const = default;
};

struct Witness {
  std::vector<WitnessCall> calls;  ///< in order, from the firmware's start
  std::vector<NamedValue> inputs;  ///< other values that it depends on, such as `strlen(s)` or `config->mode`
  std::string script;              ///< the JavaScript that shows it, in the place of calls
};

/// "open(); push(x=1) 5 times". Empty if there are no calls.
std::string calls_text(const Witness& witness);

/// " when strlen(s) is 3 and config->mode is 1". Empty if there are no inputs.
std::string inputs_text(const Witness& witness);

}  // namespace memcontract::model
