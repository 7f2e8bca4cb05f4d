// Writes the model as JSON from the listings in members.hpp, which the reader uses too, so that the two agree
// on every key.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <type_traits>
#include <vector>

#include "checker/formats/json_file.hpp"
#include "checker/model/snapshot.hpp"

namespace memcontract::formats {

/// Makes JSON of anything that has a members() listing.
class JsonWriter {
 public:
  template <class T>
  static Json value(T& x) {
    if constexpr (requires(JsonWriter& v) { members(v, x); }) {
      JsonWriter writer;
      members(writer, x);
      return std::move(writer.object_);
    } else if constexpr (std::is_enum_v<T>) {
      return kind_name(x);
    } else {
      return x;
    }
  }
  template <class T>
  static Json value(std::vector<T>& list) {
    Json array = Json::array();
    for (T& x : list) array.push_back(value(x));
    return array;
  }
  template <class T>
  static Json value(std::optional<T>& x) {
    return value(*x);
  }

  template <class T>
  void always(const char* key, T& x) {
    object_[key] = value(x);
  }
  template <class T>
  void sparse(const char* key, T& x, const T& usual = {}) {
    if (x != usual) always(key, x);
  }

 private:
  Json object_ = Json::object();
};

}  // namespace memcontract::formats
