// `header`: writes the C header of budgets and padding, or says whether a committed one is up to date.
#include <fmt/core.h>

#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "contract/contract.hpp"

namespace memcontract::cli {
namespace {

/// Git and editors may add carriage returns, a byte order mark and empty lines, and a compiler ignores them
/// all.
std::string as_compiled(std::string text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  std::erase(text, '\r');
  text.erase(text.find_last_not_of('\n') + 1);
  return text;
}

}  // namespace

Exit run_header(const HeaderOptions& options) {
  const std::string& file = options.output.file;
  if (options.check && (file.empty() || file == "-"))
    throw InputError("--check needs the header to compare: -o FILE");
  const contract::Contract contract = read_contract(options.contract);
  const std::string header = contract::generate_header(contract, options.contract.target);
  const bool exists = fs::is_regular_file(file);
  // Every source file includes the header, so a new time stamp alone would rebuild the firmware.
  if (exists && as_compiled(support::read_file(file)) == as_compiled(header)) return Exit::ok;
  if (!options.check) {
    emit(options.output, header);
    return Exit::ok;
  }
  tell(report::printable(
      fmt::format("{}: error: {} {}; run this command without --check, and commit the header\n", file,
                  exists ? "it is stale: its budgets, padding or grants are not those of"
                         : "it has not been written from",
                  contract.file.string())));
  return Exit::violated;
}

}  // namespace memcontract::cli
