#include "checker/extract/certified_types.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/support/sorting.hpp"

namespace memcontract::extract {
namespace {

constexpr std::size_t not_merged = ~std::size_t{0};

const CachedProbe& layouts_of(const SourceFile& file) {
  return file.unit->probes.at({});
}

/// `ns::outer<int>::inner<char>` gives `inner`.
std::string_view simple_name(std::string_view name) {
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    depth += name[at] == '<' ? 1 : name[at] == '>' ? -1 : 0;
    if (depth == 0 && name[at] == ':') start = at + 1;
  }
  return name.substr(start, name.find('<', start) - start);
}

/// The words of a name, sorted, without those on which compilers differ: GCC writes `short int const` where
/// clang writes `const short`.
std::vector<std::string_view> words_of(std::string_view name) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0, end = 0; start < name.size(); start = end + 1) {
    end = std::min(name.find_first_of("<>,:()[]{}*& ", start), name.size());
    std::string_view word = name.substr(start, end - start);
    if (!word.empty() && std::isdigit(static_cast<unsigned char>(word.front())) != 0)
      word = word.substr(0, word.find_first_of("uUlL"));
    const bool is_optional = word == "int" || word == "__cxx11" || word == "anonymous" || word == "namespace";
    if (!word.empty() && !is_optional) words.push_back(word);
    if (end < name.size() && name[end] == '*') words.emplace_back("*");
  }
  std::ranges::sort(words);
  return words;
}

/// How many words only one of two names has.
std::ptrdiff_t distance_between(std::string_view a, std::string_view b) {
  std::vector<std::string_view> apart;
  if (a != b) std::ranges::set_symmetric_difference(words_of(a), words_of(b), std::back_inserter(apart));
  return std::ssize(apart);
}

bool is_unnamed(const model::Type& type) {
  return type.name.find_first_of(".*(") != std::string::npos && !type.name.ends_with('>') &&
         type.name.find(")::") == std::string::npos;
}

/// The error that hides code which may allocate the type, or null.
const model::Problem* unread_use_of(const model::Type& type, const Scan& scan) {
  if (scan.unread) return &*scan.unread;
  if (scan.unread_uses.empty()) return nullptr;
  const auto use = scan.unread_uses.find(std::string(is_unnamed(type) ? "" : simple_name(type.name)));
  return use != scan.unread_uses.end() ? &use->second : nullptr;
}

}  // namespace

CertifiedTypes::CertifiedTypes(SourceBuild& build, const Cache& cache) : build_(build), cache_(cache) {
  probe_witnesses(Witnesses::Choice::fewest);
  // Fingerprints leave out most of a C++ library's types.
  if (!std::ranges::all_of(build.wanted_types(),
                           [&](const std::string& name) { return has_type_called(name); }))
    probe_witnesses(Witnesses::Choice::all_cxx);
  merge_probes();
  find_moved_fields();
}

/// A witness that fails passes its types on to other files that see them.
void CertifiedTypes::probe_witnesses(Witnesses::Choice choice) {
  do {
    witnesses_ = Witnesses(build_.files, choice);
    std::vector<ProbeJob> jobs;
    jobs.reserve(witnesses_.all().size());
    for (SourceFile* file : witnesses_.all()) jobs.emplace_back(file, Words{});
    build_.probe(jobs);
  } while (std::ranges::any_of(witnesses_.all(),
                               [](const SourceFile* file) { return file->failure.has_value(); }));
}

bool CertifiedTypes::has_type_called(const std::string& name) const {
  return std::ranges::any_of(witnesses_.all(), [&](const SourceFile* file) {
    return std::ranges::any_of(layouts_of(*file).types,
                               [&](support::Index type) { return cache_.types[type].type.is_called(name); });
  });
}

void CertifiedTypes::merge_probes() {
  merged_.assign(cache_.types.size(), not_merged);
  OpaqueAliases aliases;
  for (SourceFile* file : witnesses_.all()) {
    const CachedProbe& probe = layouts_of(*file);
    aliases.insert(probe.opaque_aliases.begin(), probe.opaque_aliases.end());
    for (const support::Index cached : probe.types) {
      if (merged_[cached] == not_merged) merged_[cached] = types_.add(cache_.types[cached]);
      model::Type& type = types_.all()[merged_[cached]].type;
      if (merged_[cached] == first_seen_.size()) {
        first_seen_.push_back(file);
        if (file->name != type.file) type.seen_in = file->name;
      }
      const model::Problem* unread = unread_use_of(type, file->unit->scan);
      if (unread != nullptr && type.unread_use.empty())
        type.unread_use = fmt::format("{}:{}", unread->file, unread->line);
    }
  }
  add_opaque_aliases(types_.all(), aliases);
}

/// How many padded types lie one inside the other, from this type down.
int CertifiedTypes::padding_depth(const SourceFile& file, const model::Type& type) const {
  int depth = 0;
  for (const model::Field& field : type.fields) {
    if (!field.record) continue;
    const std::vector<support::Index>& seen = layouts_of(file).types;
    const auto inner = std::ranges::find_if(seen, [&](support::Index index) {
      const model::Type& other = cache_.types[index].type;
      return other.name == field.record->name && other.ref() == *field.record && other.ref() != type.ref();
    });
    if (inner != seen.end()) depth = std::max(depth, padding_depth(file, cache_.types[*inner].type));
  }
  return depth + (type.padding ? 1 : 0);
}

