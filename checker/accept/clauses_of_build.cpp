// The clauses that a contract has for the types and functions of a build.
#include <fmt/core.h>

#include <algorithm>

#include "checker/accept/clauses.hpp"
#include "checker/check/limits.hpp"
#include "checker/check/release.hpp"
#include "contract/names.hpp"

namespace memcontract::accept {
namespace {

using contract::Contract;

/// A listed function is taken at its word, and its code is no longer followed. That only adds coverage if the
/// ref's contract sees it take nothing from a heap, and it is not said to free what it does not.
std::string what_it_hides(const contract::Allocator& allocator, const model::Snapshot& build) {
  const bool is_shipped = allocator.origin == contract::Allocator::Origin::shipped;
  if (is_shipped && !allocator.listed_only) return "";
  const bool is_known = std::ranges::count(build.coverage.allocators, allocator.name) > 0;
  const model::Api* code = build.find_api(allocator.name);
  if (is_known ? !is_shipped : code != nullptr && code->footprint >= 0)
    return fmt::format("what {}() really asks for is no longer followed", allocator.name);
  const bool claims_to_free =
      !is_shipped && (allocator.frees != 0 || allocator.releases != 0) && (code == nullptr || !code->frees);
  return claims_to_free ? fmt::format("{}() is trusted to free a block", allocator.name) : "";
}

class BuildClauseLister {
 public:
  BuildClauseLister(const Contract& own, TwoContracts both, const std::string& target,
                    const model::Snapshot& build)
      : own_(own),
        ref_(both.then),
        today_(both.now),
        target_(*entry_of(own.targets, target, &contract::Target::name)),
        target_today_(*entry_of(today_.targets, target, &contract::Target::name)),
        build_(build),
        by_own_(build, target_.types, target_.heap, ref_.allocators, ref_),
        by_today_(build, target_today_.types, target_today_.heap, ref_.allocators, ref_) {}

  Clauses list() {
    std::ranges::for_each(build_.types, std::bind_front(&BuildClauseLister::add_type, this));
    std::ranges::for_each(build_.apis, std::bind_front(&BuildClauseLister::add_api, this));
    add_new_allocators();
    add_calls();
    for (const model::Stack& stack : build_.stacks) {
      if (const contract::ApiPromise* entry = contract::promise_for(target_.stack, stack.name))
        add(ClauseKind::stack, stack.name, {entry->key});
    }
    for (const Contract* either : {&ref_, &today_}) {
      for (const contract::ApiPromise& named : either->library_stack) {
        if (const contract::ApiPromise* entry = contract::promise_for(own_.library_stack, named.key))
          add(ClauseKind::library_stack, named.key, sized(named.key, *entry->budget, entry->position));
      }
    }
    for (const model::Limit& limit : model::limits_of(own_, target_, build_)) {
      Clause clause = sized(limit.subject, limit.budget, limit.position);
      clause.growth = {check::growth_rule_of(limit.kind), {limit.subject}};
      add(ClauseKind::budget, fmt::format("{} {}", static_cast<int>(limit.kind), limit.subject),
          std::move(clause));
    }
    return std::move(clauses_);
  }

 private:
  static Clause sized(const std::string& subject, Bytes bytes, contract::Position position) {
    return {.subject = subject,
            .value = support::bytes_text(bytes),
            .number = static_cast<double>(bytes),
            .position = position,
            .use = bytes};
  }

  void add(ClauseKind kind, std::string item, Clause clause) {
    clauses_.emplace(ClauseKey{target_.name, kind, std::move(item)}, std::move(clause));
  }

