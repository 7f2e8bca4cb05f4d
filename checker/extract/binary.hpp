// The bytes that go to the scanner and into the cache. Only the very build that wrote them reads them.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "checker/extract/scan.hpp"
#include "checker/model/members.hpp"

namespace cereal {

template <class Archive>
struct ArchiveMembers {
  Archive& archive;

  template <class T>
  void always(const char* /*key*/, T& x) {
    archive(x);
  }
  template <class T>
  void sparse(const char* /*key*/, T& x, const T& /*usual*/ = {}) {
    archive(x);
  }
};

/// Anything that has a members() listing. Lookup by argument finds it here, through the archive.
template <class Archive, class T>
  requires requires(ArchiveMembers<Archive>& v, T& x) { members(v, x); }
void serialize(Archive& archive, T& x) {
  ArchiveMembers<Archive> visitor{archive};
  members(visitor, x);
}

}  // namespace cereal

namespace memcontract::extract {

/// Lists of plain structs, each as one block.
template <class Archive, class... T>
void archive_blocks(Archive& archive, std::vector<T>&... lists) {
  const auto block = [&](auto& list) {
    static_assert(std::is_trivially_copyable_v<typename std::decay_t<decltype(list)>::value_type>);
    std::size_t size = list.size();
    archive(size);
    list.resize(size);
    archive(cereal::binary_data(list.data(), size * sizeof(list[0])));
  };
  (block(lists), ...);
}

template <class Archive>
void serialize(Archive& archive, Frames& x) {
  archive(x.names);
  archive_blocks(archive, x.frames, x.calls);
}

template <class Archive>
void serialize(Archive& archive, ScanRequest& x) {
  archive(x.folder, x.file, x.flags, x.root, x.system_folders, x.cxx, x.reads_code, x.headers_read_elsewhere,
          x.finds_declarations);
}

template <class Archive>
void serialize(Archive& archive, Scan& x) {
  archive(x.fingerprints, x.type_spellings, x.quoted_files, x.numbered_files, x.digested_lines);
  archive(x.frames, x.asserted, x.data_files, x.embedded, x.withheld, x.inline_functions, x.inline_headers,
          x.headers_read, x.doubtful, x.unread, x.unread_uses);
}

template <class Archive>
void serialize(Archive& archive, Declaration& x) {
  archive(x.name, x.file, x.spelling, x.key, x.obstacle, x.is_packed);
  archive(x.places.include, x.places.declaration, x.places.before_fields, x.places.after_fields,
          x.places.end);
}

template <class Archive>
void serialize(Archive& archive, RecordUse& x) {
  archive(x.record, x.kind, x.subject, x.file, x.line);
}

template <class Archive>
void serialize(Archive& archive, ScanReply& x) {
  archive(x.scan, x.code, x.inputs, x.questions, x.failure, x.declarations.records, x.declarations.uses);
}

template <class T>
std::string to_binary(const T& value) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(value);
  return std::move(stream).str();
}

template <class T>
T from_binary(std::string bytes) {
  std::istringstream stream(std::move(bytes));
  T value;
  cereal::BinaryInputArchive{stream}(value);
  return value;
}

}  // namespace memcontract::extract
