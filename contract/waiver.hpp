// A waiver records the measured state of one cause. The rules measure the same figures on each build, and a
// finding is waived while none of them is worse.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contract/heap_model.hpp"

namespace memcontract::contract {

struct Position {
  int line = 0;  ///< from 1
  int column = 0;
};

/// The subject of a waiver that is for every app.
inline constexpr std::string_view all_apps = "*";

/// The labels that mean something beyond the rule that measures them.
namespace label {
inline constexpr std::string_view bytes = "bytes";  ///< a waiver that has no other writes it without a label
inline constexpr std::string_view apps = "apps";    ///< what apps need beyond their grant
inline constexpr std::string_view total = "total";
inline constexpr std::string_view generation = "for ";  ///< is followed by its name
/// Each of these three is worse than the one before it.
inline constexpr std::string_view takes = "takes";
inline constexpr std::string_view keeps = "keeps";
inline constexpr std::string_view leaks = "leaks";
}  // namespace label

/// One part of a state, such as `bytes: 12 to 16`, `asks: n * 2` or `keeps: 64 when n == 0`.
struct Figure {
  std::string label;
  std::string amount;
  std::optional<Bytes> was;  ///< of a plain number, in the release

  bool operator==(const Figure&) const = default;
};

/// A figure of this build.
struct Measured : Figure {
  enum class Kind {
    size,    ///< it means the same against any release
    floor,   ///< likewise, and less is worse
    rise,    ///< it is a difference from one release
    effect,  ///< likewise, and is one thing that a changed function does
    saving,  ///< an effect of which less is worse
    mark,    ///< it only says what was reviewed, so it is right or wrong and no amount
    aside,   ///< only a waiver of format 1 limits it
  };

  Kind kind = Kind::size;
  bool is_implied = false;     ///< the other figures say as much, so a waiver need not have it
  bool is_of_sibling = false;  ///< another finding answers for it, with which this one shares a waiver
  Bytes growth = 0;
  /// Of a request: pairs of a length and its size there. The first is for a length of 1.
  std::vector<std::pair<Bytes, Bytes>> by_length;
  bool has_lost_bound = false;
  // Where it was measured, and what happens there, if that says more than the finding does.
  std::string file;
  int line = 0;
  std::string change;

  [[nodiscard]] bool is_relative() const { return kind >= Kind::rise && kind <= Kind::saving; }
  [[nodiscard]] bool is_floor() const { return kind == Kind::floor || kind == Kind::saving; }
  [[nodiscard]] bool is_written() const { return !is_implied && kind != Kind::aside; }
};

struct Ceilings;

struct Waiver {
  std::string rule;
  std::string subject;
  std::vector<Figure> accepted;
  std::string since;                    ///< the newest release that it was measured against; may be empty
  std::map<std::string, Bytes> grants;  ///< by release; Reserve::grants includes them
  std::string target;                   ///< empty: every target
  std::string reason;
  Position position;
  std::string file;  ///< the contract, or its waivers file
  /// Set in the place of `accepted` and `since`, if it is written in format 1. See waivers_v1.hpp.
  std::shared_ptr<const Ceilings> ceilings;
  /// It accepted a loosening that the ref of `--against` already has, and so covers no later one.
  bool is_spent = false;

  /// Null if it has none.
  [[nodiscard]] const Figure* find(std::string_view label) const;
};

/// Of an amount that is a plain number.
std::optional<Bytes> number_in(std::string_view amount);

/// What an accepted figure was when it was measured, as far as its text tells.
Measured as_measured(const Figure& figure);

/// "380 to 404 bytes for sdk2 apps", or "keeps 64 bytes when n == 0".
std::string figure_sentence(const Figure& figure);

/// "12 to 16", or the amount alone.
std::string figure_text(const Figure& figure);

}  // namespace memcontract::contract