  void add_type(const model::Type& type) {
    // The ref knows a renamed type by the name that today's `was` gives.
    model::Type as_called = {.name = type.name, .file = type.file, .aliases = type.aliases};
    if (&own_ == &ref_)
      std::ranges::copy(by_today_.former_names(type), std::back_inserter(as_called.aliases));
    const check::Promised promised = by_own_.promised(&own_ == &ref_ ? as_called : type);
    const std::string item = fmt::format("{}:{}:{} ", type.file, type.line, type.name);
    const std::string key = promised.entry != nullptr ? promised.entry->key : type.name;
    const contract::Position position =
        promised.entry != nullptr ? promised.entry->position : contract::Position{};
    const Clause own = {.subject = by_today_.subject(type), .position = position, .entry = key};
    if (promised.internal) add(ClauseKind::internal_type, item, {.subject = key, .position = position});
    if (by_own_.covers(type) || (&own_ == &today_ && promised.internal))
      add(ClauseKind::listed_type, item, {key});
    if (promised.frozen) add(ClauseKind::frozen_type, item, own);
    if (promised.padded != nullptr) add(ClauseKind::padded_type, item, own);
    for (const std::string& name : by_own_.former_names(type)) add(ClauseKind::former_name, item + name, own);
    if (!promised.budget()) return;
    const auto add_budget = [&](const std::string& generation, Bytes bytes) {
      Clause clause = sized(own.subject, bytes, position);
      clause.value += generation.empty() ? "" : " for " + generation;
      clause.growth = {check::RuleId::type_grew, by_today_.waiver_subjects(type)};
      clause.use = type.size;
      add(ClauseKind::type_budget, item + generation, std::move(clause));
    };
    add_budget("", *promised.budget());
    for (const std::string& generation : ref_.generations) {
      const bool is_promised = &own_ == &today_ || !promised.budgeted->generations.empty();
      if (const auto bytes = check::promise_to(*promised.budgeted, generation); bytes && is_promised)
        add_budget(generation, *bytes);
    }
  }

  void add_api(const model::Api& api) {
    const auto named = std::ranges::find_if(own_.apis, [&](const contract::ApiPromise& entry) {
      return contract::name_matches(entry.key, api.name);
    });
    const auto declared = std::ranges::find_if(own_.api_headers, [&](const contract::PathPattern& entry) {
      return std::ranges::any_of(api.headers, std::bind_front(contract::path_matches, entry.pattern));
    });
    if (named == own_.apis.end() && declared == own_.api_headers.end()) return;
    const std::string& key = named != own_.apis.end() ? named->key : declared->pattern;
    add(ClauseKind::api, api.name,
        {.subject = key, .growth = check::Measure{check::RuleId::api_grew, {key}}, .use = api.bytes});
  }

  void add_new_allocators() {
    for (const contract::Allocator& each : own_.allocators) {
      const bool is_new = entry_of(ref_.allocators, each.name, &contract::Allocator::name) == nullptr;
      if (const std::string hidden = what_it_hides(each, build_);
          is_new && !each.internal && !each.heap && !hidden.empty())
        add(ClauseKind::trusted_allocator, each.name,
            {.subject = each.name, .value = hidden, .position = each.position});
    }
    for (const contract::Platform& platform : own_.platforms) {
      std::string hidden = platform.library.empty() ? "" : "its models are trusted";
      for (const contract::Allocator& each : platform.allocators)
        hidden = hidden.empty() ? what_it_hides(each, build_) : hidden;
      if (!hidden.empty() && entry_of(ref_.platforms, platform.key, &contract::Platform::key) == nullptr)
        add(ClauseKind::trusted_platform, platform.key,
            {.subject = platform.key, .value = hidden, .position = platform.position});
    }
  }

  /// With no entry at all, the calls have no bound, which hides nothing.
  void add_calls() {
    for (const contract::CallTargets& entry : own_.calls) {
      add(ClauseKind::calls, entry.caller, {.subject = entry.caller, .position = entry.position});
      const contract::CallTargets* was = entry_of(ref_.calls, entry.caller, &contract::CallTargets::caller);
      if (was == nullptr || entry_of(today_.calls, entry.caller, &contract::CallTargets::caller) == nullptr)
        continue;
      for (const std::string& callee : was->callees) {
        const auto names_it = [&](const std::string& pattern) {
          return contract::name_matches(pattern, callee);
        };
        if (std::ranges::any_of(entry.callees, names_it) && std::ranges::count(build_.unmatched, callee) == 0)
          add(ClauseKind::callee, entry.caller + ' ' + callee,
              {.subject = entry.caller, .value = callee, .position = entry.position});
      }
    }
  }

  const Contract& own_;
  const Contract& ref_;
  const Contract& today_;
  const contract::Target& target_;
  const contract::Target& target_today_;
  const model::Snapshot& build_;
  check::Build by_own_;
  check::Build by_today_;
  Clauses clauses_;
};

}  // namespace

Clauses clauses_of(const Contract& own, TwoContracts both, const std::string& target,
                   const model::Snapshot& build) {
  return BuildClauseLister(own, both, target, build).list();
}

}  // namespace memcontract::accept
