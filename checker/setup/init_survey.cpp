#include "checker/setup/init_survey.hpp"

#include <algorithm>

#include "checker/code/analysis.hpp"
#include "checker/code/encoding.hpp"
#include "checker/code/linked_code.hpp"
#include "checker/extract/allocator_models.hpp"
#include "checker/extract/link.hpp"
#include "checker/extract/linked_program.hpp"
#include "contract/platform.hpp"

namespace memcontract::setup {
namespace {

using contract::Allocator;
using contract::HeapModel;
using contract::Platform;

/// The platform that every build has, and so none lists.
constexpr std::string_view c_library = "libc";

std::set<std::string> files_of(const Platform& platform, const code::Program& program) {
  std::set<std::string> names(platform.recognise.all.begin(), platform.recognise.all.end());
  names.insert(platform.recognise.any.begin(), platform.recognise.any.end());
  std::set<std::string> files;
  for (const code::Symbol& symbol : program.symbols) {
    if (!symbol.file.empty() && names.contains(symbol.name)) files.insert(symbol.file);
  }
  return files;
}

void choose_models(const LinkedCode& code, BuildSurvey& survey) {
  struct Use {
    const Allocator* allocator = nullptr;
    std::size_t sites = 0;
    HeapModel model;
  };
  std::map<std::string, Use> uses;
  for (const code::Site& site : code.analysis.sites.all) {
    if (site.listed.empty() || !code.linked[site.call.symbol]) continue;
    Use& use = uses[site.root->name];
    if (use.allocator == nullptr || use.allocator->alignment != 0) use.allocator = site.root;
    use.sites += site.listed.size();
  }
  for (const model::AllocatorInUse& shown : survey.allocators_in_use) {
    if (const auto use = uses.find(shown.name); use != uses.end()) use->second.model = shown.model;
  }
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

NamedBuild with_its_program(NamedBuild build) {
  if (!build.elf.empty()) return build;
  const extract::FoundPrograms found = extract::programs_of(build.database);
  if (!found.chosen.empty()) build.elf = {fs::proximate(found.chosen)};
  for (const fs::path& other : found.others) build.other_programs.push_back(fs::proximate(other));
  return build;
}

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
  const std::vector<extract::Image> images = extract::read_images({build.elf.begin(), build.elf.end()});
  const model::Link* link = snapshot.code ? snapshot.code->link.get() : nullptr;
  const model::Link symbols = extract::symbols_of(images);
  const contract::HasSymbol has = extract::symbol_test(program, link != nullptr ? link : &symbols);
  BuildSurvey survey{.heap = chosen_heap.value_or(HeapModel())};
  for (const Platform& platform : contract::shipped_platforms()) {
    if (platform.name != c_library && platform.recognise.holds(has)) survey.platforms.push_back(platform);
  }
  std::ranges::move(own_platforms, std::back_inserter(survey.platforms));
  for (const Platform& platform : survey.platforms)
    survey.platform_files[platform.name] = files_of(platform, program);
  if (!snapshot.code) {
    survey.heaps = search_heaps(snapshot, images, survey.platforms, nullptr);
    return survey;
  }

  const code::Program library = code::decode(snapshot.code->library);
  std::vector<Allocator> allocators = contract::known_allocators({.platforms = survey.platforms});
  const std::size_t known = allocators.size();
  auto analysis =
      std::make_unique<code::Analysis>(program, library, allocators, std::vector<contract::CallTargets>());
  survey.own_allocators = code::find_own_allocators(analysis->evaluator, analysis->sites);
  const std::vector<bool> linked = code::linked_symbols(analysis->program, link, {});
  std::erase_if(survey.own_allocators, [&](const code::OwnAllocator& own) {
    const std::vector<support::Index> functions =
        analysis->graph.functions_named(own.allocator.name, code::CallGraph::Scope::all);
    return !functions.empty() &&
           std::ranges::none_of(functions, [&](support::Index function) { return linked[function]; });
  });
  for (const code::OwnAllocator& own : survey.own_allocators) {
    if (own.evidence == code::OwnAllocator::Evidence::name_or_code) allocators.push_back(own.allocator);
  }
  if (allocators.size() > known)
    analysis =
        std::make_unique<code::Analysis>(program, library, allocators, std::vector<contract::CallTargets>());
  const code::AllocatorRoutes routes(*analysis, linked);
  const LinkedCode code = {*analysis, linked, routes, link};
  survey.allocators_in_use = extract::find_allocators_in_use(*analysis, routes, survey.platforms, {}, link);
  if (!chosen_heap) choose_models(code, survey);
  survey.heaps = search_heaps(snapshot, images, survey.platforms, &code);
  return survey;
}

}  // namespace memcontract::setup
