#include "checker/check/loosening.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/check/limits.hpp"
#include "checker/check/rules.hpp"
#include "checker/diff/fields.hpp"
#include "contract/names.hpp"

namespace memcontract::check {
namespace {

constexpr const char* loosened_rule = "contract-loosened";

template <class List, class Key>
auto* entry_of(List& list, const std::string& name, Key key) {
  const auto found = std::ranges::find(list, name, key);
  return found == list.end() ? nullptr : &*found;
}

bool prices_alike(contract::HeapModel a, const contract::HeapModel& b) {
  a.name = b.name;
  return a == b;
}

std::string model_text(const contract::HeapModel& heap) {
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

bool allows_as_much(const contract::Waiver& a, const contract::Waiver& b) {
  const auto in_a = [&](const std::string& release) { return std::ranges::count(a.releases, release) != 0; };
  return a.rule == b.rule && a.subject == b.subject && a.up_to >= b.up_to &&
         (a.target.empty() || a.target == b.target) &&
         (a.releases.empty() || (!b.releases.empty() && std::ranges::all_of(b.releases, in_a)));
}

/// The entry for this very type, made from the pattern that governs it if need be.
contract::TypePromise& own_entry(contract::Target& target, const model::Type& type,
                                 const contract::TypePromise* governing) {
  for (contract::TypePromise& promise : target.types) {
    if (!promise.is_pattern() && promise_names(promise, type)) return promise;
  }
  contract::TypePromise& promise =
      target.types.emplace_back(governing != nullptr ? *governing : contract::TypePromise{});
  promise.key = promise.type = type.name;
  promise.file = type.file;
  return promise;
}

}  // namespace

Loosenings::Loosenings(const contract::Contract& then, const contract::Contract& now, std::string ref)
    : then_(then), now_(now), ref_(std::move(ref)), enforced_(now), waivers_(now) {
  compare_rules();
  compare_excludes();
  compare_allocators();
  compare_groups();
  compare_workloads();
  compare_reserve();
  for (const contract::Target& was : then.targets) {
    if (const contract::Target* target = entry_of(now.targets, was.name, &contract::Target::name)) {
      compare_target(was, *target, *entry_of(enforced_.targets, was.name, &contract::Target::name));
    } else {
      add("", was.name, {}, fmt::format("target '{}' is gone, and {} has it", was.name, ref_));
    }
  }
}

bool Loosenings::add(const std::string& target, const std::string& subject, contract::Position position,
                     std::string message, const contract::Waiver* inherited) {
  if (told_.emplace(target, message).second) {
    found_.push_back({{.rule = loosened_rule,
                       .subject = subject,
                       .target = target,
                       .file = now_.file,
                       .line = position.line,
                       .message = std::move(message)}});
    if (inherited != nullptr) found_.back().inherited = {inherited};
  }
  waivers_.begin_target(target);
  return inherited == nullptr && waivers_.waiver_for(loosened_rule, {{subject}}, "") == nullptr;
}

const contract::Waiver* Loosenings::growth_waiver(const std::string& target, const std::string& kind,
                                                  const Claim& claim) {
  waivers_.begin_target(target);
  for (const std::string& rule : {kind + "-grew", std::string("budget-raised")}) {
    if (const contract::Waiver* waiver =
            contract::find_rule(rule) != nullptr ? waivers_.waiver_for(rule, claim, "") : nullptr)
      return waiver;
  }
  return nullptr;
}

contract::Position Loosenings::line_with(std::string_view word) const {
  const auto line = std::ranges::find_if(
      now_.lines, [&](const std::string& text) { return text.find(word) < text.find('#'); });
  return {line == now_.lines.end() ? 0 : static_cast<int>(line - now_.lines.begin()) + 1};
}

void Loosenings::compare_rules() {
  for (const contract::Rule& rule : contract::all_rules()) {
    const std::string id(rule.id);
    const auto severity = [&](const contract::Contract& contract) {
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
    const contract::Allocator was =
        listed != nullptr ? *listed
                          : contract::Allocator{
                                .name = now.name, .size = now.size, .count = now.count, .string = now.string};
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

void Loosenings::compare_target(const contract::Target& then, const contract::Target& now,
                                contract::Target& enforced) {
  if (!prices_alike(then.heap, now.heap) &&
      add(now.name, "heap", now.position,
          fmt::format("the heap model is {}, and is {} at {}", model_text(now.heap), model_text(then.heap),
                      ref_))) {
    enforced.heap = then.heap;
  }
  if (then.static_ram && !now.static_ram &&
      add(now.name, static_ram_subject, now.position,
          fmt::format("`static_ram` is gone, and {} has it", ref_)) &&
      !now.elf.empty()) {
    enforced.static_ram = contract::RamPromise{then.static_ram->budget};
  }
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

void Loosenings::compare_promises(const std::string& target, const model::Snapshot& build) {
  const contract::Target& was = *entry_of(then_.targets, target, &contract::Target::name);
  const contract::Target& now = *entry_of(now_.targets, target, &contract::Target::name);
  const Build by_then(build, was.types, was.heap, then_.allocators);
  const Build by_now(build, now.types, now.heap, then_.allocators);
  contract::Target& enforced = *entry_of(enforced_.targets, target, &contract::Target::name);
  for (const model::Type& type : build.types) compare_type(type, by_then, by_now, enforced);
  compare_apis(target, build);
  compare_stacks(was, now, enforced, build);
  compare_limits(was, now, enforced, build);
}

void Loosenings::compare_type(const model::Type& type, const Build& then, const Build& now,
                              contract::Target& enforced) {
  model::Type as_called = {.name = type.name, .file = type.file, .aliases = type.aliases};
  const std::vector<std::string> former = now.former_names(type);
  as_called.aliases.insert(as_called.aliases.end(), former.begin(), former.end());
  const Terms was = then.terms(as_called);
  const Terms is = now.terms(type);
  const std::string subject = now.subject(type);
  const contract::Position position = is.entry != nullptr ? is.entry->position : contract::Position{};
  const auto loosened = [&](const std::string& about, const std::string& what,
                            const contract::Waiver* inherited = nullptr) {
    return add(enforced.name, about, position, fmt::format("'{}' {} at {}", about, what, ref_), inherited);
  };
  const auto entry = [&]() -> contract::TypePromise& { return own_entry(enforced, type, is.entry); };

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
  const contract::Waiver* inherited =
      growth_waiver(enforced.name, "type", {now.waiver_subjects(type), is.budget().value_or(type.size)});
  if (!is.budget() && inherited != nullptr && inherited->rule != "budget-raised") inherited = nullptr;
  if (raised) {
    const std::string has = is.budget() ? "a budget of " + support::bytes_text(*is.budget()) : "no budget";
    // A padded type is as large as today's budget, and would only seem to have a stale header.
    if (loosened(subject, fmt::format("has {}, and has one of {}", has, *was.budget()), inherited) &&
        is.padded == nullptr)
      entry().budget = was.budget();
    return;
  }
  if (const std::string generation = raised_generation(*was.budgeted, *is.budgeted); !generation.empty()) {
    const auto promise = is.budgeted->generations.find(generation);
    const Bytes size = promise == is.budgeted->generations.end() ? type.size : promise->second;
    loosened(subject, fmt::format("no longer keeps the promise to {} that it makes", generation),
             growth_waiver(enforced.name, "type", {now.waiver_subjects(type), size}));
  }
}

void Loosenings::compare_apis(const std::string& target, const model::Snapshot& build) {
  for (const model::Api& api : build.apis) {
    const auto names_it = [&](const contract::ApiPromise& promise) {
      return contract::name_matches(promise.key, api.name);
    };
    const auto was = std::ranges::find_if(then_.apis, names_it);
    if (was == then_.apis.end() || std::ranges::any_of(now_.apis, names_it)) continue;
    waivers_.begin_target(target);
    if (add(target, was->key, {},
            fmt::format("'{}' is no longer under `apis`, as it is at {}", was->key, ref_),
            waivers_.waiver_for("budget-raised", {{was->key}, api.bytes}, "")) &&
        std::ranges::none_of(enforced_.apis, names_it)) {
      enforced_.apis.push_back({was->key, was->budget});
    }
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

void Loosenings::compare_limits(const contract::Target& then, const contract::Target& target,
                                contract::Target& enforced, const model::Snapshot& build) {
  std::map<std::pair<std::string, std::string>, Limit> limits;
  for (const Limit& limit : limits_of(now_, target, build)) limits[{limit.kind, limit.subject}] = limit;
  for (const Limit& was : limits_of(then_, then, build)) {
    const auto found = limits.find({was.kind, was.subject});
    const Limit* now = found == limits.end() ? nullptr : &found->second;
    if (now != nullptr && now->budget <= was.budget) continue;
    const contract::Waiver* inherited = growth_waiver(target.name, now != nullptr ? was.kind : "",
                                                      {{was.subject}, (now != nullptr ? *now : was).budget});
    const std::string message = fmt::format(
        "'{}' has {}, and has one of {} at {}", was.subject,
        now != nullptr ? "a budget of " + support::bytes_text(now->budget) : "no budget", was.budget, ref_);
    const contract::Position position = now != nullptr ? now->position : contract::Position{};
    if (!add(target.name, was.subject, position, message, inherited)) continue;
    if (was.kind == "static-ram") {
      if (enforced.static_ram) enforced.static_ram->budget = was.budget;
    } else if (was.kind == "workload") {
      if (contract::Workload* workload =
              entry_of(enforced_.workloads, was.subject, &contract::Workload::name))
        workload->budget = was.budget;
    } else {
      std::vector<contract::ApiPromise>& promises = was.kind == "api" ? enforced_.apis : enforced.stack;
      std::erase_if(promises,
                    [&](const contract::ApiPromise& promise) { return promise.key == was.subject; });
      promises.push_back({was.subject, was.budget, position});
    }
  }
}

bool Loosenings::lose_baseline(const std::string& release, const std::string& target, const std::string& file,
                               const char* fate, std::vector<std::string> help) {
  const bool stands =
      add(target, release, {},
          fmt::format("the baseline of release {} was {} since {} ({})", release, fate, ref_, file));
  found_.back().finding.help = std::move(help);
  return stands;
}

void Loosenings::approve(const std::string& subject, contract::Position position, std::string message,
                         std::string reason) {
  decisions_.push_back(
      {.rule = loosened_rule, .subject = subject, .reason = std::move(reason), .position = position});
  add("", subject, position, std::move(message), &decisions_.back());
}

void Loosenings::retire(const std::string& release) {
  approve(release, line_with("retired"),
          fmt::format("release {} is retired, and is supported at {}", release, ref_),
          now_.retired.at(release));
}

void Loosenings::report(Ledger& ledger) const {
  for (const auto& [finding, inherited] : found_) {
    // The ledger knows a waiver by its address in the contract that is enforced.
    std::vector<const contract::Waiver*> covering = inherited;
    for (std::size_t i = 0; i < now_.waivers.size(); ++i)
      std::ranges::replace(covering, &now_.waivers[i], &ledger.contract().waivers[i]);
    ledger.begin_target(finding.target);
    ledger.report(finding, {{finding.subject}}, covering);
  }
}

std::vector<contract::Waiver> Loosenings::new_waivers() const {
  std::vector<contract::Waiver> added(decisions_.begin(), decisions_.end());
  std::ranges::copy_if(now_.waivers, std::back_inserter(added), [&](const contract::Waiver& waiver) {
    return std::ranges::none_of(then_.waivers,
                                [&](const contract::Waiver& was) { return allows_as_much(was, waiver); });
  });
  return added;
}

}  // namespace memcontract::check
