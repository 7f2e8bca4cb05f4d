#include "checker/check/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/check/room.hpp"

namespace memcontract::check {

void shorten(std::vector<Remark>& remarks) {
  constexpr std::size_t most = 8;
  if (remarks.size() <= most + 1) return;
  const std::size_t left_out = remarks.size() - most;
  remarks.resize(most);
  remarks.push_back({.message = fmt::format("and {} more", left_out)});
}

std::vector<Remark> growth_details(const diff::TypePair& pair) {
  const model::Type& was = *pair.was;
  const model::Type& now = *pair.now;
  std::vector<Remark> details;
  const std::vector<diff::FieldPair> fields = diff::match_fields(was, now);
  const auto add_fields = [&](auto wanted) {
    for (const diff::FieldPair& field : fields) {
      if (wanted(field)) details.push_back({now.file, field.now->line, diff::describe(field)});
    }
  };
  add_fields([](const diff::FieldPair& field) { return field.grew(); });
  if (now.padding && now.padding->budget > was.size) {
    details.push_back(
        {now.file, now.line, "it is now padded to " + support::bytes_text(now.padding->budget)});
  }
  if (details.empty() && now.align > was.align) {
    details.push_back(
        {now.file, now.line, fmt::format("its alignment went from {} to {}", was.align, now.align)});
  }
  if (details.empty())
    add_fields([](const diff::FieldPair& field) { return field.change == diff::FieldChange::moved; });
  shorten(details);
  if (was.name != now.name) details.push_back({.message = fmt::format("it was called '{}'", was.name)});
  return details;
}

std::vector<std::string> layout_help(const model::Type& type, const model::Type* was) {
  if (type.padding) return {};
  std::vector<std::string> help;
  Bytes best = type.size;
  for (const diff::FieldPair& field :
       was != nullptr ? diff::match_fields(*was, type) : std::vector<diff::FieldPair>{}) {
    const auto move = field.grew() ? move_into_hole(type, *field.now) : std::nullopt;
    if (!move || move->size >= best) continue;
    best = move->size;
    help = {fmt::format("'{}' fits in the hole of {} after '{}'; moved there, the type takes {}",
                        field.now->name, support::amount_text(move->hole.size_bits), move->hole.after->name,
                        support::bytes_text(best))};
  }
  if (const auto order = smaller_order(type); order && order->size < best) {
    help.push_back(fmt::format("in this order the fields take {}: {}", support::bytes_text(order->size),
                               fmt::join(order->names, ", ")));
  }
  if (help.empty() && was != nullptr) {
    const std::vector<Hole> holes = holes_in(*was);
    const auto largest = std::ranges::max_element(holes, {}, &Hole::size_bits);
    if (largest != holes.end()) {
      help.push_back(
          fmt::format("the old layout has {} free after '{}'; a field that fits there costs nothing",
                      support::amount_text(largest->size_bits), largest->after->name));
    }
  }
  return help;
}

std::vector<std::string> budget_help(const diff::TypePair& pair, const Terms& terms,
                                     const std::string& release) {
  const auto& padding = pair.was->padding;
  if (padding) {
    const Bytes used = pair.now->padding ? pair.now->padding->used : pair.now->size;
    return {fmt::format(
        "release {} had {} of padding left; the fields now take {} of the {} that it paid for", release,
        support::bytes_text(padding->budget - padding->used), used, support::bytes_text(padding->budget))};
  }
  if (terms.budget() >= pair.now->size && pair.now->size > pair.was->size) {
    return {
        fmt::format("it is within its budget of {}, but release {} paid for only {}: only padding that a "
                    "release shipped (`pad: struct`) is room to grow",
                    *terms.budget(), release, support::bytes_text(pair.was->size))};
  }
  return {};
}

std::string freeze_again_advice(const std::string& release) {
  return fmt::format("freeze the release again from its tag: `memcontract baseline {} --git TAG --force`",
                     release);
}

}  // namespace memcontract::check
