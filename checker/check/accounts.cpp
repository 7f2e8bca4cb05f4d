#include "checker/check/accounts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace memcontract::check {
namespace {

Account account_of(const Type* type) {
  return {ItemKind::type, type->name, type->file, type->line};
}
Account account_of(const Allocation* site) {
  return {ItemKind::site, site->function, site->file, site->line};
}
Account account_of(const Api* api) {
  return {ItemKind::api, api->name, api->file, api->line};
}
Account account_of(const compare::ChangedFunction* function) {
  return {ItemKind::function, function->place.function, function->place.file, function->place.line};
}
Account account_of(const contract::HeapPromise* heap) {
  return {ItemKind::heap, heap->name};
}
Account account_of(const model::Heap* heap) {
  return {ItemKind::heap, heap->name};
}
Account account_of(const model::Price* price) {
  return {ItemKind::price, price->name};
}
Account account_of(const contract::Workload* workload) {
  return {ItemKind::app, workload->name};
}
Account account_of(const model::WorkloadRun* run) {
  return {ItemKind::app, run->name};
}
Account account_of(const model::Stack* stack) {
  return {ItemKind::stack, stack->name};
}
Account account_of(const model::StaticRam*) {
  return {ItemKind::static_ram, model::static_ram_subject};
}
Account account_of(const std::string* file) {
  return {ItemKind::file, *file, *file};
}

Account new_account(Item item) {
  return std::visit([](const auto* thing) { return account_of(thing); }, item);
}

std::string item_text(Item item) {
  const Account account = new_account(item);
  return fmt::format("the {} '{}'", item_kind_name(account.kind), account.subject);
}

}  // namespace

void Accounts::open(const std::string& release, const std::vector<Item>& items) {
  release_ = release;
  order_ = items;
  due_.reserve(items.size());
  for (const Item item : items) due_[item].reset();
}

void Accounts::settle(Item item, Judgement judgement) {
  const auto entry = due_.find(item);
  if (entry == due_.end()) throw UnbalancedLedger(item_text(item) + " was judged, but is not in the ledger");
  if (!entry->second || judgement.is_graver_than(*entry->second)) entry->second = std::move(judgement);
}

void Accounts::close() {
  for (const Item item : order_) {
    std::optional<Judgement>& judgement = due_.at(item);
    if (!judgement)
      throw UnbalancedLedger(fmt::format("no rule judged {} against release {}", item_text(item), release_));
    const auto [place, is_first] = places_.try_emplace(item, accounts_.size());
    if (is_first) accounts_.push_back(new_account(item));
    Account& account = accounts_[place->second];
    const Outcome outcome = judgement->outcome;
    if (is_first || judgement->is_graver_than(account.judgement)) {
      account.judgement = std::move(*judgement);
      account.releases.clear();
    }
    if (outcome == account.judgement.outcome && outcome != Outcome::held && !release_.empty())
      account.releases.push_back(release_);
  }
  due_.clear();
  order_.clear();
}

std::vector<Account> Accounts::take() {
  // What is gone has an address of its own in each release that had it.
  std::map<std::tuple<ItemKind, std::string, std::string>, std::size_t> gone;
  std::vector<Account> merged;
  merged.reserve(accounts_.size());
  for (Account& account : accounts_) {
    if (account.judgement.outcome == Outcome::gone && !account.releases.empty()) {
      const auto [entry, is_first] =
          gone.try_emplace({account.kind, account.subject, account.file}, merged.size());
      if (!is_first && merged[entry->second].releases.front() != account.releases.front()) {
        std::vector<std::string>& releases = merged[entry->second].releases;
        if (releases.back() != account.releases.front()) releases.push_back(account.releases.front());
        continue;
      }
    }
    merged.push_back(std::move(account));
  }
  std::ranges::stable_sort(merged, {}, &Account::kind);
  *this = {};
  return merged;
}

}  // namespace memcontract::check
