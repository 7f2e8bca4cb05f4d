// contract-loosened, for what the contract says of groups, RAM, stacks and apps.
#include <fmt/core.h>

#include <algorithm>

#include "checker/accept/loosenings.hpp"
#include "checker/diff/fields.hpp"
#include "contract/names.hpp"

namespace memcontract::accept {
namespace {

bool is_wider(const contract::Margin& now, const contract::Margin& was) {
  return now.bytes > was.bytes || now.percent > was.percent;
}

Bytes granted_by_waivers(const Contract& contract, const std::string& release) {
  Bytes bytes = 0;
  for (const Waiver& waiver : contract.waivers)
    bytes += waiver.grant * std::ranges::count(waiver.releases, release);
  return bytes;
}

}  // namespace

// A group lets its types grow, by as much as its counts say.
void Loosenings::compare_groups() {
  for (const contract::Rework& now : now_.groups) {
    const auto was = std::ranges::find(then_.groups, now.name, &contract::Rework::name);
    const bool known = was != then_.groups.end();
    if (known && was->was == now.was && was->now == now.now) continue;
    if (!add("", now.name, now.position,
             fmt::format("group '{}' {} since {}, and decides how far its types may grow", now.name,
                         known ? "changed" : "is new", ref_))) {
      continue;
    }
    std::erase_if(enforced_.groups, [&](const contract::Rework& group) { return group.name == now.name; });
    if (known) enforced_.groups.push_back(*was);
  }
}

void Loosenings::compare_stacks(const Target& then, const Target& now, Target& enforced,
                                const Snapshot& build) {
  for (const model::Stack& stack : build.stacks) {
    const contract::ApiPromise* was = contract::promise_for(then.stack, stack.name);
    if (was != nullptr && contract::promise_for(now.stack, stack.name) == nullptr &&
        add(now.name, was->key, {},
            fmt::format("'{}' is no longer under `stack`, as it is at {}", was->key, ref_))) {
      enforced.stack.push_back({stack.name, was->budget});
    }
  }
  const auto compare_library = [&](const contract::ApiPromise& entry) {
    const contract::ApiPromise* was = contract::promise_for(then_.library_stack, entry.key);
    const contract::ApiPromise* is = contract::promise_for(now_.library_stack, entry.key);
    if (was == nullptr) {
      const std::string message =
          fmt::format("`library_stack` vouches for '{}', and does not at {}", entry.key, ref_);
      if (add("", entry.key, entry.position, message))
        std::erase_if(enforced_.library_stack,
                      [&](const contract::ApiPromise& other) { return other.key == entry.key; });
      return;
    }
    if (is != nullptr && is->budget >= was->budget) return;
    if (add("", entry.key, is != nullptr ? is->position : Position{},
            fmt::format("`library_stack` gives '{}' less than the {} that it does at {}", entry.key,
                        bytes_text(*was->budget), ref_))) {
      std::erase_if(enforced_.library_stack,
                    [&](const contract::ApiPromise& other) { return other.key == entry.key; });
      enforced_.library_stack.push_back({entry.key, was->budget});
    }
  };
  std::ranges::for_each(then_.library_stack, compare_library);
  std::ranges::for_each(now_.library_stack, compare_library);
}

// Only numbers are taken from the ref. An app that it names is never run.
void Loosenings::compare_workloads() {
  for (const contract::Workload& was : then_.workloads) {
    const auto now = std::ranges::find(now_.workloads, was.name, &contract::Workload::name);
    if (now == now_.workloads.end()) {
      add("", was.name, {}, fmt::format("workload '{}' is gone, and {} has it", was.name, ref_));
      continue;
    }
    const auto loosened = [&](const char* what) {
      return add("", was.name, now->position,
                 fmt::format("workload '{}' {} than at {}", was.name, what, ref_));
    };
    contract::Workload& enforced = enforced_.workloads[now - now_.workloads.begin()];
    if (now->run != was.run || now->trace != was.trace) loosened("has another `run` or `trace`");
    if (!now->target.empty() && now->target != was.target) loosened("is of other targets");
    if (was.fit && !now->fit)
      add("", was.name, now->position,
          fmt::format("workload '{}' has no `fit`, and has it at {}", was.name, ref_));
    if (now->heap != was.heap) loosened("has another `heap`");
    if (is_wider(now->live_peak, was.live_peak) && loosened("has a wider margin on its live peak"))
      enforced.live_peak = was.live_peak;
    if (is_wider(now->high_water, was.high_water) && loosened("has a wider margin on its high water"))
      enforced.high_water = was.high_water;
  }
  if (!then_.field_traces.empty() && now_.field_traces != then_.field_traces)
    add("", "field_traces", line_with("field_traces"),
        fmt::format("`field_traces` is not the folder that it is at {}", ref_));
}

void Loosenings::compare_reserve() {
  const contract::Reserve& was = then_.reserve;
  const contract::Reserve& now = now_.reserve;
  if (now.total > was.total &&
      add("", "reserve", now.position,
          fmt::format("the reserve is {}, and is {} at {}", bytes_text(now.total), was.total, ref_))) {
    enforced_.reserve.total = was.total;
  }
  const auto change = [&](const std::string& release) {
    return fmt::format("the grant to release {} is {}, and is {} at {}", release,
                       bytes_text(now.grant(release)), was.grant(release), ref_);
  };
  for (const auto& [release, grant] : was.grants) {
    if (now.grant(release) < grant.bytes && !now_.retired.contains(release))
      add("", "grant:" + release, now.position, change(release));
  }
  // Spending the reserve is what it is for, so that only needs to be seen.
  for (const auto& [release, grant] : now.grants) {
    // What a waiver grants is listed with that waiver.
    if (grant.bytes > was.grant(release) && grant.bytes - granted_by_waivers(now_, release) >
                                                was.grant(release) - granted_by_waivers(then_, release))
      approve("grant:" + release, grant.position, change(release), "The reserve pays for it.");
  }
}

}  // namespace memcontract::accept
