// contract-loosened. It has no code here, because it decides which contract the other rules are given, and so
// has to run before the build is measured: see accept/loosenings.hpp.
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {

const Rule contract_loosened = {
    .id = RuleId::contract_loosened,
    .name = "contract-loosened",
    .severity = Severity::error,
    .summary =
        "The contract or its baselines changed since the ref that --against names, in a way that may guard "
        "less.",
    .details = R"(
| Loosened when | The waiver's subject |
|---|---|
| A supported release's baseline was edited or removed | The release |
| A rule's severity is lower | The rule |
| `exclude` leaves out more | The pattern |
| A type became internal or left `types`, or lost `frozen`, its padding or a `was` | Its key |
| A budget is higher or gone | The type, function, workload or `static_ram` |
| An allocator is gone or internal, or has another heap, cell or arguments | The allocator |
| A built-in allocator or a function that allocates was added to `allocators`, or an entry gained a `frees` or `releases` that its code does not confirm | The allocator |
| A platform was removed or edited, or a new one brings library models or such an allocator entry | Its name or path |
| A function left `apis`, `api_list`, `api_headers` or `stack` | The key |
| `calls` gained an entry or lost a callee, or `library_stack` has a new or lower entry | The key |
| `generations` changed, other than at its end | `generations` |
| A group is new or changed, or a target is gone | Its name |
| A target's `heap` or `build` changed, or it lost an `elf` or `static_ram` | That key |
| A heap is gone, is measured in another way or has a wider margin; or a new one is an arena, or takes bytes out of a `static_ram` budget | The heap |
| A workload is gone, runs something else, lost `fit` or has a wider margin | The workload |
| The reserve is larger, a grant is smaller, or `field_traces` changed | `reserve`, `grant:RELEASE`, `field_traces` |
| Any other key changed, unless that only covers more | Its path, such as `engine.start` |

A type or function that has left the code may leave the contract. A waiver for growth lets its budget rise
as far. Retiring a release and raising a grant within the reserve pass, and are listed for approval.
)",
    .why = "A change could otherwise pass by deleting the promise that it breaks.",
    .example = {.given = "With `--against`, where the ref lacks the new line:",
                .change = R"(
@@ main.c
 struct timer { int due; };
 void* timer_new(void) { return malloc(sizeof(struct timer)); }
@@ memcontract.yaml
+rules: {type-grew: warning}
)",
                .message = "rule type-grew is warning, and is error at HEAD"},
    .advice =
        "A baseline was edited or removed, or the contract changed in a way that is not known to be "
        "harmless.\n"
        "Undo that, or add the waiver that the finding prints, which reports list for approval. A release\n"
        "leaves support through `retired`."};

}  // namespace memcontract::check::rules
