#include "checker/formats/snapshot_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "checker/formats/json_writer.hpp"
#include "checker/model/members.hpp"
#include "checker/support/error.hpp"

namespace memcontract::formats {
namespace {

constexpr std::string_view snapshot_format = "memcontract-snapshot";
constexpr int snapshot_version = 1;

/// A wrong value, with the keys and indexes that lead to it.
struct BadValue {
  std::string path;
  std::string cause;
};

template <class Kind>
Kind read_kind(const Json& json, std::initializer_list<Kind> kinds) {
  std::vector<std::string_view> names;
  for (const Kind kind : kinds) {
    if (json == kind_name(kind)) return kind;
    names.push_back(kind_name(kind));
  }
  throw BadValue{"", fmt::format("must be one of: {}", fmt::join(names, ", "))};
}

class JsonReader {
 public:
  explicit JsonReader(const Json& object) : object_(object) {}

  static void value(const Json& json, std::string& x) {
    if (!json.is_string()) throw BadValue{"", "must be text"};
    x = json.get_ref<const std::string&>();
  }
  static void value(const Json& json, bool& x) {
    if (!json.is_boolean()) throw BadValue{"", "must be true or false"};
    x = json.get<bool>();
  }
  static void value(const Json& json, model::TypeKind& x) {
    x = read_kind(json,
                  {model::TypeKind::struct_type, model::TypeKind::union_type, model::TypeKind::class_type});
  }
  static void value(const Json& json, model::RamKind& x) {
    x = read_kind(json, {model::RamKind::data, model::RamKind::bss, model::RamKind::code});
  }
  template <std::signed_integral T>
  static void value(const Json& json, T& x) {
    // Far enough from the type's limit that sums of sizes cannot overflow.
    constexpr std::int64_t most = std::numeric_limits<T>::max() >> 7;
    const auto number = whole_number(json, most);
    if (!number) throw BadValue{"", fmt::format("must be a whole number up to {}", most)};
    x = static_cast<T>(*number);
  }
  template <class T>
  static void value(const Json& json, std::vector<T>& list) {
    if (!json.is_array()) throw BadValue{"", "must be a list"};
    list.resize(json.size());
    for (std::size_t i = 0; i < list.size(); ++i) {
      try {
        value(json[i], list[i]);
      } catch (const BadValue& bad) {
        throw BadValue{fmt::format("[{}]{}", i, bad.path), bad.cause};
      }
    }
  }
  template <class T>
  static void value(const Json& json, std::optional<T>& x) {
    value(json, x.emplace());
  }
  template <class T>
    requires requires(JsonReader& v, T& x) { members(v, x); }
  static void value(const Json& json, T& x) {
    if (!json.is_object()) throw BadValue{"", "must be an object"};
    JsonReader reader(json);
    members(reader, x);
  }

  template <class T>
  void always(const char* key, T& x) {
    if (!member(key, x)) throw BadValue{fmt::format(".{}", key), "is missing"};
  }
  template <class T>
  void sparse(const char* key, T& x, const T& usual = {}) {
    if (!member(key, x)) x = usual;
  }

 private:
  template <class T>
  bool member(std::string_view key, T& x) {
    const auto found = object_.find(key);
    if (found == object_.end()) return false;
    try {
      value(*found, x);
    } catch (const BadValue& bad) {
      throw BadValue{fmt::format(".{}{}", key, bad.path), bad.cause};
    }
    return true;
  }

  const Json& object_;
};

bool is_impossible(const model::Allocation& site) {
  return site.round_to < 1 || site.per_item < 0;
}

/// Refuses numbers that no reader writes and that later arithmetic cannot take.
void require_sane(const model::Snapshot& snapshot) {
  for (const model::Type& type : snapshot.types) {
    const bool bad_field = std::ranges::any_of(type.fields, [](const model::Field& f) {
      return f.offset_bits < 0 || f.size_bits < 0 || f.element_size < 0 || f.align < 1;
    });
    if (type.size < 0 || type.align < 1 || bad_field) {
      throw BadValue{".types", fmt::format("has an impossible size, offset or alignment in '{}'", type.name)};
    }
  }
  for (const model::Fit& fit : snapshot.fits) {
    if (fit.safe_heap < 1) throw BadValue{".fits", fmt::format("has an impossible size in '{}'", fit.name)};
  }
  for (const model::Heap& heap : snapshot.heaps) {
    if (heap.bytes < 0 || heap.item_size < 0)
      throw BadValue{".heaps", fmt::format("has an impossible size in '{}'", heap.name)};
  }
  if (const auto site = std::ranges::find_if(snapshot.allocations, is_impossible);
      site != snapshot.allocations.end()) {
    throw BadValue{".allocations", fmt::format("has an impossible size in '{}'", site->function)};
  }
}

void require_sane(const std::vector<model::Footprint>& footprints, const std::vector<model::Api>& apis) {
  const auto count = std::ssize(footprints);
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    for (const model::FootprintPart& part : footprints[i].parts) {
      if (part.callee >= i || part.times < 0 || (part.request && is_impossible(*part.request))) {
        throw BadValue{fmt::format(".footprints[{}]", i), "has an impossible part"};
      }
    }
  }
  if (std::ranges::any_of(apis, [&](const model::Api& api) { return api.footprint >= count; })) {
    throw BadValue{".apis", "names a footprint that is not there"};
  }
}

}  // namespace

Json snapshot_to_json(const model::Snapshot& snapshot) {
  Json json = {{"format", snapshot_format}, {"version", snapshot_version}};
  // members() serves reading too, so it takes a mutable model; the writer changes nothing.
  Json body = JsonWriter::value(const_cast<model::Snapshot&>(snapshot));
  for (auto member = body.begin(); member != body.end(); ++member) json[member.key()] = std::move(*member);
  return json;
}

model::Snapshot snapshot_from_json(const Json& json, const std::string& origin) {
  if (!json.is_object() || !json.contains("format") || json["format"] != snapshot_format) {
    throw InputError(
        fmt::format("{}: not a memcontract snapshot; make one with `memcontract snapshot`", origin));
  }
  model::Snapshot snapshot;
  try {
    int version = 0;
    JsonReader(json).always("version", version);
    if (version != snapshot_version) {
      throw InputError(fmt::format("{}: snapshot format version {}, but this memcontract reads version {}",
                                   origin, version, snapshot_version));
    }
    JsonReader::value(json, snapshot);
    require_sane(snapshot);
    require_sane(snapshot.footprints, snapshot.apis);
  } catch (const BadValue& bad) {
    throw InputError(fmt::format("{}: damaged snapshot: {} {}", origin, bad.path, bad.cause));
  }
  if (!std::ranges::is_sorted(snapshot.types, {}, &model::Type::name)) std::ranges::sort(snapshot.types);
  return snapshot;
}

}  // namespace memcontract::formats
