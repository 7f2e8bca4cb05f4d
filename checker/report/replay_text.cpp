// `heap sweep`, `heap replay` and `heap predict` as text.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "checker/heap/difference.hpp"
#include "checker/report/replay.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

std::string passing_text(const replay::PassingSizes& sizes) {
  const std::string tried =
      fmt::format("tried from {} to {} in steps of {}", support::grouped_number(sizes.from),
                  support::grouped_number(sizes.to), sizes.step);
  if (!sizes.smallest) return "  no heap size passed (" + tried + ")\n";
  if (sizes.from == sizes.to)
    return fmt::format("  it needs a heap of {} bytes\n", support::grouped_number(sizes.from));
  std::string text = fmt::format("  smallest heap that passed: {} bytes ({})\n",
                                 support::grouped_number(*sizes.smallest), tried);
  if (!sizes.failing.empty()) {
    text += fmt::format("  {} failed, the largest of {} bytes\n",
                        support::count_text(sizes.failing.size(), "larger heap"),
                        support::grouped_number(sizes.failing.back()));
  }
  return sizes.safe
             ? text + fmt::format("  none failed from {} bytes up\n", support::grouped_number(*sizes.safe))
             : text;
}

std::string addresses_text(const replay::HeapReplay& heap) {
  if (!heap.addresses) return {};
  if (const auto event = heap.addresses->first_difference) {
    return fmt::format(
        "  warning: the model's addresses differ from the recorded ones from event {} on, so the device's "
        "allocator is not quite {}, or its heap was in use before the trace\n",
        support::grouped_number(*event), heap.model);
  }
  return fmt::format("  the model gives the recorded address for all {} requests\n",
                     support::grouped_number(heap.addresses->compared));
}

std::string app_text(const replay::Prediction& app) {
  constexpr std::size_t most_causes = 3;
  std::string text = app.trace + (app.heap.empty() ? "" : ", heap " + app.heap) + ": ";
  if (!app.problems.empty()) return text + "inconclusive: " + app.problems.front() + '\n';
  const std::string heap = fmt::format("its heap of {} bytes", support::grouped_number(app.now.size));
  if (app.now.size == 0) {
    text += app.shortfall > 0
                ? fmt::format("would need {} bytes more", support::grouped_number(app.shortfall))
                : "would need no more";
  } else if (app.shortfall > 0) {
    text += fmt::format("would {} fit {}, by {}", app.was.fits ? "no longer" : "still not", heap,
                        support::grouped_number(app.shortfall));
  } else {
    text += "would fit " + heap;
  }
  text += fmt::format(
      "\n  heap needed {} -> {}, live peak {} -> {} (heap model: {}); {:.0f}% of the peak has no known type "
      "or site\n",
      support::grouped_number(app.need_was), support::grouped_number(app.need_now),
      support::grouped_number(app.was.live_peak), support::grouped_number(app.now.live_peak), app.now.model,
      app.unattributed * 100);
  for (const replay::PredictedCause& cause :
       std::span(app.causes).first(std::min(most_causes, app.causes.size())))
    text += "  " + replay::cause_text(cause) + '\n';
  if (app.was.addresses && app.was.addresses->first_difference) text += addresses_text(app.was);
  for (const std::string& note : app.now.notes) text += "  note: " + note + '\n';
  return text;
}

}  // namespace

std::string sweep_text(const std::string& workload, const replay::PassingSizes& sizes) {
  std::string text = workload + ":\n" + passing_text(sizes);
  // Heaps are aligned, so no finer step would tell more.
  constexpr Bytes finest_step = 8;
  if (sizes.safe && sizes.step > finest_step) {
    text += fmt::format(
        "  that is 1 size in every {} bytes, and one between them may fail; --step {} tries them all\n",
        support::grouped_number(sizes.step), finest_step);
  }
  if (sizes.smallest == sizes.from) text += "  the smallest size tried passed; go lower with --from\n";
  if (!sizes.safe) text += "  the largest size tried failed; go higher with --to\n";
  return printable(text);
}

std::string replay_facts(const replay::HeapReplay& heap) {
  std::string text =
      fmt::format("  live peak {} bytes, high water {}\n", support::grouped_number(heap.live_peak),
                  support::grouped_number(heap.high_water));
  if (heap.size != 0)
    text += fmt::format("  {} {} a heap of {} bytes\n", heap.refused > 0 ? "what it was given" : "it",
                        heap.fits ? "fits" : "does not fit", support::grouped_number(heap.size));
  text += passing_text(heap.sizes) + addresses_text(heap);
  for (const std::string& note : heap.notes) text += "  note: " + note + '\n';
  return text;
}

std::string replay_text(const std::vector<replay::HeapReplay>& heaps) {
  std::string text;
  for (const replay::HeapReplay& heap : heaps) {
    text += fmt::format("{}, replayed on {}:\n{}", heap.name.empty() ? "The heap" : "Heap " + heap.name,
                        heap.model, replay_facts(heap));
  }
  return printable(fmt::format("{}{}\n", text, replay_caveat));
}

std::string prediction_text(const std::vector<replay::Prediction>& apps) {
  std::string text = "An estimate: each recorded request is resized by its type or site, and replayed.\n\n";
  for (const replay::Prediction& app : apps) text += app_text(app);
  const auto short_of_heap =
      std::ranges::count_if(apps, [](const replay::Prediction& app) { return app.shortfall > 0; });
  const auto open =
      std::ranges::count_if(apps, [](const replay::Prediction& app) { return !app.problems.empty(); });
  text += fmt::format("\nEstimate: {} of {} would need more heap", short_of_heap,
                      support::count_text(apps.size(), "app"));
  if (open > 0) text += fmt::format(", and {} could not be replayed", open);
  if (short_of_heap > 0)
    text += fmt::format("; it takes a grant of at least {} bytes",
                        support::grouped_number(apps.front().shortfall));
  return printable(text + ".\n");
}

}  // namespace memcontract::report
