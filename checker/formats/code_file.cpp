#include "checker/formats/code_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/zstd.hpp"

namespace memcontract::formats {
namespace {

constexpr std::string_view signature{"memcontract code\0", 17};
enum Field : protozero::pbf_tag_type { measurements_layer = 1, program_layer, private_data, padding };

constexpr std::size_t most_layers = 32;
/// A section unpacks to at most a mebibyte and this many times the file's size, so a small file is cheap to
/// read whatever it holds.
constexpr std::size_t most_growth_in_unpacking = 100;
constexpr std::size_t mebibyte = 1 << 20;

std::string checksum_of(std::string_view bytes) {
  std::string checksum;
  for (support::Digest rest = support::digest_of(bytes); checksum.size() < sizeof rest; rest >>= 8)
    checksum += static_cast<char>(rest);
  return checksum;
}

}  // namespace

void refuse_code(const std::string& name, std::string_view cause) {
  throw InputError(fmt::format("{}: the release's code {}; restore it from version control", name, cause));
}

CodeFile::CodeFile(std::string bytes, std::string name)
    : name_(std::move(name)),
      digest_(support::digest_of(bytes)),
      most_unpacked_(
          std::min(most_code_mebibytes * mebibyte, mebibyte + most_growth_in_unpacking * bytes.size())) {
  const std::size_t end = bytes.size() - std::min(bytes.size(), sizeof(support::Digest));
  const std::string_view body = std::string_view(bytes).substr(0, end);
  if (!body.starts_with(signature) || checksum_of(body) != bytes.substr(end))
    refuse_code(name_, "is damaged");
  try {
    protozero::pbf_reader reader(body.data() + signature.size(), body.size() - signature.size());
    while (reader.next()) {
      if (reader.wire_type() != protozero::pbf_wire_type::length_delimited) refuse_code(name_, "is damaged");
      const protozero::pbf_tag_type tag = reader.tag();
      std::string field = reader.get_bytes();
      if (tag == private_data) {
        engine_data_ = std::move(field);
      } else if (tag < private_data) {
        Layers& layers = tag == measurements_layer ? measurements_ : program_;
        if (layers.size() == most_layers) refuse_code(name_, "is damaged: it has too many layers");
        layers.push_back(std::move(field));
      }
    }
  } catch (const protozero::exception&) {
    refuse_code(name_, "is damaged");
  }
}

std::string CodeFile::unpack(const Layers& layers) const {
  std::string section;
  for (const std::string& layer : layers) {
    std::optional<std::string> next = support::zstd_unpacked(layer, section, most_unpacked_);
    if (!next) refuse_code(name_, "is damaged, or unpacks to more than a file of its size may");
    section = std::move(*next);
  }
  return section;
}

/// A stack starts anew before it is twice as large as its first layer.
CodeFile::Layers CodeFile::stacked(const std::string& section, const CodeFile* base, Layers CodeFile::* own) {
  if (section.empty()) return {};
  if (base != nullptr && !(base->*own).empty()) {
    Layers layers = base->*own;
    const std::string below = base->unpack(layers);
    if (below != section) layers.push_back(support::zstd_packed(section, below));
    std::size_t bytes = 0;
    for (const std::string& layer : layers) bytes += layer.size();
    if (layers.size() <= most_layers && bytes < 2 * layers.front().size()) return layers;
  }
  return {support::zstd_packed(section, {})};
}

std::string CodeFile::pack(const CodeSections& sections, const CodeFile* base) {
  std::size_t largest = 0;
  auto measurements = std::async(
      std::launch::async, [&] { return stacked(sections.measurements, base, &CodeFile::measurements_); });
  const Layers program = stacked(sections.program, base, &CodeFile::program_);
  std::string bytes(signature);
  {
    protozero::pbf_writer writer(bytes);
    const auto add = [&](Field field, const Layers& layers) {
      for (const std::string& layer : layers) {
        writer.add_bytes(field, layer);
        largest = std::max(largest, support::zstd_unpacked_size(layer));
      }
    };
    add(measurements_layer, measurements.get());
    add(program_layer, program);
    support::require_size("the firmware's code", largest, most_code_mebibytes);
    writer.add_bytes(private_data, sections.engine_data);
    const std::size_t least_size = (largest - std::min(largest, mebibyte)) / most_growth_in_unpacking;
    if (bytes.size() < least_size) writer.add_bytes(padding, std::string(least_size - bytes.size(), '\0'));
  }
  return bytes + checksum_of(bytes);
}

}  // namespace memcontract::formats
