// A heap report as a pprof profile, with the field numbers of its profile.proto. A sample's stack is its
// type, called from its site.

#include <array>
#include <map>
#include <new>
#include <protozero/pbf_writer.hpp>
#include <tuple>

#include "checker/report/heap.hpp"
#include "checker/support/gzip.hpp"

namespace memcontract::report {
namespace {

class PprofProfile {
 public:
  PprofProfile() { text(""); }

  void add_sample_type(const std::string& name, const std::string& unit) {
    const std::array<std::int64_t, 2> texts = {text(name), text(unit)};
    add_numbers(sample_type, {texts[0], texts[1]});
  }

  void add_comment(const std::string& words) { profile_.add_int64(comment, text(words)); }

  void add_sample(const model::BlockGroup& group, const std::array<std::int64_t, 4>& values) {
    constexpr int location_ids = 1, sample_values = 2;
    std::vector<std::int64_t> stack;
    if (!group.type.empty()) stack.push_back(location_of(group.type, "", 0));
    const std::string& site = group.function.empty() ? group.address : group.function;
    if (!site.empty() || stack.empty()) {
      stack.push_back(location_of(site.empty() ? "(unknown)" : site, group.file, group.line));
    }
    protozero::pbf_writer message(profile_, sample);
    message.add_packed_int64(location_ids, stack.begin(), stack.end());
    message.add_packed_int64(sample_values, values.begin(), values.end());
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  enum Field { sample_type = 1, sample = 2, location = 4, function = 5, string_table = 6, comment = 13 };

  std::int64_t text(const std::string& words) {
    const auto [entry, added] = texts_.try_emplace(words, texts_.size());
    if (added) profile_.add_string(string_table, words);
    return entry->second;
  }

  /// A message whose fields are numbered from 1.
  void add_numbers(Field field, std::initializer_list<std::int64_t> numbers) {
    protozero::pbf_writer message(profile_, field);
    protozero::pbf_tag_type tag = 0;
    for (const std::int64_t number : numbers) message.add_int64(++tag, number);
  }

  /// Each location has a function of its own, with the same id.
  std::int64_t location_of(const std::string& name, const std::string& file, int line) {
    const auto [entry, added] = locations_.try_emplace({name, file, line}, locations_.size() + 1);
    const std::int64_t id = entry->second;
    if (!added) return id;
    add_numbers(function, {id, text(name), 0, text(file)});
    constexpr int location_id = 1, lines = 4, function_id = 1, line_number = 2;
    protozero::pbf_writer message(profile_, location);
    message.add_int64(location_id, id);
    protozero::pbf_writer place(message, lines);
    place.add_int64(function_id, id);
    place.add_int64(line_number, line);
    return id;
  }

  std::string bytes_;
  protozero::pbf_writer profile_{bytes_};
  std::map<std::string, std::int64_t> texts_;
  std::map<std::tuple<std::string, std::string, int>, std::int64_t> locations_;
};

}  // namespace

std::string heap_pprof(const heap::HeapReport& report) {
  PprofProfile profile;
  profile.add_sample_type("alloc_objects", "count");
  profile.add_sample_type("alloc_space", "bytes");
  profile.add_sample_type("inuse_objects", "count");
  profile.add_sample_type("inuse_space", "bytes");
  profile.add_comment("In use means live at the peak.");
  for (const std::string& problem : report.summary.problems) profile.add_comment("Not complete: " + problem);
  for (const model::BlockGroup& group : report.allocated)
    profile.add_sample(group, {group.blocks, group.bytes, 0, 0});
  for (const model::BlockGroup& group : report.summary.at_peak)
    profile.add_sample(group, {0, 0, group.blocks, group.bytes});
  return support::gzipped(profile.bytes());
}

}  // namespace memcontract::report
