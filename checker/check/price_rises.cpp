#include "checker/check/price_rises.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/block_causes.hpp"
#include "checker/check/script_costs.hpp"
#include "contract/prices.hpp"

namespace memcontract::check {
namespace {

using model::Charge;

/// An estimate was off by up to 17% on the engines where it was tried.
constexpr Bytes estimate_noise_share = 5;

/// One figure of a price that is higher than it was.
struct Rise {
  std::string text;  ///< such as "a bound function costs 64 bytes, and cost 24"
  Bytes was = 0;
  Bytes now = 0;
  model::HeapSummary blocks_was;
  model::HeapSummary blocks_now;
};

struct RisenPrice {
  const model::Price* price = nullptr;
  std::vector<Rise> rises;  ///< in the order: each, first use, transient
  std::vector<CauseShare> causes;
  Bytes growth = 0;       ///< of the figure that rose most
  Bytes unexplained = 0;  ///< of the figure of which the causes explain least
};

model::HeapSummary blocks_of(std::initializer_list<const Charge*> charges) {
  model::HeapSummary summary;
  for (const Charge* charge : charges) {
    summary.live_peak += charge->bytes;
    std::ranges::copy(charge->blocks, std::back_inserter(summary.at_peak));
  }
  return summary;
}

class PriceJudge {
 public:
  PriceJudge(const Release& release, const contract::Prices& promise, const model::PriceList& was,
             const model::PriceList& now, const Ledger& ledger)
      : release_(release), promise_(promise), was_(was), now_(now), ledger_(ledger) {}

  std::vector<Report> reports() {
    std::vector<RisenPrice> unexplained;
    for (const model::Price& price : now_.prices) {
      const model::Price* was = was_.find(price.name);
      if (was == nullptr || was->probe != price.probe) continue;
      RisenPrice risen = compare(*was, price);
      if (risen.rises.empty()) continue;
      if (!risen.causes.empty() && risen.unexplained <= 0) {
        add_explained(risen);
      } else {
        unexplained.push_back(std::move(risen));
      }
    }
    if (!unexplained.empty()) add_unexplained(unexplained);
    return std::move(reports_);
  }

 private:
  [[nodiscard]] bool is_exact() const { return was_.inexact.empty() && now_.inexact.empty(); }
  [[nodiscard]] Bytes figure(const Charge& charge) const {
    return was_.model == now_.model ? charge.bytes : charge.requested;
  }
  [[nodiscard]] Bytes saving(const Charge& was, const Charge& now) const {
    return std::max<Bytes>(figure(was) - figure(now), 0);
  }
  /// What used to be made at the start, and is now made on first use, costs no app more.
  [[nodiscard]] Bytes saved_at_start() const {
    const model::Price* was = was_.find(contract::start_price);
    const model::Price* now = now_.find(contract::start_price);
    return was != nullptr && now != nullptr ? saving(was->first_use, now->first_use) : 0;
  }

  /// `words` has places for what is priced, and for the two figures.
  void add_rise(RisenPrice& risen, fmt::format_string<const std::string&, std::string, Bytes&> words,
                std::initializer_list<const Charge*> before, std::initializer_list<const Charge*> after,
                Bytes allowed) const {
    Rise rise = {.blocks_was = blocks_of(before), .blocks_now = blocks_of(after)};
    for (const Charge* charge : before) rise.was += figure(*charge);
    for (const Charge* charge : after) rise.now += figure(*charge);
    if (now_.is_estimate) allowed += std::max<Bytes>(rise.was / estimate_noise_share, 2);
    const Bytes growth = rise.now - rise.was;
    if (growth <= allowed) return;
    rise.text = fmt::format(words, risen.price->what, bytes_text(rise.now), rise.was);
    Bytes explained = 0;
    for (const CauseShare& share : was_.model == now_.model
                                       ? causes_of_blocks(release_, rise.blocks_was, rise.blocks_now)
                                       : std::vector<CauseShare>()) {
      explained += share.bytes;
      const auto key_of = [](const CauseShare& each) { return each.cause->key; };
      if (std::ranges::count(risen.causes, key_of(share), key_of) == 0) risen.causes.push_back(share);
    }
    risen.growth = std::max(risen.growth, growth);
    risen.unexplained = std::max(risen.unexplained, growth - allowed - explained);
    risen.rises.push_back(std::move(rise));
  }

