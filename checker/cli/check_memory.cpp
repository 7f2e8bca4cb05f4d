#include "checker/cli/check_memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/extract/binary.hpp"
#include "checker/extract/cache/cache.hpp"
#include "checker/extract/cache/sealed_file.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::cli {
namespace {

struct Remembered {
  std::vector<support::Sighting> sightings;
  CheckOutput output;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(sightings, output.exit, output.reports);
  }
};

support::Digest flags_digest(const CheckOptions& options, const std::vector<RequestedReport>& reports) {
  const auto& [contract, build, against, skip, shard, no_baseline] = options.check;
  support::Hasher hasher;
  hasher.add(contract.file).add(contract.target).add(build.database).add(build.elf);
  hasher.add(against).add(skip).add(shard).add(no_baseline).add(options.verbose);
  for (const RequestedReport& report : reports)
    hasher.add(report.format).add(report.colour == report::Colour::on);
  return hasher.digest();
}

fs::path measured_first(const contract::Contract& contract, const CheckFlags& flags) {
  const contract::Target& target = *contract::select_targets(contract, flags.contract.target).front();
  fs::path path = flags.build.database.empty() ? target.build : fs::path(flags.build.database);
  if (path.empty() && !target.elf.empty()) path = target.elf.front();
  std::error_code unreadable;
  if (fs::is_directory(path, unreadable)) path /= "compile_commands.json";
  return fs::weakly_canonical(path, unreadable);
}

}  // namespace

CheckMemory::CheckMemory(const CheckOptions& options, const std::vector<RequestedReport>& reports,
                         const contract::Contract& contract)
    : measured_(measured_first(contract, options.check)),
      flags_(flags_digest(options, reports)),
      key_(support::Hasher()
               .add(flags_)
               .add(fs::current_path().native())
               .add(contract.root.native())
               .add(extract::compiler_environment())
               .digest()) {}

fs::path CheckMemory::file() const {
  std::error_code unreadable;
  fs::path cache = extract::cache_beside(measured_);
  if (!fs::is_directory(cache.parent_path(), unreadable)) cache = extract::user_cache_for(measured_);
  return cache.empty() ? cache : fs::path(fmt::format("{}-result-{:016x}", cache.native(), flags_));
}

std::optional<CheckOutput> CheckMemory::recall() const {
  std::optional<std::string> bytes = extract::read_sealed(file(), key_);
  if (!bytes) return std::nullopt;
  auto [sightings, output] = extract::from_binary<Remembered>(std::move(*bytes));
  if (!std::ranges::all_of(sightings, &support::Sighting::still_holds)) return std::nullopt;
  return std::move(output);
}

void CheckMemory::remember(const CheckOutput& output) const {
  std::optional<std::vector<support::Sighting>> sightings = support::end_watch();
  const fs::path place = file();
  if (sightings && !place.empty())
    extract::write_sealed(place, extract::to_binary(Remembered{std::move(*sightings), output}), key_);
}

}  // namespace memcontract::cli
