// `explain FUNCTION` as text: the tree of calls and requests behind an API's bound. A function that is
// reached twice is written out once.
#include <fmt/format.h>

#include <set>

#include "checker/diff/fields.hpp"
#include "checker/diff/requests.hpp"
#include "checker/model/footprints.hpp"
#include "checker/report/text.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

constexpr std::size_t most_tree_lines = 80;
constexpr std::size_t most_reasons = 8;

/// Only the bytes on the costliest path through an API count.
enum class Path { costliest, cheaper };

class TreeWriter {
 public:
  TreeWriter(const model::Snapshot& snapshot, std::string& text) : snapshot_(snapshot), text_(text) {}

  void write(int index, std::size_t depth, Path path) {
    const model::Footprint& footprint = snapshot_.footprints[index];
    for (const model::FootprintPart& part : footprint.parts) {
      const bool again = part.callee >= 0 && !shown_.insert(part.callee).second;
      const bool counts = path == Path::costliest && part.counted;
      // The members of a recursion are listed under its first one, but are not called from there.
      const model::Footprint* member = part.callee >= 0 && part.line == footprint.line && part.repeats
                                           ? &snapshot_.footprints[part.callee]
                                           : nullptr;
      const auto place =
          member != nullptr ? std::pair(member->file, member->line) : std::pair(footprint.file, part.line);
      if (++lines_ <= most_tree_lines) {
        const std::string bytes = !part.request && part.callee < 0
                                      ? "?"
                                      : fmt::format(fmt::runtime(counts ? "{}" : "({})"), part.bytes);
        text_ += fmt::format("  {:>8}  {}{}{}  {}:{}\n", bytes, std::string(2 * depth, ' '), describe(part),
                             again ? ", as above" : "", place.first, place.second);
        has_alternatives_ = has_alternatives_ || bytes.starts_with('(');
      }
      if (part.callee >= 0 && !again) write(part.callee, depth + 1, counts ? Path::costliest : Path::cheaper);
    }
  }

  void finish() {
    if (lines_ > most_tree_lines)
      text_ += fmt::format("  and {} more lines, which --format json has\n", lines_ - most_tree_lines);
    if (has_alternatives_) text_ += "Bytes in parentheses are on a cheaper branch, and do not count.\n";
  }

 private:
  [[nodiscard]] std::string describe(const model::FootprintPart& part) const {
    const std::string times = part.repeats      ? "any number x "
                              : part.times != 1 ? fmt::format("{} x ", part.times)
                                                : "";
    if (part.callee >= 0) return fmt::format("{}{}()", times, snapshot_.footprints[part.callee].function);
    if (!part.request) return part.unbounded;
    const model::Allocation& request = *part.request;
    return fmt::format("{}{}: {}{}", times, request.allocator, diff::request_text(request),
                       request.type.empty() ? "" : " for " + request.type);
  }

  const model::Snapshot& snapshot_;
  std::string& text_;
  std::set<int> shown_;
  std::size_t lines_ = 0;
  bool has_alternatives_ = false;
};

std::string bound_text(const model::Api& api) {
  return api.bounded ? "at most " + support::bytes_text(api.bytes) : "an unbounded amount";
}

}  // namespace

std::string api_text(const explain::ApiExplanation& explanation) {
  const model::Api& api = *explanation.api;
  std::string text = fmt::format(
      "{}{}() takes {} of heap in one call{} (heap model: {})\n", place_text(api.file, api.line), api.name,
      bound_text(api), explanation.target.empty() ? "" : " on " + explanation.target, explanation.heap);
  TreeWriter tree(*explanation.snapshot, text);
  if (api.footprint >= 0) tree.write(api.footprint, 0, Path::costliest);
  tree.finish();
  if (!api.bounded) {
    const std::vector<model::Problem> places = model::unbounded_places(*explanation.snapshot, api);
    text += fmt::format(
        "With each unknown loop run once and each variable length 0, that is {}. It has no bound, because:\n",
        support::bytes_text(api.bytes));
    for (std::size_t i = 0; i < std::min(places.size(), most_reasons); ++i)
      text += fmt::format("  {}{}\n", place_text(places[i].file, places[i].line), places[i].message);
    if (places.size() > most_reasons) text += fmt::format("  and {} more\n", places.size() - most_reasons);
  }
  if (!api.unknown.empty())
    text += fmt::format("That leaves out, or only estimates, what has no source: {}().\n",
                        fmt::join(api.unknown, "(), "));
  if (explanation.budget) {
    const Bytes left = *explanation.budget - api.bytes;
    text +=
        fmt::format("Budget: {}{}.\n", support::bytes_text(*explanation.budget),
                    !api.bounded ? "" : fmt::format(", {} {}", std::abs(left), left < 0 ? "over" : "left"));
  }
  if (!explanation.releases.empty()) text += "Released as:\n";
  for (const auto& [release, was] : explanation.releases)
    text += fmt::format("  {}: {}\n", release, bound_text(*was));
  return printable(std::move(text));
}

}  // namespace memcontract::report
