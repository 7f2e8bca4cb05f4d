#include "checker/model/code_file.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "checker/model/snapshot_json.hpp"
#include "checker/support/error.hpp"
#include "checker/support/gzip.hpp"

namespace memcontract::model {
namespace {

constexpr protozero::pbf_tag_type program_field = 1;
constexpr protozero::pbf_tag_type footprints_field = 2;
constexpr std::size_t most_code_mebibytes = 256;

[[noreturn]] void refuse_code(const std::string& name, std::string_view cause) {
  throw InputError(fmt::format("{}: the release's code {}; restore it from version control", name, cause));
}

std::string unpack_field(const std::string& packed, protozero::pbf_tag_type field, const std::string& name) {
  const auto bytes = support::gunzipped(packed, most_code_mebibytes << 20);
  if (!bytes) refuse_code(name, fmt::format("is damaged, or larger than {} MiB", most_code_mebibytes));
  try {
    protozero::pbf_reader reader(*bytes);
    if (reader.next(field, protozero::pbf_wire_type::length_delimited)) return reader.get_bytes();
  } catch (const protozero::exception&) {
    refuse_code(name, "is damaged");
  }
  refuse_code(name, "is damaged");
}

}  // namespace

std::filesystem::path code_file_of(const std::filesystem::path& baseline_file) {
  return std::filesystem::path(baseline_file).replace_extension(".code.gz");
}

std::string pack_code(const Snapshot& snapshot) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  writer.add_bytes(program_field, snapshot.code->program());
  writer.add_bytes(
      footprints_field,
      footprints_to_json(snapshot.footprints).dump(-1, ' ', false, Json::error_handler_t::replace));
  return support::gzipped(bytes);
}

void attach_code(Snapshot& snapshot, support::Digest digest, std::string packed, const std::string& name) {
  if (!packed.starts_with("\x1f\x8b")) refuse_code(name, "is no gzip file");
  const auto bytes = std::make_shared<const std::string>(std::move(packed));
  const auto program = [=] {
    std::string encoded = unpack_field(*bytes, program_field, name);
    if (support::digest_of(encoded) != digest)
      refuse_code(name, "is not the one that its baseline was frozen with");
    return encoded;
  };
  const auto footprints = [=, apis = snapshot.apis] {
    return footprints_from_json(parse_json(unpack_field(*bytes, footprints_field, name), name), apis, name);
  };
  snapshot.code = {.digest = digest, .origin = name, .program = program, .footprints = footprints};
}

}  // namespace memcontract::model
