#include "checker/extract/measure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/extract/build/other_copy.hpp"
#include "checker/extract/certified_types.hpp"
#include "checker/extract/code_facts.hpp"
#include "checker/extract/elf_build.hpp"
#include "checker/extract/heaps.hpp"
#include "checker/extract/kconfig.hpp"
#include "checker/extract/linked_program.hpp"
#include "checker/extract/private_files.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/sorting.hpp"
#include "contract/names.hpp"

namespace memcontract::extract {
namespace {

/// Moves the project's types into the snapshot, and those of system or excluded headers that are named by the
/// contract, allocated, or held by one that is.
void keep_types(std::vector<DebugType>& found, const MeasureRequest& request, model::Snapshot& snapshot) {
  std::multimap<std::string_view, std::size_t> foreign;
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto& [type, system] = found[i];
    const bool outside = system || request.excludes(type.file);
    if (!outside || (system && std::ranges::any_of(request.wanted, [&](const auto& name) {
                       return found[i].type.is_called(name);
                     }))) {
      kept.push_back(i);
    } else {
      foreign.emplace(type.name, i);
    }
  }
  const auto keep = [&](const model::TypeRef& ref) {
    for (auto [entry, end] = foreign.equal_range(ref.name); entry != end;) {
      const bool same = found[entry->second].type.ref() == ref;
      if (same) kept.push_back(entry->second);
      entry = same ? foreign.erase(entry) : std::next(entry);
    }
  };
  for (const model::UnlistedAllocation& call : snapshot.unlisted) keep(call.type);
  for (const model::Allocation& site : snapshot.allocations) {
    for (const model::TypeUse& use : site.uses) keep(use.type);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t next = 0; next < kept.size(); ++next) {
    for (const model::Field& field : found[kept[next]].type.fields) {
      if (field.record) keep(*field.record);
    }
  }
  std::ranges::sort(kept, [&](std::size_t a, std::size_t b) { return found[a].type < found[b].type; });
  snapshot.types.reserve(kept.size());
  for (const std::size_t index : kept) snapshot.types.push_back(std::move(found[index].type));
}

/// Bear, and builds inside the source tree, leave the database among the sources.
bool lies_among_sources(const Database& database, const fs::path& root) {
  const fs::path folder = database.file.parent_path();
  const auto inside = [&](const std::string& path) {
    return support::project_path(fs::path(path).lexically_normal(), folder) !=
           fs::path(path).lexically_normal();
  };
  return inside(root / "") || std::ranges::all_of(database.compilations, inside, &Compilation::file);
}

/// A variable can grow while no type does, so only the times of the files show that an ELF file is stale.
void report_stale_link(const MeasureRequest& request, const std::vector<Image>& images, SourceBuild& build,
                       model::Snapshot& snapshot) {
  std::set<std::string> linked;
  for (const Image& image : images) linked.insert(image.sources.begin(), image.sources.end());
  const fs::path& newest = *std::ranges::max_element(request.elf, {}, support::written_at);
  const fs::file_time_type link_time = support::written_at(newest);
  for (const SourceFile& file : build.files) {
    if (file.failure) continue;
    const fs::file_time_type edit = build.last_edit(file);
    if (edit <= link_time) continue;
    // A file that was built since, and that the symbols do not name, belongs to another program.
    if (support::written_at(file.compilation->object) >= edit && !file.compilation->link_time &&
        !linked.empty() && !linked.contains(fs::path(file.name).filename())) {
      continue;
    }
    snapshot.problems.push_back({support::project_path(newest, request.root), 0,
                                 "its static RAM may be out of date, since " + file.name +
                                     " or a header of it is newer; build first"});
    return;
  }
}

/// Where <memcontract/driver.h> is: beside the installed program, or in the checkout that it was built in.
std::string macros_folder() {
  const fs::path installed = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "include";
  return fs::exists(installed / "memcontract/driver.h") ? installed.string() : MEMCONTRACT_MACROS;
}

/// It gets the flags of the file in its language that shares most of its path, and so sees that file's
/// headers.
void add_driver(Database& database, const fs::path& driver) {
  const bool is_cxx = driver.extension() != ".c";
  const auto nearness = [&](const Compilation& other) {
    const std::string file = fs::path(other.file).lexically_normal();
    const fs::path folder = fs::path(file).parent_path();
    const auto shared = std::distance(
        folder.begin(), std::mismatch(folder.begin(), folder.end(), driver.begin(), driver.end()).first);
    return std::tuple(file == driver, other.cxx == is_cxx, shared, other.preprocessor.size());
  };
  if (database.compilations.empty()) return;
  Compilation own = std::ranges::max(database.compilations, {}, nearness);
  if (std::get<0>(nearness(own))) return;
  own.file = driver;
  own.variants.clear();
  own.writes_frames = false;
  own.preprocessor.insert(own.preprocessor.end(), {"-idirafter", macros_folder()});
  database.compilations.push_back(std::move(own));
}

Database read_own_database(const MeasureRequest& request, LinkedProgram& linked, SourcePaths& paths) {
  Selection selection = request.selection;
  selection.is_excluded = [&](const std::string& file) {
    return !request.exclude.empty() && request.excludes(paths.find("", file).name);
  };
  selection.keep_linked = [&](std::vector<Compilation>& entries, const fs::path& database) {
    linked.keep_linked(entries, database, paths);
  };
  Database database = read_database(request.build, selection);
  const fs::path& contract_file = selection.contract_file;
  refuse_other_copy(database, request.root,
                    contract_file.empty() ? fs::path() : request.root / contract_file.filename());
  if (!request.driver.empty()) add_driver(database, request.driver);
  for (Compilation& compilation : database.compilations) compilation.define(request.macros);
  return database;
}

/// A cache forgets what a run did not use, so each choice of a database's entries has its own.
fs::path own_cache_file(const MeasureRequest& request, const Database& database) {
  Words choice = database.configurations;
  for (const contract::PathPattern& output : request.selection.outputs) choice.push_back(output.pattern);
  fs::path file = lies_among_sources(database, request.root) ? user_cache_for(database.file)
                                                             : cache_beside(database.file);
  if (!file.empty() && !choice.empty())
    file += fmt::format("-{:016x}", support::Hasher().add(choice).digest());
  return file;
}

/// `exclude` as it applies to a snapshot's names, in which a file beside the project has no absolute path.
Words exclude_by_name(const MeasureRequest& request) {
  Words patterns = request.exclude;
  for (const std::string& pattern : request.exclude) {
    std::string name = workspace_name(pattern, workspace_folders(request.root));
    if (name != pattern) patterns.push_back(std::move(name));
  }
  return patterns;
}

void add_provenance(const Database& database, const SourceBuild& build, SourcePaths& paths,
                    model::Provenance& provenance) {
  provenance.omits_configurations = !database.configurations.empty();
  provenance.files_read = build.files_read();
  provenance.toolchain_folders = build.toolchain_folders();
  if (!database.is_recording) return;
  Words sources = database.listed_files;
  std::ranges::copy_if(provenance.files_read, std::back_inserter(sources), model::is_source_file);
  for (std::string& source : sources) source = paths.find("", source).name;
  support::sort_distinct(sources);
  provenance.recorded_sources = std::move(sources);
}

model::Snapshot measure_sources(const MeasureRequest& request) {
  std::future<ElfBuild> built;  // read while the sources are
  if (!request.elf.empty()) built = std::async(std::launch::async, [&] { return read_elf_build(request); });
  SourcePaths paths(request.root, {});
  LinkedProgram linked(request);
  const Database database = read_own_database(request, linked, paths);
  const fs::path cache_file = request.cache.empty() ? own_cache_file(request, database) : request.cache;
  Cache cache(cache_file, request.root, request.cache.empty() ? Cache::Place::own : Cache::Place::mirror);
  SourceBuild build(request, database, cache);
  build.scan();
  CertifiedTypes types(build, cache);
  if (!request.stack.empty()) build.find_frames();

  model::Snapshot snapshot{.coverage = {.sources = true, .exclude = exclude_by_name(request)},
                           .problems = database.problems};
  for (model::Problem& problem : snapshot.problems) problem.file = paths.find("", problem.file).name;
  for (const std::string& file : database.other_languages)
    snapshot.other_languages.push_back(paths.find("", file).name);
  support::sort_distinct(snapshot.other_languages);
  types.report_abi(snapshot);
  const HeapsInCode heaps_in_code = add_code_facts(request, linked.link(), build, types, cache, snapshot);
  linked.add_provenance(snapshot.provenance);
  add_provenance(database, build, paths, snapshot.provenance);
  snapshot.provenance.database = database.file;
  snapshot.provenance.cache = cache_file;
  add_kconfig_options(request.root, snapshot);
  for (const SourceFile& file : build.files) {
    snapshot.coverage.files.push_back(file.name);
    if (file.failure) {
      snapshot.problems.push_back(*file.failure);
    } else {
      std::ranges::copy(file.unit->scan.asserted, std::back_inserter(snapshot.asserted));
    }
  }
  std::erase_if(snapshot.allocations,
                [&](const model::Allocation& site) { return request.excludes(site.file); });
  std::erase_if(snapshot.unlisted,
                [&](const model::UnlistedAllocation& call) { return request.excludes(call.file); });
  support::sort_distinct(snapshot.coverage.files);
  support::sort_distinct(snapshot.asserted);
  support::sort_distinct(snapshot.problems);
  keep_types(types.all(), request, snapshot);
  // Sources that were not read in full would only seem to disagree.
  const bool comparable = !request.elf.empty() && snapshot.problems.empty();
  add_heaps_and_ram(request, linked.images(), heaps_in_code, snapshot);
  if (!request.elf.empty() && request.wants_ram())
    report_stale_link(request, linked.images(), build, snapshot);
  cache.save();
  if (comparable) {
    const std::set<std::string> compiled(snapshot.coverage.files.begin(), snapshot.coverage.files.end());
    std::ranges::move(elf_disagreements(request, std::move(built), snapshot, compiled),
                      std::back_inserter(snapshot.problems));
    support::sort_distinct(snapshot.problems);
  }
  return snapshot;
}

model::Snapshot measure_elf(const MeasureRequest& request) {
  ElfBuild build = read_elf_build(request);
  model::Snapshot snapshot{.abi = build.abi,
                           .coverage = {.sources = false, .exclude = exclude_by_name(request)},
                           .problems = build.problems};
  support::sort_distinct(snapshot.problems);
  Words& files_read = snapshot.provenance.files_read;
  for (const auto& [type, system] : build.types) {
    if (!system) files_read.insert(files_read.end(), {type.file, type.seen_in});
  }
  support::sort_distinct(files_read);
  std::erase(files_read, "");
  for (std::string& file : files_read) file = absolute_name(file, request.root);
  keep_types(build.types, request, snapshot);
  add_heaps_and_ram(request, read_images(request.elf), {}, snapshot);
  return snapshot;
}

}  // namespace

