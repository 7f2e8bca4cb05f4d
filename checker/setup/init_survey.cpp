#include "checker/setup/init_survey.hpp"

#include <algorithm>

#include "checker/code/analysis.hpp"
#include "checker/code/encoding.hpp"
#include "checker/extract/dwarf/symbols.hpp"
#include "contract/names.hpp"
#include "contract/platform.hpp"

namespace memcontract::setup {
namespace {

using contract::Allocator;
using contract::HeapModel;
using contract::Platform;

/// The platform that every build has, and so none lists.
constexpr std::string_view c_library = "libc";

/// By name, each with the source file that defines it, if there is one.
using SymbolFiles = std::map<std::string, std::string>;

SymbolFiles symbols_of(const code::Program& program, const NamedBuild& build) {
  SymbolFiles symbols;
  for (const std::string& file : build.elf) {
    for (const std::string& name : extract::symbol_names(file)) symbols[name];
  }
  for (const code::Symbol& symbol : program.symbols) symbols[symbol.name] = symbol.file;
  return symbols;
}

std::set<std::string> files_of(const Platform& platform, const SymbolFiles& symbols) {
  std::vector<std::string> names = platform.recognise.all;
  names.insert(names.end(), platform.recognise.any.begin(), platform.recognise.any.end());
  std::set<std::string> files;
  for (const std::string& name : names) {
    const auto found = symbols.find(name);
    if (found != symbols.end() && !found->second.empty()) files.insert(found->second);
  }
  return files;
}

bool is_c_library(const Platform& platform) {
  const auto takes_from_libc = [](const Allocator& allocator) { return allocator.from == c_library; };
  return !platform.allocators.empty() && std::ranges::all_of(platform.allocators, takes_from_libc);
}

/// The model of the heap that an allocator takes from; exact bytes unless just one platform knows it.
HeapModel model_of(const Allocator& allocator, const std::vector<Platform>& platforms,
                   const contract::HasSymbol& has) {
  std::vector<HeapModel> models;
  for (const Platform& platform : platforms) {
    const bool provides_it = std::ranges::any_of(platform.allocators, [&](const Allocator& own) {
      return own.name == allocator.name && own.from == allocator.from;
    });
    const bool is_its_heap = provides_it || (allocator.from == c_library && is_c_library(platform));
    if (const auto model = is_its_heap ? platform.heap_model(has) : std::nullopt) models.push_back(*model);
  }
  return models.size() == 1 ? models.front() : HeapModel();
}

void choose_heaps(const code::Sites& sites, const contract::HasSymbol& has, BuildSurvey& survey) {
  struct Use {
    const Allocator* allocator = nullptr;
    std::size_t sites = 0;
    HeapModel model;
  };
  std::map<std::string, Use> uses;
  for (const code::Site& site : sites.all) {
    if (site.listed.empty()) continue;
    Use& use = uses[site.root->name];
    if (use.allocator == nullptr || use.allocator->alignment != 0) use.allocator = site.root;
    use.sites += site.listed.size();
  }
  for (auto& [name, use] : uses) use.model = model_of(*use.allocator, survey.platforms, has);
  const auto sites_of = [&](const HeapModel& model) {
    std::size_t count = 0;
    for (const auto& [name, use] : uses) count += use.model == model ? use.sites : 0;
    return count;
  };
  for (const auto& [name, use] : uses) {
    if (sites_of(use.model) > sites_of(survey.heap)) survey.heap = use.model;
  }
  for (const auto& [name, use] : uses) {
    if (use.model == survey.heap) continue;
    const auto own = std::ranges::find(survey.own_allocators, name,
                                       [](const code::OwnAllocator& each) { return each.allocator.name; });
    Allocator& listed = own != survey.own_allocators.end()
                            ? own->allocator
                            : survey.other_heaps.emplace_back(Allocator{.name = name,
                                                                        .size = use.allocator->size,
                                                                        .count = use.allocator->count,
                                                                        .string = use.allocator->string});
    listed.heap = use.model;
  }
}

}  // namespace

std::vector<Platform> read_own_platforms(const std::vector<std::string>& files, const fs::path& root) {
  std::vector<Platform> platforms;
  for (const std::string& name : files) {
    const fs::path file = fs::absolute(name);
    Platform& platform = platforms.emplace_back(contract::parse_platform(
        {name, support::read_file(file, 1)}, file.parent_path(), contract::open_on_disk));
    platform.key = fs::path(".") / fs::proximate(file, root);
  }
  return platforms;
}

BuildSurvey survey_build(const model::Snapshot& snapshot, const NamedBuild& build,
                         std::vector<Platform> own_platforms, const std::optional<HeapModel>& chosen_heap) {
  const code::Program program = snapshot.code ? snapshot.code->program() : code::Program();
  const SymbolFiles symbols = symbols_of(program, build);
  const contract::HasSymbol has = [&](const std::string& pattern) {
    const std::string start = pattern.substr(0, pattern.find('*'));
    for (auto at = symbols.lower_bound(start); at != symbols.end() && at->first.starts_with(start); ++at) {
      if (contract::name_matches(pattern, at->first)) return true;
    }
    return false;
  };
  BuildSurvey survey{.heap = chosen_heap.value_or(HeapModel())};
  for (const Platform& platform : contract::shipped_platforms()) {
    if (platform.name != c_library && platform.recognise.holds(has)) survey.platforms.push_back(platform);
  }
  std::ranges::move(own_platforms, std::back_inserter(survey.platforms));
  for (const Platform& platform : survey.platforms)
    survey.platform_files[platform.name] = files_of(platform, symbols);
  if (!snapshot.code) return survey;

  const code::Program library = code::decode(snapshot.code->library);
  std::vector<Allocator> allocators = contract::known_allocators({.platforms = survey.platforms});
  const std::size_t known = allocators.size();
  auto analysis =
      std::make_unique<code::Analysis>(program, library, allocators, std::vector<contract::CallTargets>());
  survey.own_allocators = code::find_own_allocators(analysis->evaluator, analysis->sites);
  // The models' figures are for 32 bits. Wider pointers only round more coarsely, and narrower ones less.
  constexpr int narrowest_pointer = 4;
  if (chosen_heap || snapshot.abi.pointer_size < narrowest_pointer) return survey;
  for (const code::OwnAllocator& own : survey.own_allocators) {
    if (own.evidence == code::OwnAllocator::Evidence::name_or_code) allocators.push_back(own.allocator);
  }
  if (allocators.size() > known)
    analysis =
        std::make_unique<code::Analysis>(program, library, allocators, std::vector<contract::CallTargets>());
  choose_heaps(analysis->sites, has, survey);
  return survey;
}

}  // namespace memcontract::setup
