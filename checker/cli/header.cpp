#include "checker/cli/console.hpp"
#include "checker/support/files.hpp"
#include "contract/contract.hpp"

namespace memcontract::cli {

Exit run_header(const Options& options) {
  const std::string header =
      contract::generate_header(contract::load_contract(options.contract_file()), options.target);
  // Every source file includes the header, so a new time stamp alone would rebuild the firmware.
  if (!fs::is_regular_file(options.output) || support::read_file(options.output) != header)
    emit(options, header);
  return Exit::ok;
}

}  // namespace memcontract::cli
