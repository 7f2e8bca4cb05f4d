// The answer of every comparison. It has no default, and each way to give up has to say why.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "checker/code/program.hpp"
#include "checker/model/snapshot.hpp"
#include "checker/model/witness.hpp"

namespace memcontract::compare {

enum class Side { then, now };

constexpr Side other(Side side) {
  return side == Side::then ? Side::now : Side::then;
}

/// One value for the release and one for this build.
template <class T>
struct Both {
  T then{};
  T now{};

  T& operator[](Side side) { return side == Side::then ? then : now; }
  const T& operator[](Side side) const { return side == Side::then ? then : now; }
  bool operator==(const Both&) const = default;
};

inline constexpr std::array both_sides = {Side::then, Side::now};

struct CodePlace {
  std::string function;
  std::string file;
  int line = 0;

  auto operator<=>(const CodePlace&) const = default;
};

/// It costs less on some input, or the same in another way, and more on none.
struct NoMore {
  explicit NoMore(std::string how) : proof(std::move(how)) {}

  std::string proof;
};

struct Same {};

/// A test on the way to a cost, with the outcome that leads there.
struct PathStep {
  CodePlace place;
  std::string test;
};

/// One thing that a function does beyond its former self, such as "keeps" and "64 when n == 0".
struct Effect {
  static constexpr std::string_view saves = "saves";  ///< the label of all that it does less, together

  std::string label;
  std::string amount;
  CodePlace place;
  bool is_sure = true;
  std::optional<code::CodeRef> resized;  ///< the release made this request too, with another size
  bool is_of_size = false;               ///< it stores another size
};

struct More {
  CodePlace place;
  std::string change;  ///< follows the function's name
  Both<Bytes> bytes;   ///< on the witness; lower bounds where only the difference is known
  model::Witness witness;
  std::vector<PathStep> path;
  bool is_of_lost_release = false;
  bool is_given_back = false;       ///< it only raises the function's own peak
  bool is_behind_new_test = false;  ///< it is a take that only some of the release's paths now lead to
  Bytes cells = 0;                  ///< that it keeps more, in the place of bytes
  std::string item;                 ///< their type, if it is known
  std::string function;             ///< that was compared; `place` may be in a callee
  std::vector<Effect> effects;
};

struct Unknown {
  enum class Concern {
    doubt,         ///< it is near enough to a heap to be worth reading
    out_of_reach,  ///< nothing suggests a cost, but it was not followed to the end
  };

  Unknown(CodePlace where, std::string what, std::string why, Concern how_grave = Concern::doubt)
      : place(std::move(where)), change(std::move(what)), reason(std::move(why)), concern(how_grave) {}

  CodePlace place;
  std::string change;  ///< follows the function's name: "now calls f(), which can allocate"
  std::string reason;
  Concern concern;
  bool asks_for_more = false;  ///< a call that can allocate is new, or has other arguments
  std::vector<Effect> effects;
  support::Digest code = 0;  ///< of the function's text, by which a review is known to be of this version
};

using Verdict = std::variant<NoMore, Same, More, Unknown>;
static_assert(!std::is_default_constructible_v<Verdict>);

inline bool is_proved(const Verdict& verdict) {
  return std::holds_alternative<Same>(verdict) || std::holds_alternative<NoMore>(verdict);
}

inline bool is_more(const Verdict& verdict) {
  return std::holds_alternative<More>(verdict);
}

/// Null unless it is an Unknown that is worth a warning.
inline const Unknown* doubt_in(const Verdict& verdict) {
  const auto* unknown = std::get_if<Unknown>(&verdict);
  return unknown != nullptr && unknown->concern == Unknown::Concern::doubt ? unknown : nullptr;
}

/// Whether it would be reported.
inline bool is_alarming(const Verdict& verdict) {
  return is_more(verdict) || doubt_in(verdict) != nullptr;
}

}  // namespace memcontract::compare
