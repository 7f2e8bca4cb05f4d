#include "checker/accept/clauses.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "contract/names.hpp"

namespace memcontract::accept {
namespace {

using contract::Contract;
using contract::Target;
using Kind = ClauseKind;

/// Models that price alike read alike.
std::string model_text(const contract::HeapModel& heap) {
  return fmt::format("{{header: {}, unit: {}, minimum: {}{}{}}}", heap.header, heap.unit, heap.minimum,
                     heap.power_of_two ? ", power_of_two: true" : "",
                     heap.classes != 0 ? fmt::format(", classes: {}", heap.classes) : "");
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

class ClauseLister {
 public:
  ClauseLister(const Contract& own, TwoContracts both) : own_(own), ref_(both.then), today_(both.now) {}

  Clauses list() {
    for (const contract::KnownRule& rule : check::known_rules()) {
      const std::string name(rule.name);
      const contract::Severity severity = own_.rules.contains(name) ? own_.rules.at(name) : rule.severity;
      add(Kind::severity, {name, std::string(contract::severity_name(severity)),
                           static_cast<double>(severity), line_with(name)});
    }
    for (const std::string& pattern : own_.exclude) {
      if (std::ranges::none_of(ref_.exclude, [&](const auto& was) { return covers_paths(was, pattern); }))
        add(Kind::exclusion, {.subject = pattern, .position = line_with(pattern)});
    }
    for (const contract::Rework& group : own_.groups)
      add(Kind::group, {.subject = group.name,
                        .value = fmt::format("{} to {}", group.was, group.now),
                        .position = group.position});
    for (std::size_t i = 0; i < own_.generations.size(); ++i)
      add(Kind::generation,
          {.subject = "generations", .value = own_.generations[i], .position = line_with("generations")},
          std::to_string(i));
    if (!own_.field_traces.empty())
      add(Kind::field_traces, {.subject = "field_traces",
                               .value = path_text(own_.field_traces),
                               .position = line_with("field_traces")});
    add(Kind::reserve, {"reserve", std::to_string(own_.reserve.total),
                        static_cast<double>(own_.reserve.total), own_.reserve.position});
    for (const auto& [release, grant] : own_.reserve.grants) {
      if (grant.bytes > 0 && !today_.retired.contains(release))
        add(Kind::grant, {"grant:" + release, std::to_string(grant.bytes), static_cast<double>(grant.bytes),
                          grant.position});
    }
    add_allocators();
    add_platforms();
    std::ranges::for_each(own_.workloads, std::bind_front(&ClauseLister::add_workload, this));
    std::ranges::for_each(own_.targets, std::bind_front(&ClauseLister::add_target, this));
    return std::move(clauses_);
  }

 private:
  void add(Kind kind, Clause clause, const std::string& item = {}) {
    ClauseKey key = {target_, kind, clause.subject + item};
    clauses_.emplace(std::move(key), std::move(clause));
  }

  void add_margin(Kind kind, const std::string& subject, const std::string& of,
                  const contract::Margin& margin, contract::Position position) {
    add(kind, {subject, std::to_string(margin.bytes), static_cast<double>(margin.bytes), position}, of);
    add(kind, {subject, fmt::format("{}%", margin.percent), margin.percent, position}, of + '%');
  }

  [[nodiscard]] std::string path_text(const std::filesystem::path& path) const {
    return path.empty() ? "" : path.lexically_relative(today_.root).string();
  }

  /// Lists of plain text keep no positions.
  [[nodiscard]] contract::Position line_with(std::string_view word) const {
    const auto line = std::ranges::find_if(
        own_.lines, [&](const std::string& text) { return text.find(word) < text.find('#'); });
    return {line == own_.lines.end() ? 0 : static_cast<int>(line - own_.lines.begin()) + 1};
  }

  void add_allocators() {
    for (const contract::Allocator& each : own_.allocators) {
      const contract::Allocator* was = entry_of(ref_.allocators, each.name, &contract::Allocator::name);
      const std::string tier = each.internal ? "`tier: internal`"
                               : each.heap   ? "on a heap of " + model_text(*each.heap)
                                             : "on the target's heap";
      if (was != nullptr && !was->internal) {
        // A first or smaller `cell` only promises more.
        const Bytes largest = each.cell == 0 ? 0 : std::max(each.cell, was->cell);
        const std::string cell = was->cell == 0 ? "" : fmt::format(", in cells of {}", largest);
        add(Kind::allocator,
            {.subject = each.name,
             .value = fmt::format("{} with size {}, count {}, string {} and frees {}{}", tier, each.size,
                                  each.count, each.string, each.frees, cell),
             .position = each.position});
      } else if (was == nullptr && (each.internal || each.heap)) {
        add(Kind::trusted_allocator,
            {.subject = each.name, .value = "it is " + tier, .position = each.position});
      }
    }
  }

  void add_platforms() {
    std::vector<std::string> order;
    bool are_all_shipped = true;
    for (const contract::Platform& platform : own_.platforms) {
      support::Hasher files = support::Hasher().add(platform.text);
      for (const contract::FileText& file : platform.library) files.add(file.bytes);
      add(Kind::platform, {.subject = platform.key,
                           .value = fmt::format("version {:08x}", static_cast<std::uint32_t>(files.digest())),
                           .position = platform.position});
      const auto is_in = [&](const Contract& other) {
        return entry_of(other.platforms, platform.key, &contract::Platform::key) != nullptr;
      };
      if (!is_in(ref_) || !is_in(today_)) continue;
      order.push_back(platform.key);
      are_all_shipped = are_all_shipped && platform.is_shipped();
    }
    // The last platform that lists a function decides what it does.
    if (!are_all_shipped)
      add(Kind::platform_order, {.subject = "platforms",
                                 .value = fmt::format("{}", fmt::join(order, ", ")),
                                 .position = line_with("platforms")});
  }

  void add_workload(const contract::Workload& app) {
    if (entry_of(ref_.workloads, app.name, &contract::Workload::name) == nullptr) return;
    const std::string heap = app.heap ? fmt::format(" on a heap of {}", *app.heap) : "";
    add(Kind::workload,
        {.subject = app.name,
         .value = fmt::format("`{}{}`{}", fmt::join(app.run, " "), path_text(app.trace), heap),
         .position = app.position});
    if (!app.target.empty())
      add(Kind::workload_target, {.subject = app.name, .value = app.target, .position = app.position});
    if (app.fit) add(Kind::workload_fit, {app.name});
    add_margin(Kind::workload_margin, app.name, "live", app.live_peak, app.position);
    add_margin(Kind::workload_margin, app.name, "high", app.high_water, app.position);
  }

  void add_target(const Target& target) {
    target_.clear();
    add(Kind::target, {target.name});
    const Target* was = entry_of(ref_.targets, target.name, &Target::name);
    if (was == nullptr || entry_of(today_.targets, target.name, &Target::name) == nullptr) return;
    target_ = target.name;
    add(Kind::heap_model, {.subject = "heap", .value = model_text(target.heap), .position = target.position});
    if (target.static_ram) add(Kind::static_ram, {model::static_ram_subject});
    if (!target.build.empty())
      add(Kind::build, {.subject = "build", .value = path_text(target.build), .position = target.position});
    for (const auto& file : target.elf) add(Kind::elf, {.subject = "elf", .value = path_text(file)}, file);
    for (const contract::HeapPromise& heap : target.heaps) {
      const auto& [start, size, end, member, caller, given] = heap.arguments;
      add(Kind::heap, {.subject = heap.name,
                       .value = fmt::format("measured by way {} of {}", static_cast<int>(heap.source),
                                            std::tuple(heap.place, heap.end, heap.less, heap.run, heap.prints,
                                                       path_text(heap.trace), heap.item, start, size, end,
                                                       member, caller, given)),
                       .position = heap.position});
      add_margin(Kind::heap_margin, heap.name, "", heap.margin, heap.position);
      // A new heap only covers more, unless it takes something out of another promise.
      const bool leaves_budget =
          (heap.is_in_elf() || heap.is_in_code()) && was->static_ram && was->static_ram->budget;
      if (entry_of(was->heaps, heap.name, &contract::HeapPromise::name) != nullptr ||
          (!leaves_budget && heap.source != contract::HeapSource::request && start == 0))
        continue;
      add(Kind::exempting_heap,
          {.subject = heap.name,
           .value = leaves_budget ? "its bytes no longer count against the budget of `static_ram`"
                    : start != 0  ? fmt::format("a block that {}() is given is no longer a cost", heap.place)
                                 : fmt::format("the largest request of {}() is no longer a cost", heap.place),
           .position = heap.position});
    }
  }

  const Contract& own_;
  const Contract& ref_;
  const Contract& today_;
  std::string target_;
  Clauses clauses_;
};

}  // namespace

Clauses clauses_of(const Contract& own, TwoContracts both) {
  return ClauseLister(own, both).list();
}

}  // namespace memcontract::accept
