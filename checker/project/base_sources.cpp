#include "checker/project/base_sources.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>

#include "checker/project/measuring.hpp"
#include "checker/support/error.hpp"
#include "contract/source.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::project {
namespace {

bool has_extension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, contract::lower_case(file.extension().native())) > 0;
}

bool is_c_or_cxx(const fs::path& file) {
  return model::is_source_file(file.native()) || has_extension(file, {".h", ".hh", ".hpp", ".hxx", ".inc"});
}

bool is_of_no_build(const fs::path& file) {
  const std::string name = file.filename();
  return has_extension(file, {".md", ".rst", ".adoc", ".pdf", ".js", ".mjs", ".html"}) ||
         (name.ends_with(".txt") && name != "CMakeLists.txt") || name.starts_with(".git") ||
         name.starts_with("README") || name == "CODEOWNERS" || name == "LICENSE" || name == "ChangeLog";
}

std::multiset<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::optional<std::string> on_disk(const fs::path& file) {
  return fs::is_regular_file(file) ? std::optional(support::read_file(file)) : std::nullopt;
}

}  // namespace

BaseSources::BaseSources(const Commit& commit, const contract::Contract& contract,
                         const model::Snapshot& today)
    : commit_(commit),
      has_database_(!today.provenance.database.empty()),
      mirror_(contract, commit.top(), today) {
  const fs::path contract_file = contract.root / contract.file.filename();
  const std::vector<fs::path> changed = commit.changed_files();
  for (const fs::path& file : changed) {
    const bool is_memcontracts = file == contract_file || file == contract::waivers_file_of(contract_file) ||
                                 is_inside(file, contract.baselines);
    if (!fs::is_directory(file) && (mirror_.is_read(file) || (is_c_or_cxx(file) && !fs::exists(file)))) {
      if (std::optional<std::string> was = commit.read(file); was != on_disk(file))
        changed_.emplace(file, std::move(was));
    } else if (!is_memcontracts && !is_c_or_cxx(file) && !is_of_no_build(file) &&
               changed_build_file_.empty() && !only_lists_other_files(file, changed)) {
      changed_build_file_ = support::project_path(file, commit.top());
    }
  }
}

/// Whether all the words that it gained or lost are the names of files that were added or removed with it.
bool BaseSources::only_lists_other_files(const fs::path& file, const std::vector<fs::path>& changed) const {
  const std::optional<std::string> was = commit_.read(file);
  const std::optional<std::string> now = on_disk(file);
  // A new file has no say until another one names it.
  if (!was || !now) return !was && now;
  std::vector<std::string> words;
  std::ranges::set_symmetric_difference(words_of(*was), words_of(*now), std::back_inserter(words));
  return std::ranges::all_of(words, [&](const std::string& word) {
    return word == "\\" || std::ranges::any_of(changed, [&](const fs::path& other) {
             return is_c_or_cxx(other) && fs::path(word).stem() == other.stem();
           });
  });
}

std::optional<model::Snapshot> BaseSources::measure(const contract::Target& target) try {
  if (!has_database_ || !mirror_.lay_out(changed_)) return std::nullopt;
  model::Snapshot snapshot = measure_with_progress(mirror_.request(target), target.name + " at the ref: ");
  const auto is_todays = [&](const std::string& file) {
    return changed_.contains(fs::weakly_canonical(file));
  };
  if (!snapshot.problems.empty() || std::ranges::any_of(snapshot.provenance.files_read, is_todays))
    return std::nullopt;
  return snapshot;
} catch (const std::exception&) {
  return std::nullopt;  // the check then shows every finding, and says so
}

}  // namespace memcontract::project
