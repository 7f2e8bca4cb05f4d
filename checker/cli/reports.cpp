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

bool wants_colour(const std::string& file) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  return is_standard_output(file) && isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() &&
         variable("TERM") != "dumb";
}

}  // namespace

void emit_reports(const Options& options, const std::string& default_format, const Renderers& renderers) {
  auto reports = options.reports;
  reports.emplace(reports.begin(), options.format.empty() ? default_format : options.format, options.output);
  std::set<fs::path> files;
  for (const auto& [format, file] : reports) {
    if (!is_standard_output(file) && !fs::is_other(file) &&
        !files.insert(fs::weakly_canonical(fs::absolute(file))).second)
      throw InputError(fmt::format("{}: two reports cannot go to one file", file));
  }
  for (const auto& [format, file] : reports) emit({.output = file}, renderers.at(format)(wants_colour(file)));
}

}  // namespace memcontract::cli
