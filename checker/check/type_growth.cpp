#include "checker/check/type_growth.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/diff/requests.hpp"
#include "checker/model/holes.hpp"

namespace memcontract::check {
namespace {

bool is_array_of(const Allocation& site, const Type& type) {
  return std::ranges::any_of(
      site.uses, [&](const TypeUse& use) { return use.per_item != 0 && use.type.name == type.name; });
}

/// The size of the elements that a type's allocations could already end in.
Bytes released_element_size(const Build& then, const Type& type) {
  const diff::Tail tail = diff::tail_of(then.snapshot(), type);
  if (tail.field != nullptr) return tail.element_size;
  Bytes size = type.fields.empty() ? 0 : type.fields.back().element_size;
  for (const Allocation* site : then.sites(type)) {
    if (!is_array_of(*site, type)) size = std::max(size, site->per_item);
  }
  return size;
}

/// Also takes a last array of one element for a tail, if a site adds a length to the type.
diff::Tail tail_in_use(const Build& now, const Type& type) {
  const diff::Tail tail = diff::tail_of(now.snapshot(), type);
  if (tail.field != nullptr || type.fields.empty()) return tail;
  const model::Field& last = type.fields.back();
  const auto adds_length = [&](const Allocation* site) {
    return !site->known || (site->per_item != 0 && !is_array_of(*site, type));
  };
  const bool is_extended =
      last.element_size * 8 == last.size_bits && std::ranges::any_of(now.sites(type), adds_length);
  return is_extended ? diff::Tail{&last, last.offset_bits / 8, last.element_size} : tail;
}

/// Whether a member whose offset some site uses has moved up.
bool used_offset_grew(const Release& release, const TypePair& pair) {
  return std::ranges::any_of(release.now.sites(*pair.now), [&](const Allocation* site) {
    return std::ranges::any_of(site->uses, [&](const TypeUse& use) {
      if (use.member.empty() || use.type != pair.now->ref()) return false;
      // The offset of a member's member is not recorded, so any change of layout may have moved it.
      const auto was = diff::extent(*pair.was, use.member);
      const auto now = diff::extent(*pair.now, use.member);
      return now ? was && *now > *was : !diff::same_layout(*pair.was, *pair.now);
    });
  });
}

/// What the padding or the budget of a grown type has to do with it; empty if nothing.
std::string padding_help(const Release& release, const TypePair& pair) {
  const Promised then = release.then.promised(*pair.was);
  const Promised now = release.now.promised(*pair.now);
  const auto overspent = [&](Bytes paid, Bytes used_then, Bytes used_now) {
    return fmt::format("release {} had {} of padding left; the fields now take {} of the {} that it paid for",
                       release.name, bytes_text(paid - used_then), used_now, bytes_text(paid));
  };
  if (const auto& padding = pair.was->padding)
    return overspent(padding->budget, padding->used,
                     pair.now->padding ? pair.now->padding->used : pair.now->size);
  if (then.is_padded_at_allocation())
    return pair.now->size > *then.budget() ? overspent(*then.budget(), pair.was->size, pair.now->size) : "";
  const bool is_within_unpaid_budget = now.budget() >= pair.now->size && pair.now->size > pair.was->size;
  if (!is_within_unpaid_budget) return {};
  return fmt::format(
      "it is within its budget of {}, but release {} paid for only {}: only padding that a release shipped "
      "(`pad: {}`) "
      "is room to grow",
      *now.budget(), release.name, bytes_text(pair.was->size),
      now.is_padded_at_allocation() ? "allocation" : "struct");
}

std::vector<std::string> growth_help(const Release& release, const TypePair& pair) {
  const bool can_be_reordered = !release.now.promised(*pair.now).frozen && pair.now->size > pair.was->size;
  std::vector<std::string> help =
      can_be_reordered ? layout_help(*pair.now, pair.was) : std::vector<std::string>();
  if (std::string padding = padding_help(release, pair); !padding.empty()) help.push_back(std::move(padding));
  return help;
}

}  // namespace

bool element_grew(const Release& release, const TypePair& pair) {
  const Bytes size = tail_in_use(release.now, *pair.now).element_size;
  return size > 0 && size > released_element_size(release.then, *pair.was);
}

std::string describe_growth(const Release& release, const TypePair& pair) {
  const diff::Tail was = diff::tail_of(release.then.snapshot(), *pair.was);
  const diff::Tail now = tail_in_use(release.now, *pair.now);
  const auto subject = [&] { return release.now.subject(*pair.now); };
  std::string text;
  if (pair.now->size > pair.was->size) {
    text = fmt::format("'{}' grew from {} to {}", subject(), pair.was->size, bytes_text(pair.now->size));
  } else if (element_grew(release, pair)) {
    text = fmt::format("each element of the tail '{}' of '{}' grew from {} to {}", now.field->name, subject(),
                       released_element_size(release.then, *pair.was), bytes_text(now.element_size));
  } else if (was.field != nullptr && now.offset > was.offset) {
    text = fmt::format("the tail '{}' of '{}' moved from offset {} to {}", now.field->name, subject(),
                       was.offset, now.offset);
  } else if (used_offset_grew(release, pair)) {
    text = fmt::format("the part of '{}' that is allocated by `offsetof` grew", subject());
  } else {
    return {};
  }
  return text + " since release " + release.name;
}

std::vector<Remark> growth_details(const TypePair& pair) {
  const Type& was = *pair.was;
  const Type& now = *pair.now;
  std::vector<Remark> details;
  std::vector<diff::FieldPair> fields = diff::match_fields(was, now);
  std::ranges::stable_sort(fields, std::greater{}, [](const diff::FieldPair& field) {
    return !field.grew() ? 0 : field.now->size_bits - (field.was != nullptr ? field.was->size_bits : 0);
  });
  const auto add_fields = [&](auto is_wanted) {
    for (const diff::FieldPair& field : fields) {
      if (is_wanted(field)) details.push_back({now.file, field.now->line, diff::describe(field)});
    }
  };
  add_fields([](const diff::FieldPair& field) { return field.grew(); });
  if (now.padding && now.padding->budget > was.size)
    details.push_back({now.file, now.line, "it is now padded to " + bytes_text(now.padding->budget)});
  if (details.empty() && now.align > was.align)
    details.push_back(
        {now.file, now.line, fmt::format("its alignment went from {} to {}", was.align, now.align)});
  if (details.empty())
    add_fields([](const diff::FieldPair& field) { return field.change == diff::FieldChange::moved; });
  shorten(details);
  if (was.name != now.name) details.push_back({.message = fmt::format("it was called '{}'", was.name)});
  return details;
}

std::vector<std::string> layout_help(const Type& type, const Type* was) {
  if (type.padding) return {};
  std::vector<std::string> help;
  Bytes best = type.size;
  for (const diff::FieldPair& field :
       was != nullptr ? diff::match_fields(*was, type) : std::vector<diff::FieldPair>{}) {
    const auto move = field.grew() ? model::move_into_hole(type, *field.now) : std::nullopt;
    if (!move || move->size >= best) continue;
    best = move->size;
    help = {fmt::format("'{}' fits in the hole of {} after '{}'; moved there, the type takes {}",
                        field.now->name, support::amount_text(move->hole.size_bits), move->hole.after->name,
                        bytes_text(best))};
  }
  if (const auto order = model::smaller_order(type); order && order->size < best) {
    help.push_back(fmt::format("in this order the fields take {}: {}", bytes_text(order->size),
                               fmt::join(order->names, ", ")));
  }
  if (help.empty() && was != nullptr) {
    const std::vector<model::Hole> holes = model::holes_in(*was);
    const auto largest = std::ranges::max_element(holes, {}, &model::Hole::size_bits);
    if (largest != holes.end()) {
      help.push_back(
          fmt::format("the old layout has {} free after '{}'; a field that fits there costs nothing",
                      support::amount_text(largest->size_bits), largest->after->name));
    }
  }
  return help;
}

std::shared_ptr<const Cause> growth_cause(const Release& release, const TypePair& pair) {
  const TypePair root = release.types.cause_of(pair);
  std::shared_ptr<const Cause>& known = release.type_causes[root];
  if (known) return known;
  const Type& type = *root.now;
  Cause cause = {.kind = CauseKind::type,
                 .key = fmt::format("type\n{}:{}:{}", type.file, type.line, type.name),
                 .subject = release.now.subject(type),
                 .remark = {type.file, type.line, describe_growth(release, root)},
                 .details = growth_details(root),
                 .help = growth_help(release, root),
                 .decision = release.growth_of(root)};
  if (cause.remark.message.empty()) {
    cause.remark.message =
        fmt::format("the size that apps pay for '{}' rose since release {}", cause.subject, release.name);
  } else if (!cause.details.empty() && !cause.details.front().file.empty()) {
    cause.field = cause.details.front();
  }
  return known = std::make_shared<const Cause>(std::move(cause));
}

}  // namespace memcontract::check
