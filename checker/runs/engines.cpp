#include "checker/runs/engines.hpp"

#include <fmt/format.h>

#include "checker/apps/engine_changes.hpp"
#include "checker/apps/engine_data.hpp"
#include "checker/check/advice.hpp"
#include "checker/code/encoding.hpp"
#include "checker/code/private_data.hpp"
#include "checker/extract/cache/cache.hpp"
#include "checker/extract/machine_parts.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "contract/platform.hpp"
#include "contract/source.hpp"

namespace memcontract::runs {
namespace {

void add_heap(support::Hasher& hasher, const contract::HeapModel& heap) {
  hasher.add(heap.name)
      .add(heap.header)
      .add(heap.unit)
      .add(heap.minimum)
      .add(heap.power_of_two)
      .add(heap.classes);
}

void put_stand_ins(code::Program& program, const Engines::IsStoodIn& is_stood_in) {
  for (code::Symbol& symbol : program.symbols) {
    for (code::DataPart& part : symbol.private_parts) {
      part.is_withheld = part.is_withheld || (is_stood_in && is_stood_in(symbol, part));
      if (part.is_withheld) symbol.bytes.replace(part.offset, part.length, code::stand_in(symbol, part));
    }
  }
}

/// A baseline keeps only what its engine reached then, and today's driver or contract may lead further.
void require_reached_data(const apps::Engine& engine, const model::Code& code, const std::string& release) {
  apps::Files needless(code.stood_in.begin(), code.stood_in.end());
  needless.emplace(code::command_line);
  const auto is_missing = [&](const code::DataPart& part) {
    return part.is_withheld && !code::is_from_any(part, needless);
  };
  for (const support::Index index : engine.image().reached()) {
    const code::Symbol& symbol = engine.symbol(index);
    if (symbol.is_function() ||
        (symbol.omitted == 0 && std::ranges::none_of(symbol.private_parts, is_missing)))
      continue;
    throw apps::EngineError("it was frozen without data that it needs now; " +
                            check::freeze_again_advice(release));
  }
}

}  // namespace

std::unique_ptr<apps::Engine> Engines::make(const model::Snapshot& build, const contract::HeapModel& heap,
                                            const IsStoodIn& is_stood_in) {
  code::Program program = build.code->program();
  put_stand_ins(program, is_stood_in);
  const apps::EngineParts& parts = parts_for(program.target);
  return std::make_unique<apps::Engine>(std::move(program), parts, contract, heap, build.allocations);
}

const apps::Engine& Engines::load(const model::Snapshot& build, const contract::HeapModel& heap,
                                  const std::string& release) {
  if (!build.coverage.sources) throw apps::EngineError("an ELF file is not run; give the target a `build`");
  if (build.abi.big_endian)
    throw apps::EngineError("the machine is little-endian; run apps with a command of your own");
  if (!build.can_run())
    throw apps::EngineError("another version of memcontract froze it; " +
                            check::freeze_again_advice(release));
  const model::Code& code = *build.code;
  // The digest says nothing of private data, so only without any does it tell that two engines are one.
  const bool has_private_data = !code.engine_data.empty() || !code.stood_in.empty();
  support::Hasher key = support::Hasher().add(code.digest).add(has_private_data ? release : "");
  add_heap(key, heap);
  if (const auto known = engines_.find(key.digest()); known != engines_.end()) return *known->second.engine;
  std::unique_ptr<apps::Engine> engine = make(build, heap, {});
  if (!release.empty()) require_reached_data(*engine, code, release);
  const apps::Files unstored =
      release.empty() ? apps::private_data_reached(*engine, build.provenance.private_files).others
                      : apps::Files();
  engine->never_shown = apps::private_texts(*engine, unstored);
  // Shorter ones would be found everywhere.
  std::erase_if(engine->never_shown, [](const apps::PrivateText& each) { return each.text.size() < 4; });
  const support::Digest digest = apps::digest_of(*engine, apps::Lines::ignored);
  return *(engines_[key.digest()] = {std::move(engine), release, digest}).engine;
}

const Engines::Loaded& Engines::loaded(const apps::Engine& engine) const {
  return std::ranges::find(engines_, &engine, [](const auto& entry) { return entry.second.engine.get(); })
      ->second;
}

void Engines::forget(const model::Baseline& release) {
  std::erase_if(engines_, [&](const auto& entry) { return entry.second.release == release.release; });
}

const apps::EngineParts& Engines::parts_for(const std::string& triple) {
  if (const auto known = parts_.find(triple); known != parts_.end()) return known->second;
  const std::string driver = contract.engine.driver.empty() ? contract.engine_platform()->driver : "";
  std::vector<contract::FileText> models;
  support::Hasher key = support::Hasher().add(triple).add(driver);
  for (const contract::Platform& platform : contract.platforms)
    std::ranges::copy(platform.library, std::back_inserter(models));
  for (const contract::FileText& model : models) key.add(model.bytes);
  const extract::MachineParts lowered =
      remembered("parts", key.digest(), [&] { return extract::lower_machine_parts(triple, driver, models); });
  return parts_[triple] = {code::decode(lowered.library), code::decode(lowered.driver)};
}

support::Hasher Engines::settings(const apps::Engine& engine) const {
  support::Hasher hasher = support::Hasher().add(contract.engine.start).add(contract.engine.jobs);
  add_heap(hasher, engine.heap());
  for (const contract::Allocator& x : contract::known_allocators(contract)) {
    for (const int argument :
         {x.size, x.count, x.string, x.frees, x.longest, x.alignment, x.output, x.arguments})
      hasher.add(argument);
    add_heap(hasher.add(x.name).add(x.internal), x.prices(engine.heap()));
  }
  return hasher;
}

/// Beside the build's own cache, if that is in the build folder.
fs::path Engines::cache_file(std::string_view name) const {
  std::error_code unreadable;
  const fs::path database = fs::weakly_canonical(
      fs::is_directory(target.build, unreadable) ? target.build / "compile_commands.json" : target.build,
      unreadable);
  fs::path cache = extract::cache_beside(database);
  if (!fs::is_directory(cache.parent_path(), unreadable)) cache = extract::user_cache_for(database);
  return cache.empty() ? cache
                       : fs::path(fmt::format("{}-run-{:016x}", cache.native(),
                                              support::Hasher().add(target.name).add(name).digest()));
}

std::vector<apps::Script> read_engine_scripts(const contract::Contract& contract) {
  std::vector<apps::Script> scripts;
  scripts.reserve(contract.engine.scripts.size());
  for (const std::string& name : contract.engine.scripts)
    scripts.push_back(read_script(contract.root / name, name));
  return scripts;
}

apps::Script read_script(const fs::path& file, std::string name) {
  constexpr std::uintmax_t most_mebibytes = 8;
  std::string text = contract::decode_text(support::read_file(file, most_mebibytes));
  if (text.find('\0') != std::string::npos)
    throw InputError(fmt::format("{}: the script holds NUL bytes; save it as UTF-8 text", file.string()));
  // An engine may keep its source, and a checkout's line ends must not change what that costs.
  return {contract::with_placeholder_filled(std::move(text), "\r\n", "\n"), std::move(name),
          apps::steps_for_an_app};
}

}  // namespace memcontract::runs
