#include "checker/extract/source_build.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "checker/code/encoding.hpp"
#include "checker/code/private_data.hpp"
#include "checker/extract/build/probe.hpp"
#include "checker/extract/cache/reuse.hpp"
#include "checker/extract/machine_parts.hpp"
#include "checker/extract/private_files.hpp"
#include "checker/support/files.hpp"
#include "checker/support/parallel.hpp"
#include "checker/support/process.hpp"
#include "checker/support/sorting.hpp"
#include "checker/support/watch.hpp"
#include "contract/libraries.hpp"

namespace memcontract::extract {
namespace {

/// A file this long takes so much time that its probe should not wait for its scan.
constexpr std::uintmax_t long_file = 1 << 19;

/// Equal for files that are compiled alike with these preprocessor flags, wherever the workspace lies.
support::Digest unit_key(const SourceFile& file, const Words& flags, const Workspace& workspace) {
  support::Hasher hasher;
  hasher.add(file.toolchain->identity)
      .add(workspace.portable(file.compilation->folder))
      .add(workspace.portable(file.compilation->file));
  for (std::size_t at = 0; at < flags.size(); at += 2)
    hasher.add(workspace.portable(flags[at] + flags[at + 1]));
  return hasher.digest();
}

Words private_data_files(const Scan& scan, const std::set<std::string>& private_files) {
  Words own = with_embedded(scan.data_files, scan);
  std::erase_if(own, [&](const std::string& name) { return !private_files.contains(name); });
  support::sort_distinct(own);
  return own;
}

/// Takes what was written in these files out of the unit's code, which is loaded.
void withhold_from(CachedUnit& unit, const Words& files) {
  code::Program program = code::decode(unit.code);
  for (code::Symbol& symbol : program.symbols) {
    for (code::DataPart& part : symbol.written_parts) {
      const Words origins = with_embedded(part.files, unit.scan);
      if (std::ranges::find_first_of(origins, files) != origins.end()) code::withhold(symbol, part);
    }
  }
  unit.code = code::encode(program);
  std::ranges::copy(files, std::back_inserter(unit.scan.withheld));
  support::sort_distinct(unit.scan.withheld);
  unit.stored_scan = unit.stored_code = {};
}

/// Equal where the compiler's bytes and the machine flags are. Files that differ only in their warnings have
/// the same layouts.
support::Digest toolchain_identity(const Compilation& compilation, const Toolchain& toolchain,
                                   const Workspace& workspace) {
  Words driver = compilation.driver();
  driver.front() = fs::path(driver.front()).filename();
  std::erase_if(driver, [](const std::string& flag) { return flag.starts_with("-Wno-"); });
  support::Hasher hasher;
  for (const Words& words :
       {driver, toolchain.clang_flags, toolchain.include_folders, toolchain.passed_flags})
    hasher.add(workspace.portable(words));
  for (const std::string& input : toolchain.inputs) hasher.add(support::digest_of_file(input));
  return hasher.digest();
}

/// GCC finds its spec files through `../../..`, which would have the cache watch the whole disk. Links after
/// that stay.
std::string without_climbs(const std::string& path) {
  constexpr std::string_view climb = "/../";
  const std::size_t last = path.rfind(climb);
  if (last == std::string::npos) return path;
  std::error_code error;
  const fs::path folder = fs::canonical(path.substr(0, last + climb.size()), error);
  return error ? path : (folder / path.substr(last + climb.size())).native();
}

Words system_folders_of(const SourceFile& file) {
  Words folders = file.compilation->folders_of({"-isystem", "-idirafter"});
  folders.insert(folders.end(), file.toolchain->include_folders.begin(),
                 file.toolchain->include_folders.end());
  return folders;
}

Words clang_flags(const Compilation& compilation, const Toolchain& toolchain) {
  Words flags = toolchain.clang_flags;
  flags.insert(flags.end(), {"-Wno-everything", "-Wunknown-attributes", "-Wignored-attributes", "-Wundef",
                             "-Wsystem-headers", "-ferror-limit=0", "-fno-spell-checking",
                             "-fbracket-depth=1024", checker_macro});
  for (const auto& [question, answer] : toolchain.features) flags.push_back("-D" + question + "=" + answer);
  for (std::size_t at = 0; at < compilation.preprocessor.size(); at += 2) {
    const std::string& flag = compilation.preprocessor[at];
    const std::string& value = compilation.preprocessor[at + 1];
    // Going round the driver keeps it from loading a precompiled header that lies beside this one.
    if (flag == "-include") {
      flags.insert(flags.end(), {"-Xclang", flag, "-Xclang", value});
    } else {
      flags.insert(flags.end(), {flag, value});
    }
  }
  for (const std::string& folder : toolchain.include_folders) flags.insert(flags.end(), {"-isystem", folder});
  return flags;
}

}  // namespace

SourceBuild::SourceBuild(const MeasureRequest& request, const Database& database, Cache& cache)
    : request_(request), database_(database), cache_(cache), paths_(request.root, {}) {
  for (const Compilation& compilation : database.compilations) {
    files.push_back({&compilation, paths_.find("", compilation.file).name});
  }
  std::ranges::stable_sort(files, {}, &SourceFile::name);
  find_toolchains();
  find_units();
}

void SourceBuild::checkpoint() {
  std::vector<CachedUnit*> fresh;
  std::set<std::string> names;
  for (auto& [key, unit] : cache_.units) {
    if (!unit.scanned || unit.stored_code.size != 0) continue;
    fresh.push_back(&unit);
    for (std::string& name : with_embedded(unit.scan.data_files, unit.scan)) names.insert(std::move(name));
  }
  const std::set<std::string> private_files = request_.runs_engine
                                                  ? std::set{std::string(code::command_line)}
                                                  : find_private_files(request_.root, names).names;
  for (CachedUnit* unit : fresh) {
    const Words own = private_data_files(unit->scan, private_files);
    if (own != unit->scan.withheld) withhold_from(*unit, own);
  }
  cache_.checkpoint();
}

void SourceBuild::run_steps(std::string_view stage, const std::vector<SourceFile*>& steps,
                            const std::function<void(std::size_t, std::size_t)>& step) {
  if (steps.empty()) return;
  std::size_t done = 0;
  const std::jthread saver = checkpoints_.start(mutex_, [this] { checkpoint(); });
  support::parallel_for(steps.size(), [&](std::size_t index, std::size_t thread) {
    SourceFile& file = *steps[index];
    std::optional<CompilerError> failure;
    try {
      step(index, thread);
    } catch (const CompilerError& error) {
      failure = error;
    }
    const std::lock_guard lock(mutex_);
    if (failure && !file.failure) {
      const std::string place =
          failure->file.empty() ? file.name : paths_.find(file.compilation->folder, failure->file).name;
      file.failure =
          model::Problem{place, failure->line,
                         failure->what() + (place == file.name ? "" : " (compiling " + file.name + ")")};
    }
    cache_.dirty = true;
    checkpoints_.note_progress();
    if (request_.progress) request_.progress(stage, ++done, steps.size());
  });
}

void SourceBuild::find_toolchains() {
  // A toolchain's entry in the cache also holds the lowered models.
  support::Hasher shared = support::Hasher().add(compiler_environment());
  for (const contract::FileText& model : request_.library) shared.add(model.bytes);
  const support::Digest environment = shared.digest();
  std::map<support::Digest, std::vector<SourceFile*>> users;
  std::map<std::pair<std::string, std::string>, std::string> programs;
  for (SourceFile& file : files) {
    const Compilation& c = *file.compilation;
    const auto [program, added] = programs.try_emplace({c.compiler, c.folder});
    if (added) program->second = support::find_program(c.compiler, support::watched(c.folder));
    users[support::Hasher()
              .add(environment)
              .add(program->second)
              .add(c.machine)
              .add(c.folder)
              .add(c.cxx)
              .digest()]
        .push_back(&file);
  }
  std::vector<SourceFile*> unknown;
  std::map<support::Digest, CachedToolchain> last_answers;
  for (const auto& [key, group] : users) {
    group.front()->key = key;
    const auto known = cache_.toolchains.find(key);
    if (known != cache_.toolchains.end() && known->second.toolchain.is_steady) continue;
    unknown.push_back(group.front());
    if (known != cache_.toolchains.end()) last_answers.insert(cache_.toolchains.extract(known));
  }
  run_steps("Asking the compiler", unknown, [&](std::size_t index, std::size_t) {
    CachedToolchain found{.toolchain = query_toolchain(*unknown[index]->compilation)};
    found.toolchain.identity =
        toolchain_identity(*unknown[index]->compilation, found.toolchain, cache_.workspace);
    const std::lock_guard lock(mutex_);
    for (const std::string& input : found.toolchain.inputs)
      found.inputs.push_back(cache_.inputs.add(without_climbs(input)));
    found.toolchain.features = cache_.features[found.toolchain.identity];
    if (!found.toolchain.is_steady) support::spoil_watch();
    const auto last = last_answers.find(unknown[index]->key);
    const bool is_as_before =
        last != last_answers.end() && last->second.toolchain.identity == found.toolchain.identity;
    cache_.toolchains[unknown[index]->key] = std::move(is_as_before ? last->second : found);
  });
  for (const auto& [key, group] : users) {
    const auto found = cache_.toolchains.find(key);
    for (SourceFile* file : group) {
      // One failure speaks for all the files of a toolchain.
      if (found == cache_.toolchains.end()) {
        file->failure = group.front()->failure;
        continue;
      }
      found->second.used = true;
      file->toolchain = &found->second.toolchain;
      file->library = &found->second.library;
    }
  }
}

void SourceBuild::find_units() {
  std::vector<WantedUnit> wanted;
  for (SourceFile& file : files) {
    if (file.toolchain == nullptr) continue;
    const Words& flags = file.compilation->preprocessor;
    file.key = unit_key(file, flags, cache_.workspace);
    if (cache_.units.contains(file.key)) continue;
    wanted.push_back({.key = file.key,
                      .family = unit_key(file, without_macros(flags), cache_.workspace),
                      .toolchain = file.toolchain,
                      .macro_flags = macro_directives(flags)});
  }
  add_wanted_units(wanted, cache_, paths_);
  for (SourceFile& file : files) {
    if (file.toolchain != nullptr) file.unit = &cache_.units.at(file.key);
  }
}

void SourceBuild::add_inputs(SourceFile& file, const Words& inputs) {
  const Compilation& compilation = *file.compilation;
  std::vector<support::Index>& known = file.unit->inputs;
  for (const std::string& input : inputs) {
    std::string path = input.starts_with('/') ? input : compilation.folder + '/' + input;
    // GCC reaches its own headers through `../../..`, which would have the cache watch the whole disk.
    if (path.find("/../") != std::string::npos) {
      const std::string real = absolute_name(paths_.find("", path).name, request_.root);
      const auto holds = [&](const std::string& folder) { return real.starts_with(folder + '/'); };
      if (std::ranges::any_of(file.toolchain->include_folders, holds)) path = real;
    }
    known.push_back(cache_.inputs.add(path));
  }
  std::ranges::sort(known);
  known.erase(std::unique(known.begin(), known.end()), known.end());
  for (const std::string& folder : compilation.folders_of({"-I", "-iquote"}))
    cache_.inputs.add_folder(folder);
  for (const std::string& folder : system_folders_of(file)) cache_.inputs.add_folder(folder);
  for (const std::string& flag : compilation.machine) {
    if (flag.starts_with(embed_folder_flag))
      cache_.inputs.add_folder(fs::path(compilation.folder) / flag.substr(embed_folder_flag.size()));
  }
  if (!compilation.folders_of({"-include", "-imacros"}).empty()) cache_.inputs.add_folder(compilation.folder);
}

ScanReply SourceBuild::scan_with_answers(const SourceFile& file, ScanRequest request, Scanner& scanner) {
  const Compilation& compilation = *file.compilation;
  request.folder = compilation.folder;
  request.root = request_.root;
  request.system_folders = system_folders_of(file);
  request.cxx = compilation.cxx;
  ScanReply reply;
  for (std::map<std::string, std::string> answers;;) {
    {
      const std::lock_guard lock(mutex_);
      file.toolchain->features.merge(answers);
      request.headers_read_elsewhere = headers_read_before(file);
      const Words asked = std::exchange(request.flags, clang_flags(compilation, *file.toolchain));
      if (asked == request.flags) return reply;
    }
    reply = scanner.scan(request);
    if (reply.questions.empty()) return reply;
    answers = query_features(compilation, reply.questions);
  }
}

void SourceBuild::scan_file(SourceFile& file, Scanner& scanner) {
  const Compilation& compilation = *file.compilation;
  if (!fs::exists(compilation.file))
    throw CompilerError(fmt::format("the file does not exist{}", model::missing_file_advice));
  // The C library asks most of the feature tests. Learning them from it saves parsing a long file again.
  if (fs::file_size(compilation.file) > long_file && !cache_.were_probed.contains(file.key)) {
    for (const std::string& folder : file.toolchain->include_folders) {
      if (fs::exists(folder + "/stdlib.h")) scan_with_answers(file, {.file = folder + "/stdlib.h"}, scanner);
    }
  }
  ScanReply reply = scan_with_answers(file, {.file = compilation.file}, scanner);
  // The compiler's word on a broken file is the better message.
  if (!reply.failure.empty() || reply.scan.doubtful || !reply.questions.empty())
    require_compiles(compilation, *file.toolchain);
  if (!reply.failure.empty()) throw CompilerError(reply.failure);
  if (!reply.questions.empty()) {
    reply.scan.doubtful = true;
    reply.scan.unread = model::Problem{file.name, 1, "a feature test could not be put to the compiler"};
  }
  const std::lock_guard lock(mutex_);
  add_inputs(file, reply.inputs);
  file.unit->scan = std::move(reply.scan);
  claim_headers(file);
  file.unit->code_digest = support::digest_of(reply.code);
  file.unit->code = std::move(reply.code);
  file.unit->stored_scan = file.unit->stored_code = {};
  file.unit->scanned = true;
}

RecordsInSource SourceBuild::find_declarations() {
  std::vector<SourceFile*> steps;
  for (SourceFile& file : files) {
    if (!file.failure) steps.push_back(&file);
  }
  std::set<Declaration> records;
  std::set<RecordUse> uses;
  std::vector<Scanner> scanners(support::core_count());
  run_steps("Finding declarations", steps, [&](std::size_t index, std::size_t thread) {
    const SourceFile& file = *steps[index];
    const ScanReply reply = scan_with_answers(
        file, {.file = file.compilation->file, .reads_code = false, .finds_declarations = true},
        scanners[thread]);
    if (!reply.failure.empty()) throw CompilerError(reply.failure);
    const std::lock_guard lock(mutex_);
    records.insert(reply.declarations.records.begin(), reply.declarations.records.end());
    uses.insert(reply.declarations.uses.begin(), reply.declarations.uses.end());
  });
  return {{records.begin(), records.end()}, {uses.begin(), uses.end()}};
}

void SourceBuild::lower_library(const SourceFile& file, Scanner& scanner) {
  const support::TemporaryFolder scratch;
  const fs::path root = fs::canonical(scratch.path());
  std::string all;
  for (const auto& [name, text] : contract::library_models()) {
    support::write_file(root / "models" / name, text);
    if (name.ends_with(".c")) all += "#include \"models/" + std::string(name) + "\"\n";
  }
  Words own;
  for (const auto& [name, text] : request_.library) {
    own.push_back(name);
    support::write_file(root / "models" / fmt::format("own-{}.c", own.size()), text);
    all += fmt::format("#include \"models/own-{}.c\"\n", own.size());
  }
  support::write_file(root / "all.c", all);
  const std::string& target = file.toolchain->clang_flags.front();
  ScanReply reply = scanner.scan({.folder = root,
                                  .file = root / "all.c",
                                  .flags = {target, "-std=gnu11", "-nostdinc", "-fno-builtin", "-w"},
                                  .root = root});
  if (!reply.failure.empty()) throw CompilerError(reply.failure);
  if (reply.scan.doubtful && !own.empty()) {
    throw CompilerError(fmt::format("clang cannot read the models in {}{}", fmt::join(own, ", "),
                                    reply.scan.unread ? ": " + reply.scan.unread->message : ""));
  }
  if (reply.scan.doubtful) throw CompilerError("clang cannot read the models of libraries for " + target);
  std::string library = with_c_library(reply.code, target, scanner);
  const std::lock_guard lock(mutex_);
  *file.library = std::move(library);
}

std::string SourceBuild::library() const {
  const auto first = std::ranges::find_if(files, &SourceFile::toolchain);
  return first != files.end() && !first->library->empty() ? *first->library : code::encode({});
}

void SourceBuild::load_code() {
  bool is_damaged = false;
  for (SourceFile& file : files) {
    if (file.failure || cache_.load_code(*file.unit)) continue;
    file.unit->scanned = false;
    is_damaged = true;
  }
  if (is_damaged) scan();
  if (is_damaged && !request_.stack.empty()) find_frames();
}

void SourceBuild::withhold_data_of(const std::set<std::string>& private_files) {
  std::map<CachedUnit*, Words> wanted;
  for (const SourceFile& file : files) {
    if (file.failure) continue;
    const Scan& scan = file.unit->scan;
    Words own = private_data_files(scan, private_files);
    if (own == scan.withheld) continue;
    // What is public now, or needed now, has to be read again.
    if (!std::ranges::includes(own, scan.withheld) || !cache_.load_code(*file.unit))
      file.unit->scanned = false;
    wanted[file.unit] = std::move(own);
  }
  if (wanted.empty()) return;
  scan();
  if (!request_.stack.empty()) find_frames();
  const std::vector<std::pair<CachedUnit*, Words>> steps(wanted.begin(), wanted.end());
  support::parallel_for(steps.size(), [&](std::size_t index, std::size_t) {
    const auto& [unit, names] = steps[index];
    if (unit->scanned) withhold_from(*unit, names);
  });
  cache_.dirty = true;
}

void SourceBuild::probe_file(SourceFile& file, const Words& plain_keys) {
  SourcePaths paths(request_.root, system_folders_of(file));
  std::unique_lock lock(mutex_);
  const std::string spellings = file.unit->scan.type_spellings;
  lock.unlock();
  Probe probe = probe_layouts(*file.compilation, *file.toolchain, plain_keys, spellings, paths);
  if (!probe.types.faults.empty()) throw CompilerError(probe.types.faults.front());
  CachedProbe cached{probe.types.abi,
                     {},
                     std::move(probe.types.opaque_aliases),
                     cache_.workspace.may_shape_types(probe.preprocessed),
                     std::move(probe.types.split_files)};
  lock.lock();
  for (const DebugType& type : probe.types.types.all()) cached.types.push_back(cache_.add_type(type));
  add_inputs(file, probe.inputs);
  file.unit->probes[plain_keys] = std::move(cached);
}

void SourceBuild::scan() {
  std::vector<SourceFile*> early_probes;
  std::vector<SourceFile*> steps;
  for (SourceFile& file : files) {
    if (file.failure || file.unit->scanned) continue;
    std::error_code error;
    const bool is_long = fs::file_size(file.compilation->file, error) > long_file;
    if (error) {
      steps.push_back(&file);
      continue;
    }
    // Without the scan's spellings, a probe of C++ takes two compilations.
    if (!file.compilation->cxx && (is_long || cache_.were_probed.contains(file.key)))
      early_probes.push_back(&file);
    steps.insert(is_long ? steps.begin() : steps.end(), &file);
  }
  // Where a few files changed, a probe that will be needed runs beside their scans.
  const std::size_t scans = steps.size();
  if (early_probes.size() <= support::core_count())
    steps.insert(steps.end(), early_probes.begin(), early_probes.end());
  const std::size_t probes_end = steps.size();
  const auto first = std::ranges::find_if(files, &SourceFile::toolchain);
  if (first != files.end() && first->library->empty()) steps.push_back(&*first);
  std::vector<Scanner> scanners(support::core_count());
  claim_all_headers();
  run_steps("Reading", steps, [&](std::size_t index, std::size_t thread) {
    if (index < scans) {
      scan_file(*steps[index], scanners[thread]);
    } else if (index >= probes_end) {
      lower_library(*steps[index], scanners[thread]);
    } else {
      try {
        probe_file(*steps[index], {});
      } catch (const CompilerError&) {
        return;  // only a guess asked for this probe, so it must not decide anything
      }
    }
  });
  read_inline_headers(scanners);
  for (SourceFile& file : files) {
    if (file.unit != nullptr) file.unit->used = file.unit->scanned;
  }
}

void SourceBuild::claim_headers(const SourceFile& file) {
  for (const std::string& header : file.unit->scan.inline_headers) {
    const SourceFile*& first = first_reader_.try_emplace(header, &file).first->second;
    first = std::min(first, &file);
  }
}

void SourceBuild::claim_all_headers() {
  first_reader_.clear();
  for (const SourceFile& file : files) {
    if (!file.failure && file.unit->scanned) claim_headers(file);
  }
}

Words SourceBuild::headers_read_before(const SourceFile& file) const {
  Words headers;
  for (const auto& [header, first] : first_reader_) {
    // A file may be listed twice.
    if (first < &file && first->unit != file.unit) headers.push_back(header);
  }
  return headers;
}

/// A header may have hundreds of inline functions and be in every file, so only its first file lowers those
/// that are unused. A scan takes those that no earlier file is known to have, which is wrong only if that
/// file was being scanned too.
void SourceBuild::read_inline_headers(std::vector<Scanner>& scanners) {
  claim_all_headers();
  std::set<const CachedUnit*> seen;
  std::vector<SourceFile*> steps;
  for (SourceFile& file : files) {
    if (file.failure || !file.unit->scanned || !seen.insert(file.unit).second) continue;
    Words own;
    std::ranges::copy_if(file.unit->scan.inline_headers, std::back_inserter(own),
                         [&](const std::string& header) { return first_reader_.at(header) == &file; });
    if (own != file.unit->scan.headers_read) steps.push_back(&file);
  }
  run_steps("Reading headers", steps,
            [&](std::size_t index, std::size_t thread) { scan_file(*steps[index], scanners[thread]); });
}

Words SourceBuild::files_read() const {
  Words paths;
  std::vector<bool> is_listed;
  for (const SourceFile& file : files) {
    if (file.failure) continue;
    for (const support::Index input : file.unit->inputs) {
      if (input >= is_listed.size()) is_listed.resize(input + 1);
      if (!is_listed[input]) paths.push_back(cache_.inputs.path(input));
      is_listed[input] = true;
    }
  }
  return paths;
}

Words SourceBuild::toolchain_folders() const {
  Words folders;
  for (const auto& [key, cached] : cache_.toolchains) {
    if (cached.used) std::ranges::copy(cached.toolchain.include_folders, std::back_inserter(folders));
  }
  support::sort_distinct(folders);
  return folders;
}

fs::file_time_type SourceBuild::last_edit(const SourceFile& file) {
  const std::lock_guard lock(mutex_);
  auto last = fs::file_time_type::min();
  for (const support::Index input : file.unit->inputs) {
    const auto [edit, added] = edits_.try_emplace(input);
    if (added) edit->second = support::written_at(cache_.inputs.path(input));
    last = std::max(last, edit->second);
  }
  return last;
}

void SourceBuild::read_frames(SourceFile& file) {
  const Compilation& compilation = *file.compilation;
  SourcePaths paths(request_.root, {});
  const auto name_file = [&](const std::string& path) { return paths.find(compilation.folder, path).name; };
  std::optional<Frames> frames;
  const fs::path written = fs::path(compilation.object).replace_extension(".ci");
  const bool is_fresh =
      compilation.writes_frames && !compilation.link_time &&
      support::written_at(written) > std::max(last_edit(file), support::written_at(database_.file));
  if (is_fresh && fs::is_regular_file(written) && fs::file_size(written) <= most_call_graph_bytes) {
    frames = parse_call_graph(support::read_file(written), name_file);
  }
  if (!frames) frames = parse_call_graph(probe_call_graph(compilation, *file.toolchain), name_file);
  if (!frames) throw CompilerError("what the compiler writes for -fcallgraph-info=su cannot be read");
  const std::lock_guard lock(mutex_);
  file.unit->scan.frames = std::move(frames);
  file.unit->stored_scan = {};
}

void SourceBuild::find_frames() {
  std::vector<SourceFile*> steps;
  std::set<const CachedUnit*> taken;  // a file may be listed twice
  for (SourceFile& file : files) {
    if (!file.failure && !file.unit->scan.frames && taken.insert(file.unit).second) steps.push_back(&file);
  }
  run_steps("Measuring stack frames", steps,
            [&](std::size_t index, std::size_t) { read_frames(*steps[index]); });
}

void SourceBuild::probe(const std::vector<ProbeJob>& jobs) {
  std::vector<SourceFile*> steps;
  std::vector<const Words*> keys;
  for (const auto& [file, plain_keys] : jobs) {
    if (file->failure || file->unit->probes.contains(plain_keys)) continue;
    steps.push_back(file);
    keys.push_back(&plain_keys);
  }
  run_steps("Certifying", steps,
            [&](std::size_t index, std::size_t) { probe_file(*steps[index], *keys[index]); });
}

}  // namespace memcontract::extract
