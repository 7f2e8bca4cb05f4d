#include "checker/formats/readers.hpp"

namespace memcontract::formats {

void set_aside_other_readings(model::Baseline& baseline, const Readers& readers) {
  model::Snapshot& snapshot = baseline.snapshot;
  const auto set_aside = [&](int Readers::* reader, auto& figures, const char* what) {
    if (readers.*reader == todays_readers.*reader || figures == std::decay_t<decltype(figures)>{}) return;
    figures = {};
    baseline.set_aside.emplace_back(what);
  };
  set_aside(&Readers::stacks, snapshot.stacks, "stacks");
  set_aside(&Readers::ram, snapshot.static_ram, "static RAM");
  const bool has_todays_heaps =
      first_reader_of_todays_heaps <= readers.ram && readers.ram <= todays_readers.ram;
  if (!has_todays_heaps) set_aside(&Readers::ram, snapshot.heaps, "heaps");
  set_aside(&Readers::runs, snapshot.workloads, "apps");
  set_aside(&Readers::runs, snapshot.fits, "safe heaps");
  set_aside(&Readers::runs, snapshot.prices, "prices");
  if (snapshot.code) snapshot.code->is_of_other_reader = readers.code != todays_readers.code;
}

}  // namespace memcontract::formats