/// Compiles each padded type again without its padding. A padded type inside it keeps its own, which rightly
/// moves the fields after it, so types of one depth are done together.
void CertifiedTypes::find_moved_fields() {
  std::map<std::pair<SourceFile*, int>, std::vector<model::Type*>> batches;
  for (std::size_t i = 0; i < first_seen_.size(); ++i) {
    model::Type& type = types_.all()[i].type;
    if (type.padding) batches[{first_seen_[i], padding_depth(*first_seen_[i], type)}].push_back(&type);
  }
  std::vector<ProbeJob> jobs;
  for (const auto& [batch, types] : batches) {
    Words& keys = jobs.emplace_back(batch.first, Words{}).second;
    for (const model::Type* type : types) keys.push_back(type->padding->key);
  }
  build_.probe(jobs);

  auto job = jobs.begin();
  for (const auto& [batch, types] : batches) {
    const auto& [file, keys] = *job++;
    if (file->failure) continue;
    for (const support::Index index : file->unit->probes.at(keys).types) {
      const model::Type& plain = cache_.types[index].type;
      for (model::Type* type : types) {
        if (type->name != plain.name || type->file != plain.file || type->line != plain.line) continue;
        for (const model::Field& field : type->fields) {
          const auto before = std::ranges::find(plain.fields, field.name, &model::Field::name);
          if (field.flexible || before == plain.fields.end() || before->offset_bits == field.offset_bits)
            continue;
          type->padding->moved.push_back({field.name, before->offset_bits});
        }
      }
    }
  }
}

const model::Type* CertifiedTypes::find(const SourceFile& file, const code::TypeSize& seen) const {
  const SourceFile& witness = *witnesses_.of(file, seen.fingerprint);
  const auto [entry, added] = by_name_.try_emplace(&witness);
  for (const support::Index index : added ? layouts_of(witness).types : std::vector<support::Index>()) {
    const model::Type& type = types_.all()[merged_[index]].type;
    entry->second.emplace(is_unnamed(type) ? "" : simple_name(type.name), &type);
  }
  const model::Type* found = nullptr;
  std::tuple<bool, bool, std::ptrdiff_t, long> best{};
  for (auto [candidate, end] = entry->second.equal_range(simple_name(seen.type.name)); candidate != end;
       ++candidate) {
    const model::Type& type = *candidate->second;
    // A #line directive can make the two disagree on the file.
    const bool same_file = type.file == seen.type.file;
    const bool same_size = !file.compilation->cxx || type.size == seen.type.size;
    const std::ptrdiff_t distance =
        seen.type.name.empty() || !file.compilation->cxx ? 0 : distance_between(type.name, seen.type.name);
    const bool is_other_instance =
        distance > 0 && !same_size && seen.type.name.find('<') != std::string::npos;
    if (is_other_instance || (seen.type.name.empty() && !same_file)) continue;
    const std::tuple rank{same_file, same_size || distance == 0, -distance,
                          -std::abs(type.line - static_cast<long>(seen.line))};
    if (found == nullptr || rank > best) {
      found = &type;
      best = rank;
    }
  }
  return found;
}

support::Digest CertifiedTypes::digest() const {
  support::Hasher hasher;
  for (const SourceFile* file : witnesses_.all()) {
    hasher.add(file->key);
    for (const support::Index type : layouts_of(*file).types) hasher.add(cache_.type_digest(type));
  }
  return hasher.digest();
}

void CertifiedTypes::name_objects(const VariantsByType& taking_size) {
  if (std::ranges::all_of(build_.files,
                          [](const SourceFile& file) { return file.compilation->variants.empty(); }))
    return;
  const auto declaration = [](const model::Type& type) {
    return std::tuple(type.name, type.file, type.function);
  };
  std::map<std::tuple<std::string, std::string, std::string>, int> layouts;
  for (const DebugType& each : types_.all()) ++layouts[declaration(each.type)];
  for (std::size_t i = 0; i < first_seen_.size(); ++i) {
    model::Type& type = types_.all()[i].type;
    if (layouts[declaration(type)] == 1) continue;
    type.objects = first_seen_[i]->compilation->variants;
    if (const auto found = taking_size.find(type.ref()); found != taking_size.end())
      type.objects.insert(type.objects.end(), found->second.begin(), found->second.end());
    support::sort_distinct(type.objects);
  }
}

void CertifiedTypes::report_abi(model::Snapshot& snapshot) const {
  for (const SourceFile* file : witnesses_.all()) {
    const model::Abi& abi = layouts_of(*file).abi;
    if (file == witnesses_.all().front()) snapshot.abi = abi;
    if (abi == snapshot.abi) continue;
    snapshot.problems.push_back(
        {file->name, 0,
         fmt::format("it is compiled for {} with {}-byte pointers, but {} for {} with {}-byte "
                     "pointers; `exclude` the files that are not firmware",
                     abi.architecture, abi.pointer_size, witnesses_.all().front()->name,
                     snapshot.abi.architecture, snapshot.abi.pointer_size)});
    return;
  }
}

}  // namespace memcontract::extract
