// The engines of one target's builds, each loaded once, and a memory of what was run on them.
#pragma once

#include <map>
#include <memory>

#include "checker/apps/corpus.hpp"
#include "checker/extract/binary.hpp"
#include "checker/extract/cache/sealed_file.hpp"
#include "checker/model/baseline.hpp"

namespace memcontract::runs {

class Engines {
 public:
  Engines(const contract::Contract& today, const contract::Target& own) : contract(today), target(own) {}

  /// Both throw apps::EngineError if it cannot be had, and InputError if a release's code is damaged.
  const apps::Engine& of_build(const model::Snapshot& build) { return load(build, target.heap, ""); }
  const apps::Engine& of_release(const model::Baseline& release, const contract::HeapModel& heap) {
    return load(release.snapshot, heap, release.release);
  }
  using IsStoodIn = std::function<bool(const code::Symbol&, const code::DataPart&)>;
  /// One of the caller's own, with stand-ins for what is withheld and for some more of its private data.
  std::unique_ptr<apps::Engine> make(const model::Snapshot& build, const contract::HeapModel& heap,
                                     const IsStoodIn& is_stood_in);

  /// Frees a release's, unless it is the build's too.
  void forget(const model::Baseline& release);

  /// Of its code, without lines.
  [[nodiscard]] support::Digest digest_of(const apps::Engine& engine) const { return loaded(engine).digest; }
  /// The release that it was first loaded for, or nothing. It keeps apart what is remembered of each.
  [[nodiscard]] const std::string& release_of(const apps::Engine& engine) const {
    return loaded(engine).release;
  }
  /// Of all but the code that decides what a run on the engine gives.
  [[nodiscard]] support::Hasher settings(const apps::Engine& engine) const;

  /// What `work` gave when it was last asked for under this name, if that was with the same key.
  template <class Work>
  auto remembered(std::string_view name, support::Digest key, const Work& work) const {
    const std::filesystem::path file = cache_file(name);
    if (auto bytes = extract::read_sealed(file, key))
      return extract::from_binary<decltype(work())>(std::move(*bytes));
    auto result = work();
    if (!file.empty()) extract::write_sealed(file, extract::to_binary(result), key);
    return result;
  }

  const contract::Contract& contract;
  const contract::Target& target;

 private:
  struct Loaded {
    std::unique_ptr<apps::Engine> engine;
    std::string release;
    support::Digest digest = 0;
  };

  [[nodiscard]] const Loaded& loaded(const apps::Engine& engine) const;
  const apps::Engine& load(const model::Snapshot& build, const contract::HeapModel& heap,
                           const std::string& release);
  const apps::EngineParts& parts_for(const std::string& triple);
  [[nodiscard]] std::filesystem::path cache_file(std::string_view name) const;

  std::map<std::string, apps::EngineParts> parts_;
  std::map<support::Digest, Loaded> engines_;
};

/// A file's script, as an editor may have saved it. Throws InputError.
apps::Script read_script(const std::filesystem::path& file, std::string name);
/// Those under `engine.scripts`.
std::vector<apps::Script> read_engine_scripts(const contract::Contract& contract);

}  // namespace memcontract::runs
