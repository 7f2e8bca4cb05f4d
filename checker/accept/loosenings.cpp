#include "checker/accept/loosenings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/check/limits.hpp"
#include "checker/check/release.hpp"
#include "checker/diff/fields.hpp"
#include "contract/names.hpp"

namespace memcontract::accept {
namespace {

template <class List, class Key>
auto* entry_of(List& list, const std::string& name, Key key) {
  const auto found = std::ranges::find(list, name, key);
  return found == list.end() ? nullptr : &*found;
}

bool prices_alike(HeapModel a, const HeapModel& b) {
  a.name = b.name;
  return a == b;
}

std::string model_text(const HeapModel& heap) {
  if (heap.name != "custom") return heap.name;
  return fmt::format("{{header: {}, unit: {}, minimum: {}{}}}", heap.header, heap.unit, heap.minimum,
                     heap.power_of_two ? ", power_of_two: true" : "");
}

/// Whether `outer` matches all paths that `inner` does. It errs towards no.
bool covers_paths(const std::string& outer, const std::string& inner) {
  const auto matches_with = [&](std::string_view folders) {
    std::string path = inner;
    for (std::size_t at = 0; (at = path.find("**", at)) != std::string::npos; at += folders.size())
      path.replace(at, 2, folders);
    return contract::path_matches(outer, path);
  };
  return outer == inner || (matches_with("") && matches_with("*") && matches_with("*/*/*/*/*/*/*/*"));
}

/// The entry for this very type, made from the pattern that governs it if need be.
TypePromise& own_entry(Target& target, const Type& type, const TypePromise* governing) {
  for (TypePromise& promise : target.types) {
    if (!promise.is_pattern() && check::promise_names(promise, type)) return promise;
  }
  TypePromise& promise = target.types.emplace_back(governing != nullptr ? *governing : TypePromise{});
  promise.key = promise.type = type.name;
  promise.file = type.file;
  return promise;
}

/// A `contract-loosened` waiver has no ceiling. Once merged, it would excuse any later change to its subject.
Contract with_spent_waivers(Contract now, const Contract& then) {
  for (Waiver& waiver : now.waivers) {
    const auto is_the_same = [&](const Waiver& was) { return check::allows_as_much(was, waiver); };
    waiver.is_spent = waiver.rule == check::rule_of(check::RuleId::contract_loosened).name &&
                      std::ranges::any_of(then.waivers, is_the_same);
  }
  return now;
}

}  // namespace

Loosenings::Loosenings(const Contract& then, const Contract& now, std::string ref)
    : then_(then),
      now_(now),
      ref_(std::move(ref)),
      enforced_(with_spent_waivers(now, then)),
      waivers_(enforced_) {
  compare_rules();
  compare_excludes();
  compare_allocators();
  compare_platforms();
  compare_groups();
  compare_workloads();
  compare_reserve();
  compare_generations();
  compare_other_keys();
  for (const Target& was : then.targets) {
    if (const Target* target = entry_of(now.targets, was.name, &Target::name)) {
      compare_target(was, *target, *entry_of(enforced_.targets, was.name, &Target::name));
    } else {
      add("", was.name, {}, fmt::format("target '{}' is gone, and {} has it", was.name, ref_));
    }
  }
}

bool Loosenings::add(const std::string& target, const std::string& subject, Position position,
                     std::string message, const Waiver* inherited) {
  if (told_.emplace(target, message).second) {
    found_.push_back({{.subject = subject,
                       .target = target,
                       .file = now_.file,
                       .line = position.line,
                       .message = std::move(message)}});
    if (inherited != nullptr) found_.back().inherited = {inherited};
  }
  return inherited == nullptr &&
         waivers_.covering({check::RuleId::contract_loosened, {subject}}, {.target = target}) == nullptr;
}

const Waiver* Loosenings::budget_waiver(const std::string& target, check::Excess budget) const {
  budget.rule = check::RuleId::budget_raised;
  return waivers_.covering(budget, {.target = target});
}

const Waiver* Loosenings::growth_waiver(const std::string& target, check::Excess growth) const {
  const Waiver* waiver = waivers_.covering(growth, {.target = target});
  return waiver != nullptr ? waiver : budget_waiver(target, std::move(growth));
}

Position Loosenings::line_with(std::string_view word) const {
  const auto line = std::ranges::find_if(
      now_.lines, [&](const std::string& text) { return text.find(word) < text.find('#'); });
  return {line == now_.lines.end() ? 0 : static_cast<int>(line - now_.lines.begin()) + 1};
}

void Loosenings::compare_rules() {
  for (const contract::KnownRule& rule : check::known_rules()) {
    const std::string id(rule.name);
    const auto severity = [&](const Contract& contract) {
      return contract.rules.contains(id) ? contract.rules.at(id) : rule.severity;
    };
    if (severity(now_) >= severity(then_)) continue;
    const std::string message =
        fmt::format("rule {} is `{}`, and is `{}` at {}", id, contract::severity_name(severity(now_)),
                    contract::severity_name(severity(then_)), ref_);
    if (add("", id, line_with(id), message)) enforced_.rules[id] = severity(then_);
  }
}

void Loosenings::compare_excludes() {
  bool undone = false;
  for (const std::string& pattern : now_.exclude) {
    if (std::ranges::any_of(then_.exclude, [&](const auto& was) { return covers_paths(was, pattern); }))
      continue;
    if (!add("", pattern, line_with(pattern),
             fmt::format("'{}' is excluded, and is not at {}", pattern, ref_)))
      continue;
    std::erase(enforced_.exclude, pattern);
    undone = true;
  }
  // The new pattern may have taken the place of a narrower one.
  if (undone) enforced_.exclude.insert(enforced_.exclude.end(), then_.exclude.begin(), then_.exclude.end());
}

void Loosenings::compare_allocators() {
  for (const contract::Allocator& was : then_.allocators) {
    if (entry_of(now_.allocators, was.name, &contract::Allocator::name) == nullptr && !was.internal &&
        add("", was.name, {},
            fmt::format("allocator {}() is no longer listed, as it is at {}", was.name, ref_))) {
      enforced_.allocators.push_back(was);
    }
  }
  for (const contract::Allocator& now : now_.allocators) {
    const contract::Allocator* listed = entry_of(then_.allocators, now.name, &contract::Allocator::name);
    const contract::Allocator was = listed != nullptr ? *listed
                                                      : contract::Allocator{.name = now.name,
                                                                            .size = now.size,
                                                                            .count = now.count,
                                                                            .string = now.string,
                                                                            .frees = now.frees};
    if (was.internal) continue;
    const bool same_heap = was.heap && now.heap ? prices_alike(*was.heap, *now.heap) : !was.heap && !now.heap;
    const char* const change = now.internal ? "is `tier: internal`, unlike"
                               : !same_heap ? "has another heap model than"
                               : was.size != now.size || was.count != now.count || was.string != now.string
                                   ? "takes its size from other arguments than"
                               : was.frees != now.frees ? "frees another argument than"
                                                        : nullptr;
    if (change != nullptr &&
        add("", now.name, now.position, fmt::format("allocator {}() {} at {}", now.name, change, ref_))) {
      *entry_of(enforced_.allocators, now.name, &contract::Allocator::name) = was;
    }
  }
}

std::vector<std::string> Loosenings::new_allocators() const {
  std::vector<std::string> names;
  for (const contract::Allocator& now : now_.allocators) {
    if (entry_of(then_.allocators, now.name, &contract::Allocator::name) == nullptr)
      names.push_back(now.name);
  }
  for (const contract::Platform& platform : now_.platforms) {
    if (entry_of(then_.platforms, platform.key, &contract::Platform::key) != nullptr) continue;
    for (const contract::Allocator& allocator : platform.allocators) names.push_back(allocator.name);
  }
  return names;
}

/// A listed function is taken at its word, and its code is no longer followed. That only adds coverage if the
/// ref's contract sees it take nothing from a heap, and it is not said to free what it does not.
void Loosenings::compare_new_allocators(const std::string& target, const Snapshot& build) {
  for (const contract::Allocator& now : now_.allocators) {
    const std::string& name = now.name;
    if (entry_of(then_.allocators, name, &contract::Allocator::name) != nullptr) continue;
    const Api* code = build.find_api(name);
    const bool is_built_in = std::ranges::count(build.coverage.allocators, name) > 0;
    const bool hides_requests = is_built_in || (code != nullptr && code->footprint >= 0);
    const bool claims_to_free = (now.frees != 0 || now.releases != 0) && (code == nullptr || !code->frees);
    const bool is_told_already = now.internal || now.heap;
    if (is_told_already || (!hides_requests && !claims_to_free)) continue;
    if (add(target, name, now.position,
            fmt::format("{}() is under `allocators`, unlike at {}, so {}", name, ref_,
                        hides_requests ? "what it really asks for is no longer followed"
                                       : "it is trusted to free a block")))
      std::erase_if(enforced_.allocators,
                    [&](const contract::Allocator& entry) { return entry.name == name; });
  }
}

void Loosenings::compare_target(const Target& then, const Target& now, Target& enforced) {
  if (!prices_alike(then.heap, now.heap) &&
      add(now.name, "heap", now.position,
          fmt::format("the heap model is {}, and is {} at {}", model_text(now.heap), model_text(then.heap),
                      ref_))) {
    enforced.heap = then.heap;
  }
  if (then.static_ram && !now.static_ram &&
      add(now.name, model::static_ram_subject, now.position,
          fmt::format("`static_ram` is gone, and {} has it", ref_)) &&
      !now.elf.empty()) {
    enforced.static_ram = contract::RamPromise{then.static_ram->budget};
  }
  compare_heaps(then, now, enforced);
  // These are not undone: the ref's paths could name a compile database, whose commands would be run.
  if (!then.build.empty() && then.build != now.build) {
    add(now.name, "build", now.position,
        fmt::format("target '{}' has {} at {}", now.name,
                    now.build.empty() ? "no `build`, and has one" : "another `build` than", ref_));
  }
  const auto kept = [&](const auto& file) { return std::ranges::count(now.elf, file) != 0; };
  if (!std::ranges::all_of(then.elf, kept))
    add(now.name, "elf", now.position,
        fmt::format("target '{}' lacks an `elf` file that it has at {}", now.name, ref_));
}

void Loosenings::compare_promises(const std::string& target, const Snapshot& build) {
  const Target& was = *entry_of(then_.targets, target, &Target::name);
  const Target& now = *entry_of(now_.targets, target, &Target::name);
  const check::Build by_then(build, was.types, was.heap, then_.allocators, then_);
  const check::Build by_now(build, now.types, now.heap, then_.allocators, then_);
  Target& enforced = *entry_of(enforced_.targets, target, &Target::name);
  for (const Type& type : build.types) compare_type(type, by_then, by_now, enforced);
  compare_new_allocators(target, build);
  compare_new_platforms(target, build);
  compare_apis(target, build);
  compare_calls(target, build);
  compare_stacks(was, now, enforced, build);
  compare_limits(was, now, enforced, build);
}

void Loosenings::compare_type(const Type& type, const check::Build& then, const check::Build& now,
                              Target& enforced) {
  Type as_called = {.name = type.name, .file = type.file, .aliases = type.aliases};
  const std::vector<std::string> former = now.former_names(type);
  as_called.aliases.insert(as_called.aliases.end(), former.begin(), former.end());
  const check::Promised was = then.promised(as_called);
  const check::Promised is = now.promised(type);
  const std::string subject = now.subject(type);
  const Position position = is.entry != nullptr ? is.entry->position : Position{};
  const auto loosened = [&](const std::string& about, const std::string& what,
                            const Waiver* inherited = nullptr) {
    return add(enforced.name, about, position, fmt::format("'{}' {} at {}", about, what, ref_), inherited);
  };
  const auto entry = [&]() -> TypePromise& { return own_entry(enforced, type, is.entry); };

  if (is.internal && !was.internal && loosened(is.entry->key, "is `tier: internal`, and is not"))
    entry().internal = false;
  if (!is.internal && then.covers(type) && !now.covers(type) &&
      loosened(was.entry->key, "is no longer under `types`, as it is")) {
    entry();
  }
  if (was.frozen && !is.frozen && loosened(subject, "is no longer frozen, as it is")) entry().frozen = true;
  if (was.padded != nullptr && is.padded == nullptr) loosened(subject, "is no longer padded, as it is");
  for (const std::string& name : then.former_names(type)) {
    if (std::ranges::count(former, name) == 0 &&
        loosened(subject, fmt::format("has lost the `was: {}` that it has", name)))
      entry().was.push_back(name);
  }
  if (!was.budget()) return;
  const bool raised = !is.budget() || is.budget() > was.budget();
  const check::Excess growth = {check::RuleId::type_grew, now.waiver_subjects(type),
                                is.budget().value_or(type.size)};
  const Waiver* inherited =
      is.budget() ? growth_waiver(enforced.name, growth) : budget_waiver(enforced.name, growth);
  if (raised) {
    const std::string has = is.budget() ? "a budget of " + bytes_text(*is.budget()) : "no budget";
    // A padded type is as large as today's budget, and would only seem to have a stale header.
    if (loosened(subject, fmt::format("has {}, and has one of {}", has, *was.budget()), inherited) &&
        is.padded == nullptr)
      entry().budget = was.budget();
    return;
  }
  if (const std::string generation = check::raised_generation(*was.budgeted, *is.budgeted);
      !generation.empty()) {
    const auto promise = is.budgeted->generations.find(generation);
    const Bytes size = promise == is.budgeted->generations.end() ? type.size : promise->second;
    loosened(subject, fmt::format("no longer keeps the promise to {} that it makes", generation),
             growth_waiver(enforced.name, {check::RuleId::type_grew, now.waiver_subjects(type), size}));
  }
}

void Loosenings::compare_apis(const std::string& target, const Snapshot& build) {
  for (const Api& api : build.apis) {
    const auto names_it = [&](const contract::ApiPromise& promise) {
      return contract::name_matches(promise.key, api.name);
    };
    const auto was = std::ranges::find_if(then_.apis, names_it);
    const auto is_declared_in = [&](const contract::PathPattern& entry) {
      return std::ranges::any_of(api.headers, [&](const std::string& header) {
        return contract::path_matches(entry.pattern, header);
      });
    };
    if (std::ranges::any_of(now_.apis, names_it) || std::ranges::any_of(now_.api_headers, is_declared_in))
      continue;
    if (was == then_.apis.end()) {
      const auto header = std::ranges::find_if(then_.api_headers, is_declared_in);
      if (header != then_.api_headers.end() &&
          add(target, header->pattern, line_with("api_headers"),
              fmt::format("'{}' is no longer under `api_headers`, as it is at {}", header->pattern, ref_)) &&
          std::ranges::none_of(enforced_.api_headers, is_declared_in))
        enforced_.api_headers.push_back({header->pattern});
      continue;
    }
    if (add(target, was->key, {},
            fmt::format("'{}' is no longer under `apis`, as it is at {}", was->key, ref_),
            budget_waiver(target, {.subjects = {was->key}, .size = api.bytes})) &&
        std::ranges::none_of(enforced_.apis, names_it)) {
      enforced_.apis.push_back({was->key, was->budget});
    }
  }
}

void Loosenings::compare_calls(const std::string& target, const Snapshot& build) {
  for (const contract::CallTargets& now : now_.calls) {
    if (entry_of(then_.calls, now.caller, &contract::CallTargets::caller) != nullptr) continue;
    if (add(target, now.caller, now.position,
            fmt::format("`calls` limits where the pointers of '{}' can lead, and does not at {}", now.caller,
                        ref_)))
      std::erase_if(enforced_.calls,
                    [&](const contract::CallTargets& entry) { return entry.caller == now.caller; });
  }
  for (const contract::CallTargets& was : then_.calls) {
    // With no entry at all, the calls have no bound, which hides nothing.
    const contract::CallTargets* now = entry_of(now_.calls, was.caller, &contract::CallTargets::caller);
    if (now == nullptr) continue;
    for (const std::string& callee : was.callees) {
      const auto names_it = [&](const std::string& pattern) {
        return contract::name_matches(pattern, callee);
      };
      if (std::ranges::any_of(now->callees, names_it) || std::ranges::count(build.unmatched, callee) != 0)
        continue;
      if (add(target, was.caller, now->position,
              fmt::format("the `calls` of '{}' no longer reach '{}', as they do at {}", was.caller, callee,
                          ref_))) {
        entry_of(enforced_.calls, was.caller, &contract::CallTargets::caller)->callees.push_back(callee);
      }
    }
  }
}

void Loosenings::compare_limits(const Target& then, const Target& target, Target& enforced,
                                const Snapshot& build) {
  std::map<std::pair<LimitKind, std::string>, Limit> limits;
  for (const Limit& limit : model::limits_of(now_, target, build))
    limits[{limit.kind, limit.subject}] = limit;
  for (const Limit& was : model::limits_of(then_, then, build)) {
    const auto found = limits.find({was.kind, was.subject});
    const Limit* now = found == limits.end() ? nullptr : &found->second;
    if (now != nullptr && now->budget <= was.budget) continue;
    const check::Excess growth = {
        check::growth_rule_of(was.kind), {was.subject}, (now != nullptr ? *now : was).budget};
    const Waiver* inherited =
        now != nullptr ? growth_waiver(target.name, growth) : budget_waiver(target.name, growth);
    const std::string message = fmt::format(
        "'{}' has {}, and has one of {} at {}", was.subject,
        now != nullptr ? "a budget of " + bytes_text(now->budget) : "no budget", was.budget, ref_);
    const Position position = now != nullptr ? now->position : Position{};
    if (!add(target.name, was.subject, position, message, inherited)) continue;
    if (was.kind == LimitKind::static_ram) {
      if (enforced.static_ram) enforced.static_ram->budget = was.budget;
    } else if (was.kind == LimitKind::workload) {
      if (contract::Workload* workload =
              entry_of(enforced_.workloads, was.subject, &contract::Workload::name))
        workload->budget = was.budget;
    } else {
      std::vector<contract::ApiPromise>& promises =
          was.kind == LimitKind::api ? enforced_.apis : enforced.stack;
      std::erase_if(promises,
                    [&](const contract::ApiPromise& promise) { return promise.key == was.subject; });
      promises.push_back({was.subject, was.budget, position});
    }
  }
}

bool Loosenings::lose_baseline(const std::string& release, const std::string& target, const std::string& file,
                               std::string_view fate, std::vector<std::string> help) {
  const bool stands =
      add(target, release, {},
          fmt::format("the baseline of release {} was {} since {} ({})", release, fate, ref_, file));
  found_.back().finding.help = std::move(help);
  return stands;
}

void Loosenings::approve(const std::string& subject, Position position, std::string message,
                         std::string reason) {
  decisions_.push_back({.rule = std::string(check::rule_of(check::RuleId::contract_loosened).name),
                        .subject = subject,
                        .reason = std::move(reason),
                        .position = position,
                        .file = now_.file});
  add("", subject, position, std::move(message), &decisions_.back());
}

void Loosenings::retire(const std::string& release) {
  approve(release, line_with("retired"),
          fmt::format("release {} is retired, and is supported at {}", release, ref_),
          now_.retired.at(release));
}

void Loosenings::report(check::Ledger& ledger) const {
  for (const auto& [finding, inherited] : found_) {
    // The ledger knows a waiver by its address in the contract that is enforced.
    std::vector<const Waiver*> covering = inherited;
    for (std::size_t i = 0; i < now_.waivers.size(); ++i)
      std::ranges::replace(covering, &enforced_.waivers[i], &ledger.contract().waivers[i]);
    ledger.begin_target(finding.target);
    ledger.report(finding,
                  {.own = {check::RuleId::contract_loosened, {finding.subject}}, .inherited = covering});
  }
  ledger.begin_target("");
  for (const std::string& problem : problems_) ledger.problem(ledger.at({}, problem));
}

std::vector<Waiver> Loosenings::new_waivers() const {
  std::vector<Waiver> added(decisions_.begin(), decisions_.end());
  std::ranges::copy_if(now_.waivers, std::back_inserter(added), [&](const Waiver& waiver) {
    return std::ranges::none_of(then_.waivers,
                                [&](const Waiver& was) { return check::allows_as_much(was, waiver); });
  });
  return added;
}

}  // namespace memcontract::accept
