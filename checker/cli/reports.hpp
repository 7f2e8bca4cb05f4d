// One result in several formats: `--format` for standard output or `-o`, and `--report` for further files.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "checker/cli/commands.hpp"
#include "checker/report/colour.hpp"

namespace memcontract::cli {

/// By format. Colour is on only for a terminal, and not under NO_COLOR.
using Renderers = std::map<std::string, std::function<std::string(report::Colour)>>;

struct RequestedReport {
  std::string format;
  std::string file;  ///< empty or `-`: standard output
  report::Colour colour = report::Colour::off;
};

/// Throws InputError if two would go to one file.
std::vector<RequestedReport> requested_reports(const OutputFlags& output, const std::string& default_format);

/// Renders only what was asked for. Throws InputError if a file cannot be written.
void emit_reports(const OutputFlags& output, const std::string& default_format, const Renderers& renderers);

}  // namespace memcontract::cli
