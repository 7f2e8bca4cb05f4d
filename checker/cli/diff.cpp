// `diff`: the types that differ between two snapshots, baselines or ELF files. It reads no contract, so
// growth alone never fails it.
#include <algorithm>
#include <array>

#include "checker/cli/console.hpp"
#include "checker/cli/reports.hpp"
#include "checker/extract/measure.hpp"
#include "checker/formats/baseline.hpp"
#include "checker/formats/portable_names.hpp"
#include "checker/report/ci.hpp"
#include "checker/report/html.hpp"
#include "checker/report/json.hpp"
#include "checker/report/text.hpp"
#include "checker/support/parallel.hpp"

namespace memcontract::cli {
namespace {

model::Snapshot read_side(const std::filesystem::path& file) {
  if (!extract::is_elf_file(file)) return formats::read_snapshot_or_baseline(file);
  return extract::measure({.root = std::filesystem::current_path(), .elf = {file}});
}

}  // namespace

Exit run_diff(const DiffOptions& options) {
  std::array<model::Snapshot, 2> sides;
  support::parallel_for(sides.size(), [&](std::size_t side, std::size_t) {
    sides.at(side) = read_side(side == 0 ? options.old_file : options.new_file);
  });
  formats::adopt_local_names(sides[0], sides[1]);
  formats::adopt_local_names(sides[1], sides[0]);
  const auto& [was, now] = sides;
  if (was.abi != now.abi) tell("memcontract: note: the two builds are of different ABIs\n");
  if (was.coverage.sources != now.coverage.sources) {
    tell("memcontract: note: an ELF file lacks unused types, so only those in both builds are compared\n");
  }
  const std::vector<diff::TypeChange> changes = diff::diff_types(was, now);
  const std::string title = "From " + options.old_file + " to " + options.new_file + '.';
  emit_reports(options.output, "text",
               {{"text", [&](report::Colour colour) { return report::diff_text(changes, colour); }},
                {"json", [&](report::Colour) { return report::diff_json(changes); }},
                {"markdown", [&](report::Colour) { return report::diff_markdown(changes); }},
                {"html", [&](report::Colour) {
                   return report::diff_html(explain::history_of(sides[0], sides[1], changes), title);
                 }}});
  const Exit old_side = tell_problems(was);
  return std::max(old_side, tell_problems(now));
}

}  // namespace memcontract::cli
