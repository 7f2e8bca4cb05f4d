#include "checker/cli/console.hpp"
#include "checker/support/files.hpp"
#include "contract/contract.hpp"

namespace memcontract {

Exit run_header(const Options& options) {
  const std::string header = generate_header(load_contract(options.contract_file()), options.target);
  // Every source file includes the header, so a new time stamp alone would rebuild the firmware.
  if (!fs::is_regular_file(options.output) || read_file(options.output) != header) emit(options, header);
  return Exit::ok;
}

}  // namespace memcontract
