#include "checker/apps/price_list.hpp"

#include <fmt/format.h>

#include "checker/apps/heap_search.hpp"
#include "checker/apps/probe_scripts.hpp"
#include "checker/apps/probe_trace.hpp"
#include "checker/support/hash.hpp"
#include "checker/support/parallel.hpp"
#include "contract/prices.hpp"

namespace memcontract::apps {
namespace {

struct Absent {};
/// A price, or why there is none.
using ProbeResult = std::variant<model::Price, Absent, std::string>;

struct TracedScript {
  ProbeTrace events;
  trace::TraceInfo trace;
  trace::RunEnd end;

  [[nodiscard]] bool succeeded() const { return end.how == trace::RunEnd::How::succeeded; }
  [[nodiscard]] bool is_recorded() const { return trace.format != trace::TraceInfo::Format::none; }
};

std::string script_digest(std::string_view script) {
  return fmt::format("{:016x}", support::digest_of(script));
}

class PriceMeter {
 public:
  explicit PriceMeter(const PriceRequest& request) : request_(request), prices_(request.prices) {}

  MeasuredPrices measure() {
    MeasuredPrices measured = {.list = {.model = request_.model.name}};
    empty_ = run(empty_script, prices_.heap);
    if (std::string why = why_runner_is_unfit(); !why.empty()) return {.failures = {{prices_.position, why}}};

    std::vector<ProbeResult> results(prices_.probes.size());
    std::size_t done = 0;
    support::parallel_for(results.size(), [&](std::size_t index, std::size_t) {
      results[index] = empty_.is_recorded() ? record(prices_.probes[index]) : estimate(prices_.probes[index]);
      const std::lock_guard guard(lock_);
      request_.progress(++done, results.size());
    });
    if (!empty_.is_recorded()) estimate_start();
    if (start_) measured.list.prices.push_back(std::move(*start_));
    for (std::size_t index = 0; index < results.size(); ++index)
      add(prices_.probes[index], results[index], measured);
    judge_exactness(measured.list);
    return measured;
  }

 private:
  [[nodiscard]] TracedScript run(std::string_view script, Bytes heap) const {
    TracedScript result;
    trace::TraceReader reader("a probe's trace", result.events);
    result.end = request_.run(script, heap, reader);
    result.trace = reader.finish();
    return result;
  }

  [[nodiscard]] std::string failure_text(const TracedScript& failed) const {
    if (failed.events.ran_out_of_memory())
      return fmt::format("it ran out of memory; raise `heap` under `prices` from {} bytes", prices_.heap);
    if (failed.succeeded())
      return fmt::format("its trace is not complete: {}", fmt::join(failed.trace.problems, "; "));
    return fmt::format("{} {}", failed.end.command, trace::failure_text(failed.end));
  }

  [[nodiscard]] static bool is_sound(const TracedScript& run) {
    return run.succeeded() && !run.events.ran_out_of_memory() &&
           (!run.is_recorded() || run.trace.problems.empty());
  }

  [[nodiscard]] std::string why_runner_is_unfit() const {
    if (!is_sound(empty_))
      return "no price was measured, since an empty script failed: " + failure_text(empty_);
    if (run(throwing_script, prices_.heap).succeeded())
      return "no price was measured: the command must fail when its script throws, and it exited with 0";
    if (empty_.is_recorded()) return {};
    if (!contract::has_placeholder(prices_.run, contract::heap_placeholder))
      return "no price was measured: the command printed no trace, and has no \"{heap}\" to estimate with";
    if (run(empty_script, heap_step).succeeded())
      return "no price was measured: the command printed no trace, and runs on a heap of any size";
    return {};
  }

  [[nodiscard]] ProbeResult explain_failure(const contract::Probe& probe, const TracedScript& failed) const {
    const bool may_be_absent =
        !probe.needs.empty() && !failed.succeeded() && !failed.events.ran_out_of_memory();
    if (may_be_absent && is_sound(run(absence_script(probe), prices_.heap))) return Absent();
    return failure_text(failed);
  }

  /// The programs' debug information is read by one thread at a time.
  ProbeResult record(const contract::Probe& probe) {
    const std::string script = marked_script(probe);
    const TracedScript marked = run(script, prices_.heap);
    if (!is_sound(marked)) return explain_failure(probe, marked);
    const std::lock_guard guard(lock_);
    const Pricing pricing = pricing_of(marked);
    auto read = read_price(marked.events, pricing);
    if (auto* why = std::get_if<std::string>(&read)) return std::move(*why);
    if (probe.name == contract::null_probe) {
      start_ = read_start(empty_.events, pricing_of(empty_), marked.events, pricing);
      name_start(script);
    }
    auto& price = std::get<model::Price>(read);
    price.probe = script_digest(script);
    return std::move(price);
  }

  [[nodiscard]] Pricing pricing_of(const TracedScript& run) const {
    return {run.trace, request_.model, heap::site_namer(run.trace, request_.programs)};
  }

  void name_start(std::string_view script) {
    if (!start_) return;
    start_->name = contract::start_price;
    start_->what = "the engine's start";
    start_->probe = script_digest(script);
  }

  [[nodiscard]] Bytes least_heap(std::string_view script) const {
    return HeapSearch([&](Bytes heap) { return run(script, heap).succeeded(); }, prices_.heap)
        .bisect()
        .value_or(0);
  }

  /// The least heap for twice as many items, less that for once as many.
  [[nodiscard]] ProbeResult estimate(const contract::Probe& probe) const {
    const int items = prices_.items;
    const std::string twice = holding_script(probe, 2 * items, 2 * items);
    if (const TracedScript roomy = run(twice, prices_.heap); !roomy.succeeded())
      return explain_failure(probe, roomy);
    const Bytes more = least_heap(twice) - least_heap(holding_script(probe, items, 2 * items));
    const Bytes each = std::max<Bytes>((more + items / 2) / items, 0);
    return model::Price{.probe = script_digest(twice), .each = {each, each}};
  }

  void estimate_start() {
    const Bytes least = least_heap(empty_script);
    start_ = model::Price{.first_use = {least, least}};
    name_start(empty_script);
  }

  void add(const contract::Probe& probe, ProbeResult& result, MeasuredPrices& measured) const {
    if (auto* price = std::get_if<model::Price>(&result)) {
      price->name = probe.name;
      price->what = probe.what;
      measured.list.prices.push_back(std::move(*price));
    } else if (const auto* why = std::get_if<std::string>(&result)) {
      measured.failures.push_back({probe.position.line != 0 ? probe.position : prices_.position,
                                   fmt::format("probe '{}' was not priced: {}", probe.name, *why)});
    } else {
      measured.list.absent.push_back(probe.name);
    }
  }

  void judge_exactness(model::PriceList& list) const {
    const model::Price* garbage = list.find(contract::garbage_probe);
    list.is_estimate = !empty_.is_recorded();
    if (list.is_estimate) {
      list.inexact = "the firmware has no recorder, so they are estimated from heap sizes";
    } else if (garbage != nullptr && garbage->each.bytes > 0) {
      list.inexact = "they count garbage; set the adapter's `collect_every` to 1, or give scripts a gc()";
    }
  }

  const PriceRequest& request_;
  const contract::Prices& prices_;
  TracedScript empty_;
  std::optional<model::Price> start_;
  std::mutex lock_;
};

}  // namespace

MeasuredPrices measure_prices(const PriceRequest& request) {
  return PriceMeter(request).measure();
}

}  // namespace memcontract::apps