  [[nodiscard]] RisenPrice compare(const model::Price& was, const model::Price& now) const {
    RisenPrice risen = {.price = &now};
    const auto margin = [&](const Charge& charge) { return promise_.margin.of(figure(charge)); };
    if (now.name == contract::start_price) {
      add_rise(risen, "{} keeps {}, and kept {}", {&was.first_use}, {&now.first_use}, margin(was.first_use));
      if (!now_.is_estimate) {
        add_rise(risen, "{} peaks at {}, and peaked at {}", {&was.first_use, &was.transient},
                 {&now.first_use, &now.transient},
                 promise_.margin.of(figure(was.first_use) + figure(was.transient)));
      }
      return risen;
    }
    const Bytes saved = saving(was.each, now.each);
    add_rise(risen, "{} costs {}, and cost {}", {&was.each}, {&now.each}, 0);
    add_rise(risen, "the first use of {} costs {}, and cost {}", {&was.first_use}, {&now.first_use},
             saved + saved_at_start() + margin(was.first_use));
    add_rise(risen, "making {} takes {} for a moment, and took {}", {&was.transient}, {&now.transient},
             saved + margin(was.transient));
    return risen;
  }

  [[nodiscard]] Finding finding_for(const RisenPrice& risen) const {
    const auto probe = std::ranges::find(promise_.probes, risen.price->name, &contract::Probe::name);
    const bool is_own = probe != promise_.probes.end() && probe->position.line != 0;
    const Rise& first = risen.rises.front();
    Finding finding = finding_at(ledger_.at(is_own ? probe->position : promise_.position,
                                            fmt::format("{} in release {}", first.text, release_.name)),
                                 risen.price->name);
    finding.rule = RuleId::price_grew;
    finding.about = ItemKind::price;
    finding.release = release_.name;
    finding.was = first.was;
    finding.now = first.now;
    finding.is_estimate = !is_exact();
    if (!is_exact()) {
      finding.details.push_back(
          {.message = "the prices are not exact: " + (now_.inexact.empty() ? was_.inexact : now_.inexact)});
    } else if (was_.model == now_.model) {
      finding.details = block_details(release_, first.blocks_was, first.blocks_now);
      constexpr std::string_view of_an_app = " live at the peak";
      for (Remark& detail : finding.details) {
        if (const std::size_t at = detail.message.find(of_an_app); at != std::string::npos)
          detail.message.erase(at, of_an_app.size());
      }
    }
    for (const Rise& rise : std::span(risen.rises).subspan(1))
      finding.details.push_back({.message = rise.text});
    return finding;
  }

  static Measure own_measure(const RisenPrice& risen) {
    return {
        .rule = RuleId::price_grew, .subjects = {risen.price->name}, .figures = {rise_figure(risen.growth)}};
  }

  void add_explained(const RisenPrice& risen) {
    std::vector<Measure> decisions;
    decisions.reserve(risen.causes.size());
    for (const CauseShare& share : risen.causes) decisions.push_back(*share.cause->decision);
    add(risen, risen.causes.front().cause,
        ledger_.cover_through(own_measure(risen), decisions, release_.name));
  }

  void add(const RisenPrice& risen, std::shared_ptr<const Cause> cause, Cover cover) {
    Finding finding = finding_for(risen);
    finding.cause = std::move(cause);
    reports_.push_back({std::move(finding), std::move(cover)});
  }

  void add_unexplained(const std::vector<RisenPrice>& prices) {
    const auto of_scripts = cause_of_dearer_scripts(release_, ledger_);
    if (prices.size() == 1) {
      Measure own = own_measure(prices.front());
      own.subjects.emplace_back(contract::all_apps);
      return add(prices.front(), of_scripts, {own});
    }
    const RisenPrice& largest = *std::ranges::max_element(prices, {}, &RisenPrice::growth);
    Bytes total = 0;
    for (const RisenPrice& risen : prices) total += risen.growth;
    const Measure decision = {RuleId::price_grew,
                              {std::string(contract::all_apps)},
                              {rise_figure(largest.growth), rise_figure(total, contract::label::total)}};
    const auto cause = std::make_shared<const Cause>(
        Cause{.key = "prices",
              .subject = std::string(contract::all_apps),
              .remark = ledger_.at(promise_.position,
                                   fmt::format("{} prices are higher than in release {}, by up to {}",
                                               prices.size(), release_.name, bytes_text(largest.growth))),
              .decision = decision});
    for (const RisenPrice& risen : prices)
      add(risen, of_scripts ? of_scripts : cause,
          ledger_.cover_through(own_measure(risen), decision, release_.name));
  }

  const Release& release_;
  const contract::Prices& promise_;
  const model::PriceList& was_;
  const model::PriceList& now_;
  const Ledger& ledger_;
  std::vector<Report> reports_;
};

}  // namespace

std::vector<Report> risen_prices(const Release& release, const Ledger& ledger) {
  const std::optional<model::PriceList>& was = release.then.snapshot().prices;
  const std::optional<model::PriceList>& now = release.now.snapshot().prices;
  const contract::Prices* promise = ledger.contract().prices_of(release.now.target);
  if (!was || !now || promise == nullptr) return {};
  return PriceJudge(release, *promise, *was, *now, ledger).reports();
}

}  // namespace memcontract::check
