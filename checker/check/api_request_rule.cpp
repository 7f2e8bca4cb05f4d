// api-grew and unproved-change for a release that was frozen without its code. Such a release lists what each
// API can ask for, but neither on which inputs nor what it frees, so most differences are doubts and not
// errors.
#include <fmt/core.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/check/api_requests.hpp"
#include "checker/check/requests.hpp"
#include "checker/check/rules.hpp"
#include "checker/diff/fields.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::check {
namespace {

std::string change_text(const RequestChange& change) {
  const model::Allocation& request = *change.now.request;
  std::string text = fmt::format("asks for {}{}", request_text(request), for_type(request));
  if (change.now.count > 1) text += fmt::format(", {} times", change.now.count);
  if (change.newly_repeats) return text + ", now any number of times";
  return text + (change.was == nullptr ? ", which is new" : ", up from " + request_text(*change.was));
}

class RequestRule {
 public:
  RequestRule(const Release& release, Ledger& ledger) : release_(release), ledger_(ledger) {}

  void compare(const model::Api& was, const model::Api& now) {
    const std::vector<RequestChange> changes = request_changes(release_, was, now);
    if (!changes.empty() && is_surely_larger(was, now)) return report_growth(was, now, changes);
    for (const RequestChange& change : changes) {
      // A type that grew is a finding of its own.
      if (types_behind(change).empty()) report_doubt(now, change.now.places.front(), change_text(change));
    }
    const std::vector<Remark> indirect = indirect_calls(release_.now.snapshot(), now);
    if (indirect.size() > indirect_calls(release_.then.snapshot(), was).size())
      report_doubt(now, indirect.back(), "makes more calls through pointers that can allocate");
    // What its growth was accepted with is needed again once the release has its code.
    if (!changes.empty()) {
      ledger_.excuse_waivers_of(now.name);
      ledger_.excuse_waivers_of(now.name + ":unbounded");
    }
  }

 private:
  /// Where an API frees nothing and runs the same functions, its bound is what a call really takes.
  [[nodiscard]] bool is_surely_larger(const model::Api& was, const model::Api& now) const {
    // Figures that two heap models priced cannot be compared.
    const bool is_priced_alike =
        std::ranges::all_of(release_.now.snapshot().coverage.allocators, [&](const std::string& name) {
          const model::Allocation request{.allocator = name};
          return release_.then.heap_of(request) == release_.now.heap_of(request);
        });
    return was.bounded && now.bounded && now.bytes > was.bytes && !now.frees && is_priced_alike &&
           allocating_functions(release_.then.snapshot(), was) ==
               allocating_functions(release_.now.snapshot(), now);
  }

  [[nodiscard]] std::vector<diff::TypePair> types_behind(const RequestChange& change) const {
    const bool was_smaller = change.was != nullptr && !change.newly_repeats;
    return was_smaller ? grown_types_behind(release_, *change.was, *change.now.request)
                       : std::vector<diff::TypePair>();
  }

  void report_growth(const model::Api& was, const model::Api& now,
                     const std::vector<RequestChange>& changes) {
    Finding finding{
        .rule = "api-grew",
        .subject = now.name,
        .release = release_.name,
        .was = was.bytes,
        .now = now.bytes,
        .cost_was = was.bytes,
        .cost_now = now.bytes,
        .file = now.file,
        .line = now.line,
        .message = fmt::format("one call of {}() can take {} of heap, and took at most {} in release {}",
                               now.name, support::bytes_text(now.bytes), was.bytes, release_.name)};
    std::vector<diff::TypePair> types;
    bool is_through_types = true;
    for (const RequestChange& change : changes) {
      const Remark& place = change.now.places.front();
      finding.details.push_back(
          {place.file, place.line, fmt::format("{}() {}", place.message, change_text(change))});
      const std::vector<diff::TypePair> own = types_behind(change);
      is_through_types = is_through_types && !own.empty();
      types.insert(types.end(), own.begin(), own.end());
    }
    shorten(finding.details);
    support::sort_distinct(types);
    report_api_growth(release_, std::move(finding), is_through_types ? types : std::vector<diff::TypePair>(),
                      ledger_);
  }

  void report_doubt(const model::Api& api, const Remark& place, const std::string& change) {
    if (!doubted_.emplace(place.file, place.line).second) return;
    ledger_.report({.rule = "unproved-change",
                    .subject = place.message,
                    .release = release_.name,
                    .file = place.file,
                    .line = place.line,
                    .message = fmt::format("{}() {}; that may cost {}() more than in release {}",
                                           place.message, change, api.name, release_.name),
                    .details = {{.message = fmt::format(
                                     "release {} was frozen without its code, so inputs cannot be compared",
                                     release_.name)}},
                    .help = {freeze_again_advice(release_.name)}},
                   {{place.message}});
  }

  const Release& release_;
  Ledger& ledger_;
  std::set<std::pair<std::string, int>> doubted_;
};

}  // namespace

void check_api_requests(const Release& release, Ledger& ledger) {
  RequestRule rule(release, ledger);
  bool has_apis = false;
  for (const model::Api& now : release.now.snapshot().apis) {
    const model::Api* was = find_api(release.then.snapshot(), now.name);
    has_apis = has_apis || was != nullptr;
    if (was != nullptr) rule.compare(*was, now);
  }
  if (has_apis) {
    ledger.note(
        {.message = fmt::format(
             "release {} was frozen without its code, so its APIs are compared by their requests alone; {}",
             release.name, freeze_again_advice(release.name))});
  }
}

}  // namespace memcontract::check
