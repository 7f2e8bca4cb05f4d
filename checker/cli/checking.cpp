#include "checker/cli/checking.hpp"

#include "checker/cli/builds.hpp"
#include "checker/project/baselines_folder.hpp"
#include "checker/report/status.hpp"
#include "checker/runs/runs.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::cli {
namespace {

/// Those that decide which findings there are. Which build folder is measured is left to the contract.
std::vector<std::string> deciding_flags(const CheckFlags& flags) {
  std::vector<std::string> words;
  const bool is_default_contract = fs::weakly_canonical(flags.contract.file_or_default()) ==
                                   fs::weakly_canonical(support::watched(fs::absolute(default_contract)));
  if (!is_default_contract) words.insert(words.end(), {"-c", flags.contract.file});
  if (!flags.contract.target.empty()) words.insert(words.end(), {"--target", flags.contract.target});
  if (!flags.against.empty()) words.insert(words.end(), {"--against", flags.against});
  return words;
}

}  // namespace

Checking::Checking(const CheckFlags& flags) : Checking(flags, read_contract(flags.contract)) {}

Checking::Checking(const CheckFlags& flags, contract::Contract contract) : contract_(std::move(contract)) {
  const runs::Shard shard = runs::Shard::of(flags.shard);
  const auto pick_targets = [&](contract::Contract& of) {
    return use_named_build(of, flags.contract.target, flags.build);
  };
  if (!flags.against.empty()) {
    support::spoil_watch();  // a ref can move
    contract_ = against_.emplace(contract_, flags.against, pick_targets).enforced();
  }
  for (const contract::Target* target : pick_targets(contract_))
    inputs_.push_back(project::gather_target(contract_, *target));
  if (against_) against_->restore_baselines(inputs_);
  for (check::TargetInput& input : inputs_) {
    if (flags.skip.empty()) runs::run_for_check(contract_, shard, input);
  }
  const check::Purpose purpose = flags.no_baseline ? check::Purpose::budgets_alone : check::Purpose::gate;
  result_ = against_ ? against_->check(contract_, inputs_, purpose)
                     : check::check(contract_, inputs_,
                                    {.purpose = purpose, .progress = report::comparison_progress()});
  result_.flags = deciding_flags(flags);
  // A compiler that failed has not said which files it read.
  if (!result_.problems.empty()) support::spoil_watch();
}

Exit exit_code_of(check::Verdict verdict) {
  if (verdict == check::Verdict::pass) return Exit::ok;
  return verdict == check::Verdict::fail ? Exit::violated : Exit::inconclusive;
}

}  // namespace memcontract::cli
