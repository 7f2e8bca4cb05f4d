// What `explain RULE` says beyond a rule's summary.
#include <algorithm>
#include <array>

#include "checker/report/text.hpp"

namespace memcontract::report {

std::string_view rule_advice(const contract::Rule& rule) {
  using Advice = std::pair<std::string_view, std::string_view>;
  constexpr auto advice = std::to_array<Advice>({
      {"over-budget",
       "Make it smaller: `memcontract explain NAME` shows where the bytes go. A budget that no release has\n"
       "recorded yet may be raised."},
      {"type-grew",
       "Apps that fit a release can run out of memory now. Move the new field into a hole, narrow another, "
       "or\n"
       "spend padding that the release paid for; `memcontract explain TYPE` shows the room. If no app pays "
       "for\n"
       "the type, mark it `tier: internal`."},
      {"group-grew",
       "The types under `now`, each priced as one block, must not cost more than those under `was`."},
      {"api-grew",
       "The finding gives calls and inputs that show it, and the line responsible. Allocate less, free "
       "sooner,\n"
       "or take the block from an allocator that is `tier: internal`."},
      {"unproved-change",
       "Read the line that it names. If it can cost an app more, undo it or run the app as a workload; if "
       "not,\n"
       "waive it. Giving the build a library's sources, or listing its allocator, can settle it for good."},
      {"allocation-grew",
       "On the input that the finding gives, the request is larger. Ask for the old size, or for the larger\n"
       "one only where a new feature needs it."},
      {"workload-grew",
       "An app needs more heap than it did. Remove the growth, or give apps of that release a grant from "
       "the\n"
       "`reserve`; the finding says how much."},
      {"predicted-growth",
       "An estimate from a recorded app. Run it as a workload to be sure, remove the growth, or give apps "
       "of\n"
       "that release a grant from the `reserve`; the finding says how much."},
      {"reserve-exceeded",
       "The largest grant must fit the reserve's `total`. Remove growth, or retire the release that needs "
       "it."},
      {"budget-raised",
       "Apps were built against the promise. Restore it, or retire the releases that made it."},
      {"layout-changed",
       "Stored data or another program relies on the offsets. Restore them, and put new fields in a new "
       "type."},
      {"type-missing",
       "An entry that matches nothing guards nothing. Correct the name, give a renamed type `was: OLD`, or\n"
       "remove the entry."},
      {"padding-missing",
       "Files would disagree on the type's size. Run `memcontract header` again, and give the header to "
       "every\n"
       "file with -include; memcontract_enforce() does both in CMake."},
      {"padding-moved-field",
       "Use the _PACKED macros in a packed struct, and put a flexible tail after MEMCONTRACT_END."},
      {"raw-allocation",
       "Allocate it with MEMCONTRACT_SIZEOF, or with MEMCONTRACT_SIZEOF_EXACT where no app pays."},
      {"contract-loosened",
       "A baseline was edited or removed, something left the contract's reach, or a model, margin or rule "
       "was\n"
       "relaxed. Undo that, or add the waiver that the finding prints, which reports list for approval. A "
       "release\n"
       "leaves support through `retired`."},
      {"static-ram-grew",
       "Static RAM leaves less for the heap. `memcontract explain static_ram` lists it by symbol."},
      {"stack-grew", "`memcontract explain FUNCTION` shows the deepest path and each frame on it."},
      {"assert-missing", "Add MEMCONTRACT_ASSERT(key, type), so that the compiler stops the growth too."},
      {"new-heap-type",
       "That is fine in a new API. If an old API allocates it, old apps pay: list that API under `apis`."},
      {"new-allocation",
       "That is fine in a new API. If an old API reaches it, old apps pay: list that API under `apis`."},
      {"waiver-unused", "Remove it, so that it cannot hide a later change."},
  });
  const auto* const found = std::ranges::find(advice, rule.id, &Advice::first);
  return found == advice.end() ? "" : found->second;
}

}  // namespace memcontract::report
