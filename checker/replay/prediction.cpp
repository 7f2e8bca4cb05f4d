#include "checker/replay/prediction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <mutex>
#include <span>

#include "checker/heap/difference.hpp"
#include "checker/support/error.hpp"
#include "checker/support/flat_map.hpp"
#include "checker/support/parallel.hpp"

namespace memcontract::replay {
namespace {

/// Asks the resizer once for each origin and size.
class ResizedRequests {
 public:
  ResizedRequests(const Script& script, const Resizer& resizer, std::mutex& lock)
      : script_(script), resizer_(resizer), lock_(lock) {}

  const Resized& of(const ScriptStep& step) {
    const auto [entry, added] = known_.try_emplace({step.origin, step.size}, answers_.size());
    if (added) {
      const std::lock_guard guard(lock_);  // a Comparison remembers its answers
      answers_.push_back(resizer_.resize(script_.origins[step.origin], step.size));
    }
    return answers_[entry->second];
  }

 private:
  const Script& script_;
  const Resizer& resizer_;
  std::mutex& lock_;
  support::FlatMap<std::pair<std::uint32_t, std::uint32_t>, std::size_t> known_;
  std::deque<Resized> answers_;
};

bool is_request(const ScriptStep& step) {
  return step.kind == ScriptStep::Kind::allocate || step.kind == ScriptStep::Kind::resize;
}

void explain_prediction(const HeapScript& script, const contract::HeapModel& model, ResizedRequests& resized,
                        Prediction& result) {
  std::vector<const ScriptStep*> live(script.slots);
  for (const ScriptStep& step : std::span(script.steps).first(result.now.peak_step + 1)) {
    if (step.kind == ScriptStep::Kind::restart) std::ranges::fill(live, nullptr);
    if (is_request(step) || step.kind == ScriptStep::Kind::free)
      live[step.slot] = is_request(step) ? &step : nullptr;
  }
  std::map<std::string, PredictedCause> causes;
  double all = 0;
  for (const ScriptStep* step : live) {
    if (step == nullptr) continue;
    const Resized& now = resized.of(*step);
    all += step->size;
    if (!now.attributed) result.unattributed += step->size;
    if (now.size == step->size) continue;
    PredictedCause& cause =
        causes.try_emplace(now.subject, PredictedCause{now.subject, now.cause}).first->second;
    ++cause.blocks;
    cause.bytes += model.cost(now.size) - model.cost(step->size);
  }
  if (all > 0) result.unattributed /= all;
  for (auto& [subject, cause] : causes) result.causes.push_back(std::move(cause));
  std::ranges::stable_sort(result.causes, std::greater{}, &PredictedCause::bytes);
}

Prediction predict_heap(const HeapScript& script, ResizedRequests& resized, const ReplayOptions& options) {
  if (script.heap.rounded)
    return {.problems = {"its sizes are whole blocks, so the requests behind them are not known"}};
  HeapScript changed = script;
  for (ScriptStep& step : changed.steps) {
    if (is_request(step))
      step.size = std::clamp<Bytes>(resized.of(step).size, 0, std::numeric_limits<std::uint32_t>::max());
  }
  ReplayOptions unchecked = options;
  unchecked.check_addresses = false;
  Prediction result = {.was = replay(script, options), .now = replay(changed, unchecked)};
  const auto need = [](const HeapReplay& replayed) {
    return replayed.sizes.safe.value_or(std::max(replayed.live_peak, replayed.sizes.to + 1));
  };
  result.need_was = need(result.was);
  result.need_now = need(result.now);
  if (result.now.size == 0) {
    result.shortfall = std::max<Bytes>(0, result.need_now - result.need_was);
  } else if (!result.now.fits) {
    // The size may be one that fails above those that were tried.
    result.shortfall = std::max<Bytes>(8, result.need_now - result.now.size);
  }
  explain_prediction(script, model_for(script, options).value_or(contract::HeapModel{}), resized, result);
  return result;
}

}  // namespace

std::string cause_text(const PredictedCause& cause) {
  return fmt::format("{}: {} bytes in {} block{} at the peak{}", cause.subject,
                     support::signed_number(cause.bytes), support::grouped_number(cause.blocks),
                     cause.blocks == 1 ? "" : "s", cause.cause.empty() ? "" : ", from " + cause.cause);
}

std::vector<Prediction> predict(const std::vector<std::filesystem::path>& traces,
                                const std::vector<std::filesystem::path>& programs,
                                const diff::Comparison& builds, const ReplayOptions& options) {
  const Resizer resizer(builds);
  std::mutex lock;
  std::vector<std::vector<Prediction>> by_trace(traces.size());
  support::parallel_for(traces.size(), [&](std::size_t index, std::size_t) {
    std::vector<Prediction>& own = by_trace[index];
    Script script;
    try {
      script = read_script(traces[index], programs);
    } catch (const InputError& error) {
      return own.push_back({.trace = traces[index], .problems = {error.what()}, .unreadable = true});
    }
    ResizedRequests resized(script, resizer, lock);
    if (!script.problems.empty()) return own.push_back({script.name, "", script.problems});
    for (const HeapScript& heap : script.heaps) {
      own.push_back(predict_heap(heap, resized, options));
      own.back().trace = script.name;
      if (script.heaps.size() > 1) own.back().heap = heap.heap.name;
    }
  });
  std::vector<Prediction> all;
  for (std::vector<Prediction>& own : by_trace) std::ranges::move(own, std::back_inserter(all));
  std::ranges::stable_sort(all, std::greater{}, [](const Prediction& p) {
    return std::pair(p.shortfall, p.need_now - p.need_was);
  });
  return all;
}

}  // namespace memcontract::replay
