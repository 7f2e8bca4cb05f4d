#include "checker/cli/reports.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <set>

#include "checker/cli/console.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"

namespace memcontract::cli {
namespace {

bool is_standard_output(const std::string& file) {
  return file.empty() || file == "-";
}

report::Colour colour_for(const std::string& file) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  const bool on_terminal = is_standard_output(file) && isatty(STDOUT_FILENO) != 0;
  const bool refused = !variable("NO_COLOR").empty() || variable("TERM") == "dumb";
  return on_terminal && !refused ? report::Colour::on : report::Colour::off;
}

}  // namespace

std::vector<RequestedReport> requested_reports(const OutputFlags& output, const std::string& default_format) {
  std::vector<ReportFile> reports = output.reports;
  reports.insert(reports.begin(),
                 {.format = output.format.empty() ? default_format : output.format, .file = output.file});
  std::set<fs::path> files;
  std::vector<RequestedReport> requested;
  for (const auto& [format, file] : reports) {
    if (!is_standard_output(file) && !fs::is_other(file) &&
        !files.insert(fs::weakly_canonical(fs::absolute(file))).second)
      throw InputError(fmt::format("{}: two reports cannot go to one file", file));
    requested.push_back({format, file, colour_for(file)});
  }
  return requested;
}

void emit_reports(const OutputFlags& output, const std::string& default_format, const Renderers& renderers) {
  for (const auto& [format, file, colour] : requested_reports(output, default_format))
    emit({.file = file}, renderers.at(format)(colour));
}

}  // namespace memcontract::cli
