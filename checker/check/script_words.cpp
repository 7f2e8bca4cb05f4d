#include "checker/check/script_words.hpp"

#include <fmt/format.h>

#include "contract/contract.hpp"

namespace memcontract::check {

std::string one_line(std::string_view text) {
  constexpr std::size_t longest = 100;
  const std::string line =
      contract::with_placeholder_filled(std::string(text.substr(0, 4 * longest)), "\n", "\\n");
  const std::string cut = fmt::format("{:.{}}", line, longest);
  return cut.size() < line.size() ? cut + "..." : cut;
}

std::string script_label(const model::DearerScript& script) {
  return script.name.empty() ? '`' + one_line(script.text) + '`' : script.name;
}

const model::ScriptFigure& told_figure(const model::DearerScript& script) {
  return script.leak > 0 || (script.kept.rise() > 0 && 2 * script.kept.rise() >= script.peak.rise())
             ? script.kept
             : script.peak;
}

std::string more_bytes(Bytes bytes) {
  return fmt::format("{} more byte{}", support::grouped_number(bytes), bytes == 1 ? "" : "s");
}

std::string rise_text(const model::DearerScript& script) {
  if (script.leak > 0) return fmt::format("leaks: each time it is run, it keeps {}", more_bytes(script.leak));
  if (script.runs_out)
    return fmt::format("runs out of memory, after it took {}", more_bytes(script.peak.rise()));
  return &told_figure(script) == &script.kept ? "keeps " + more_bytes(script.kept.rise())
                                              : "needs " + more_bytes(script.peak.rise()) + " at its peak";
}

}  // namespace memcontract::check
