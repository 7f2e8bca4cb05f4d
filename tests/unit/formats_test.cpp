// What is stored comes back whole, and what is damaged is refused.
#include <doctest/doctest.h>

#include "checker/code/encoding.hpp"
#include "checker/formats/portable_names.hpp"
#include "checker/formats/stored_program.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "tests/unit/made_up.hpp"

namespace memcontract::made_up {
namespace {

using formats::CodeFile;
using formats::CodeSections;

code::Program program_from_clang(const std::string& name) {
  return code::decode(support::read_file(fs::path(MEMCONTRACT_GOLDEN) / "../fuzz/inputs" / name));
}

/// Lines of numbers that hardly compress, one of which depends on the release.
std::string section_of(int release) {
  std::string text;
  for (int line = 0; line < 2000; ++line)
    text += std::to_string(support::Hasher().add(line).add(line == release).digest()) + '\n';
  return text;
}

TEST_CASE("a stored program comes back with every field") {
  for (const char* name : {"code/program", "machine/language", "machine/exceptions"}) {
    const code::Program program = program_from_clang(name);
    CodeSections sections;
    formats::store_program(program, sections);
    CHECK((code::encode(formats::restore_program(sections.program, "")) == code::encode(program)));
  }
}

TEST_CASE("every release of a long line unpacks by itself, and no file grows to twice the first") {
  const std::string first = CodeFile::pack({.program = section_of(0)}, nullptr);
  std::string bytes = first;
  for (int release = 1; release < 70; ++release) {
    const CodeFile base(bytes, "base");
    bytes = CodeFile::pack({.program = section_of(release)}, &base);
    CHECK((CodeFile(bytes, "file").program() == section_of(release)));
    CHECK(bytes.size() < 2 * first.size());
  }
}

TEST_CASE("a section that packs to almost nothing can still be read") {
  const std::string section(std::size_t{3} << 20, 'x');
  CHECK((CodeFile(CodeFile::pack({.program = section}, nullptr), "file").program() == section));
}

TEST_CASE("a code file that is cut short anywhere, or has any bit flipped, is refused") {
  const std::string whole = CodeFile::pack({"measurements", "program", "data"}, nullptr);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    CHECK_THROWS_AS(CodeFile(whole.substr(0, at), "file"), InputError);
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = whole;
      flipped[at] = static_cast<char>(flipped[at] ^ 1 << bit);
      CHECK_THROWS_AS(CodeFile(flipped, "file"), InputError);
    }
  }
}

TEST_CASE(
    "files outside the repository are told apart by their endings, and found again on another machine") {
  const auto build = [](const std::string& sdk) {
    model::Snapshot snapshot =
        snapshot_of({words("a", "x", sdk + "/net/types.h"), words("b", "x", sdk + "/usb/types.h"),
                     words("c", "x", sdk + "/os.h"), words("d", "x", "../shared/list.h")});
    snapshot.provenance.depth_in_repository = 1;
    return snapshot;
  };
  model::Snapshot stored = formats::with_portable_names(build("/home/ci/sdk"));
  std::vector<std::string> files;
  files.reserve(stored.types.size());
  for (const model::Type& type : stored.types) files.push_back(type.file);
  CHECK(files ==
        std::vector<std::string>{".../net/types.h", ".../usb/types.h", ".../os.h", "../shared/list.h"});
  CHECK(stored.types == formats::with_portable_names(build("../../tools/sdk-5")).types);
  formats::adopt_local_names(stored, build("/opt/sdk"));
  CHECK(stored.types == build("/opt/sdk").types);
}

}  // namespace
}  // namespace memcontract::made_up
