#include "checker/check/baseline_json.hpp"
#include "checker/cli/console.hpp"
#include "checker/report/json.hpp"
#include "checker/report/text.hpp"

namespace memcontract {

Exit run_diff(const Options& options) {
  const Snapshot was = read_snapshot_or_baseline(options.old_file);
  const Snapshot now = read_snapshot_or_baseline(options.new_file);
  if (was.abi != now.abi) tell("memcontract: note: the two builds are of different ABIs\n");
  const std::vector<TypeChange> changes = diff_types(was, now);
  emit(options, options.format == "json" ? diff_json(changes) : diff_text(changes));
  tell_problems(was);
  tell_problems(now);
  return Exit::ok;
}

}  // namespace memcontract
