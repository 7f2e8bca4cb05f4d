// `header`: writes the C header of budgets and padding, or says whether a committed one is up to date.
#include <fmt/core.h>

#include <sstream>

#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/pad/writing.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "contract/header.hpp"

namespace memcontract::cli {
namespace {

/// Git and editors may add a byte order mark, carriage returns, blanks and empty lines, which change nothing
/// here.
std::vector<std::string> lines_that_count(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::vector<std::string> lines;
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    const bool ends_a_macro = !lines.empty() && lines.back().ends_with('\\');
    if (!line.empty() || ends_a_macro) lines.push_back(std::move(line));
  }
  return lines;
}

Exit tell_stale(const std::string& file, bool exists, const contract::Contract& contract) {
  tell(report::printable(
      fmt::format("{}: error: {} {}; run this command without --check, and commit the header\n", file,
                  exists ? "it is stale: its budgets, padding or grants are not those of"
                         : "it has not been written from",
                  contract.file.string())));
  return Exit::violated;
}

}  // namespace

Exit run_header(const HeaderOptions& options) {
  const std::string& file = options.output.file;
  if (options.check && (file.empty() || file == "-"))
    throw InputError("--check needs the header to compare: -o FILE");
  const contract::Contract contract = read_contract(options.contract);
  const std::string header = contract::generate_header(contract, options.contract.target);
  const bool exists = fs::is_regular_file(file);
  const pad::FileChanges stale = pad::stale_own_headers(contract);
  if (options.check && !stale.empty())
    return tell_stale(stale.begin()->first.lexically_relative(fs::current_path()), true, contract);
  if (!file.empty() && file != "-" && !stale.empty()) pad::write_changes(contract, stale);
  // Every source file includes the header, so a new time stamp alone would rebuild the firmware.
  if (exists && lines_that_count(support::read_file(file)) == lines_that_count(header)) return Exit::ok;
  if (!options.check) {
    emit(options.output, header);
    return Exit::ok;
  }
  return tell_stale(file, exists, contract);
}

}  // namespace memcontract::cli
