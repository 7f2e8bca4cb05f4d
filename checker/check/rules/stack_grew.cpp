// stack-grew. It only warns, since ordinary development adds locals all the time.
#include "checker/check/ram_details.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

Judgement judge_stack(const Release& release, const model::Stack& stack, Ledger& ledger) {
  const model::Stack* was = release.then.snapshot().find_stack(stack.name);
  if (was == nullptr) {
    ledger.note(
        {.message = fmt::format("not covered, because release {} did not measure it: the stack of {}()",
                                release.name, stack.name)});
    return Release::never_measured();
  }
  const bool lost_bound = was->bounded && !stack.bounded;
  if (stack.bytes <= was->bytes && !lost_bound) return {model::basis_of_figures(was->bytes, stack.bytes)};
  Finding finding = stack_finding(stack, was->bytes);
  finding.release = release.name;
  finding.message =
      fmt::format("{}() can take {} of stack, and took {} in release {}", stack.name,
                  lost_bound ? "an unbounded amount" : bytes_text(stack.bytes), was->bytes, release.name);
  if (lost_bound) finding.details = unbounded_causes(stack);
  Measure measure = {RuleId::stack_grew, {stack.name}, {size_figure(was->bytes, stack.bytes)}};
  if (lost_bound) measure.figures.push_back(mark_figure("bound", "none"));
  ledger.report(std::move(finding), {measure});
  return {Outcome::grew};
}

void compare_stacks(const Release& release, Ledger& ledger) {
  const Snapshot& now = release.now.snapshot();
  for (const model::Stack& stack : now.stacks) ledger.settle(&stack, judge_stack(release, stack, ledger));
  for (const model::Stack& stack : release.then.snapshot().stacks) {
    if (now.find_stack(stack.name) != nullptr) continue;
    const bool is_still_listed = contract::promise_for(release.now.target.stack, stack.name) != nullptr;
    ledger.settle(&stack, is_still_listed
                              ? Judgement{Outcome::gone}
                              : Judgement{Outcome::not_covered, "no entry of `stack` matches it any more"});
  }
}

}  // namespace

const Rule stack_grew = {
    .id = RuleId::stack_grew,
    .name = "stack-grew",
    .severity = Severity::warning,
    .summary = "An entry point can take more stack than in a supported release.",
    .why = "A task's stack was sized for the release.",
    .example = {.change = R"(
@@ main.c
 void on_tick(void) {
-  volatile char line[64];
+  volatile char line[256];
   line[0] = 0;
 }
@@ memcontract.yaml
 stack: {on_tick: {}}
)",
                .message = "on_tick() can take 256 bytes of stack, and took 64 in release 1.0"},
    .advice =
        "`memcontract explain FUNCTION` shows the deepest path and each frame on it. Make a frame smaller, "
        "or\n"
        "enlarge the task's stack.",
    .compare_release = compare_stacks};

}  // namespace memcontract::check::rules
