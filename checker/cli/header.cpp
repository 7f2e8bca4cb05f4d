// `header`: writes the C header of budgets and padding. A file that is up to date is left untouched.
#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/support/files.hpp"
#include "contract/contract.hpp"

namespace memcontract::cli {

Exit run_header(const HeaderOptions& options) {
  const std::string header =
      contract::generate_header(read_contract(options.contract), options.contract.target);
  // Every source file includes the header, so a new time stamp alone would rebuild the firmware.
  if (!fs::is_regular_file(options.output.file) || support::read_file(options.output.file) != header)
    emit(options.output, header);
  return Exit::ok;
}

}  // namespace memcontract::cli
