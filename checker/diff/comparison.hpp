// Two snapshots with their types paired, and the question of which member's growth accounts for that of a
// containing type. Both snapshots must outlive it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "checker/diff/fields.hpp"
#include "checker/diff/matching.hpp"

namespace memcontract::diff {

/// Two snapshots with their types matched. It points into both.
class Comparison {
 public:
  Comparison(const model::Snapshot& was, const model::Snapshot& now, const FormerNames& former_names = {});

  [[nodiscard]] const model::Snapshot& was() const { return was_; }
  [[nodiscard]] const model::Snapshot& now() const { return now_; }
  [[nodiscard]] const std::vector<TypePair>& pairs() const { return pairs_; }
  [[nodiscard]] std::span<const TypePair> pairs_of_now(const model::Type& type) const;
  [[nodiscard]] std::span<const TypePair> pairs_of_was(const model::Type& type) const;

  /// Whether one kind of reader made both. If not, only sizes and offsets can be compared.
  [[nodiscard]] bool same_kind() const { return was_.coverage.sources == now_.coverage.sources; }

  /// The grown type that a field holds by value, if it holds as many of the same type as it did.
  [[nodiscard]] std::optional<TypePair> grown_member(const FieldPair& field) const;

  /// The size that `pair.was` would have if only the accepted members had grown. Empty if none did, or if
  /// they do not account for the size and tail of `pair.now`.
  [[nodiscard]] std::optional<Bytes> size_through(const TypePair& pair,
                                                  const std::function<bool(const TypePair&)>& accepted) const;

  /// The one type whose growth accounts for all of this one's: itself, or one that it holds at any depth.
  [[nodiscard]] TypePair cause_of(const TypePair& pair) const;

 private:
  /// Among the arguments of a template.
  [[nodiscard]] std::optional<TypePair> only_grown_type_in(const std::string& instance) const;

  const model::Snapshot& was_;
  const model::Snapshot& now_;
  std::vector<TypePair> pairs_;
  std::vector<TypePair> by_was_;
  mutable std::map<TypePair, TypePair> causes_;
};

}  // namespace memcontract::diff
