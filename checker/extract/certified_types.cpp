#include "checker/extract/certified_types.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace memcontract {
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

/// How much of two spellings agrees: GCC writes `short int` where clang writes `short`.
std::ptrdiff_t common_start(std::string_view a, std::string_view b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

}  // namespace

CertifiedTypes::CertifiedTypes(SourceBuild& build, const Cache& cache) : build_(build), cache_(cache) {
  // A witness that fails passes its types on to the next file that sees them.
  do {
    choose_witnesses();
    std::vector<ProbeJob> jobs;
    jobs.reserve(witnesses_.size());
    for (SourceFile* file : witnesses_) jobs.emplace_back(file, Words{});
    build.probe(jobs);
  } while (std::ranges::any_of(witnesses_, [](const SourceFile* file) { return file->failure.has_value(); }));
  merge_probes();
  find_moved_fields();
}

void CertifiedTypes::choose_witnesses() {
  witnesses_.clear();
  witness_of_.clear();
  for (SourceFile& file : build_.files) {
    if (file.failure) continue;
    const Digest toolchain = file.toolchain->identity;
    // libclang does not list the instances of templates, so every C++ file is compiled.
    bool needed =
        witness_of_.try_emplace(toolchain, &file).second || file.compilation->cxx || file.unit->scan.doubtful;
    for (const Digest type : file.unit->scan.fingerprints)
      needed = witness_of_.try_emplace(type ^ toolchain, &file).second || needed;
    if (needed) witnesses_.push_back(&file);
  }
}

void CertifiedTypes::merge_probes() {
  merged_.assign(cache_.types.size(), not_merged);
  OpaqueAliases aliases;
  for (SourceFile* file : witnesses_) {
    const CachedProbe& probe = layouts_of(*file);
    aliases.insert(probe.opaque_aliases.begin(), probe.opaque_aliases.end());
    for (const Index cached : probe.types) {
      if (merged_[cached] == not_merged) merged_[cached] = types_.add(cache_.types[cached]);
      Type& type = types_.all()[merged_[cached]].type;
      if (merged_[cached] == first_seen_.size()) {
        first_seen_.push_back(file);
        if (file->name != type.file) type.seen_in = file->name;
      }
      const auto& unread = file->unit->scan.unread;
      if (unread && type.unread_use.empty())
        type.unread_use = fmt::format("{}:{}", unread->file, unread->line);
    }
  }
  add_opaque_aliases(types_.all(), aliases);
}

/// How many padded types lie one inside the other, from this type down.
int CertifiedTypes::padding_depth(const SourceFile& file, const Type& type) const {
  int depth = 0;
  for (const Field& field : type.fields) {
    if (!field.record) continue;
    const std::vector<Index>& seen = layouts_of(file).types;
    const auto inner = std::ranges::find_if(seen, [&](Index index) {
      const Type& other = cache_.types[index].type;
      return other.name == field.record->name && other.ref() == *field.record && other.ref() != type.ref();
    });
    if (inner != seen.end()) depth = std::max(depth, padding_depth(file, cache_.types[*inner].type));
  }
  return depth + (type.padding ? 1 : 0);
}

/// Compiles each padded type again without its padding. A padded type inside it keeps its own, which rightly
/// moves the fields after it, so types of one depth are done together.
void CertifiedTypes::find_moved_fields() {
  std::map<std::pair<SourceFile*, int>, std::vector<Type*>> batches;
  for (std::size_t i = 0; i < first_seen_.size(); ++i) {
    Type& type = types_.all()[i].type;
    if (type.padding) batches[{first_seen_[i], padding_depth(*first_seen_[i], type)}].push_back(&type);
  }
  std::vector<ProbeJob> jobs;
  for (const auto& [batch, types] : batches) {
    Words& keys = jobs.emplace_back(batch.first, Words{}).second;
    for (const Type* type : types) keys.push_back(type->padding->key);
  }
  build_.probe(jobs);

  auto job = jobs.begin();
  for (const auto& [batch, types] : batches) {
    const auto& [file, keys] = *job++;
    if (file->failure) continue;
    for (const Index index : file->unit->probes.at(keys).types) {
      const Type& plain = cache_.types[index].type;
      for (Type* type : types) {
        if (type->name != plain.name || type->file != plain.file || type->line != plain.line) continue;
        for (const Field& field : type->fields) {
          const auto before = std::ranges::find(plain.fields, field.name, &Field::name);
          if (field.flexible || before == plain.fields.end() || before->offset_bits == field.offset_bits)
            continue;
          type->padding->moved.push_back({field.name, before->offset_bits});
        }
      }
    }
  }
}

const Type* CertifiedTypes::find(const SourceFile& file, const SeenType& seen) const {
  const UnitCode& code = file.unit->scan.code;
  const bool own = file.compilation->cxx || file.unit->scan.doubtful;
  const Digest fingerprint = seen.fingerprint ^ file.toolchain->identity;
  const SourceFile& witness = own ? file : *witness_of_.at(fingerprint);
  const std::string_view name = code.name(seen.name);
  const auto [entry, added] =
      found_.try_emplace(Hasher().add(witness.key).add(fingerprint).add(name).add(seen.size).digest());
  if (!added) return entry->second;

  const std::string_view simple = simple_name(name);
  std::tuple<bool, bool, long, std::ptrdiff_t> best{};
  for (const Index index : layouts_of(witness).types) {
    const Type& type = types_.all()[merged_[index]].type;
    const bool same_file = type.file == code.name(seen.file);
    const bool unnamed = type.name.find_first_of(".*(") != std::string::npos && !type.name.ends_with('>');
    // A #line directive can make the two disagree on the file.
    if (name.empty() ? !unnamed || !same_file : simple_name(type.name) != simple) continue;
    const std::tuple rank{same_file, !file.compilation->cxx || type.size == seen.size,
                          -std::abs(type.line - static_cast<long>(seen.line)), common_start(type.name, name)};
    if (entry->second == nullptr || rank > best) {
      entry->second = &type;
      best = rank;
    }
  }
  return entry->second;
}

void CertifiedTypes::report_abi(Snapshot& snapshot) const {
  for (const SourceFile* file : witnesses_) {
    const Abi& abi = layouts_of(*file).abi;
    if (file == witnesses_.front()) snapshot.abi = abi;
    if (abi == snapshot.abi) continue;
    snapshot.problems.push_back(
        {file->name, 0,
         fmt::format("it is compiled for {} with {}-byte pointers, but {} for {} with {}-byte "
                     "pointers; `exclude` the files that are not firmware",
                     abi.architecture, abi.pointer_size, witnesses_.front()->name, snapshot.abi.architecture,
                     snapshot.abi.pointer_size)});
    return;
  }
}

}  // namespace memcontract