bool MeasureRequest::excludes(const std::string& file) const {
  return std::ranges::any_of(exclude, [&](const std::string& pattern) {
    return contract::path_matches(pattern, file) ||
           (file.starts_with("../") && contract::path_matches(pattern, absolute_name(file, root)));
  });
}

MeasureRequest request_for(const contract::Contract& contract, const contract::Target& target) {
  MeasureRequest request{contract.root, target.build, contract.exclude, contract::known_allocators(contract)};
  for (const contract::Platform& platform : contract.platforms)
    request.library.insert(request.library.end(), platform.library.begin(), platform.library.end());
  request.platforms = contract.platforms;
  request.elf = target.elf;
  request.selection = {.outputs = target.outputs,
                       .contract_file = contract.file,
                       .linked = target.named_elf.empty() ? target.elf : target.named_elf};
  request.heap = target.heap;
  request.scope = contract.scope;
  request.api_headers = contract.api_header_patterns();
  request.calls = contract.calls;
  request.static_ram = target.static_ram.has_value();
  request.heaps = target.heaps;
  request.needs_types = target.heaps.empty() && !target.static_ram;
  request.ram = target.ram;
  request.runs_engine = contract.has_engine(target);
  if (request.runs_engine) request.driver = contract.engine.driver;
  request.stack = target.stack;
  request.library_stack = contract.library_stack;
  for (const contract::Rework& group : contract.groups) {
    for (const auto& [name, count] : group.now) request.wanted.push_back(name);
  }
  for (const contract::HeapPromise& heap : target.heaps) {
    if (!heap.item.empty()) request.wanted.push_back(heap.item);
  }
  for (const contract::ApiPromise& api : contract.apis) request.apis.push_back(api.key);
  for (const contract::TypePromise& promise : target.types) {
    request.needs_types = true;
    if (!promise.is_pattern()) request.wanted.push_back(promise.type);
  }
  return request;
}

RecordsInSource find_declarations(const MeasureRequest& request) {
  SourcePaths paths(request.root, {});
  LinkedProgram linked(request);
  const Database database = read_own_database(request, linked, paths);
  Cache cache(own_cache_file(request, database), request.root, Cache::Place::own);
  SourceBuild build(request, database, cache);
  RecordsInSource declarations = build.find_declarations();
  for (const SourceFile& file : build.files) {
    if (file.failure) throw InputError(fmt::format("{}: {}", file.failure->file, file.failure->message));
  }
  return declarations;
}

model::Snapshot measure(const MeasureRequest& request) {
  model::Snapshot snapshot = request.build.empty() ? measure_elf(request) : measure_sources(request);
  snapshot.provenance.depth_in_repository = depth_in_repository(request.root);
  return snapshot;
}

}  // namespace memcontract::extract
