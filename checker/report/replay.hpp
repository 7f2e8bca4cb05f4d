// The results of `heap sweep`, `heap replay` and `heap predict`.
#pragma once

#include "checker/replay/prediction.hpp"

namespace memcontract {

std::string sweep_text(const std::string& workload, const PassingSizes& sizes);
std::string sweep_json(const std::string& workload, const PassingSizes& sizes);

inline constexpr std::string_view replay_caveat =
    "These figures are estimates: an app whose collector reacts to the heap's size would run otherwise.";

/// Indented lines.
std::string replay_facts(const HeapReplay& heap);
std::string replay_text(const std::vector<HeapReplay>& heaps);
/// With `problems`, there are no heaps and no figures.
std::string replay_json(const std::vector<HeapReplay>& heaps, const std::vector<std::string>& problems);

std::string prediction_text(const std::vector<Prediction>& apps);
std::string prediction_json(const std::vector<Prediction>& apps);

}  // namespace memcontract
