// The results of `heap sweep`, `heap replay` and `heap predict`.
#pragma once

#include "checker/replay/prediction.hpp"

namespace memcontract::report {

std::string sweep_text(const std::string& workload, const replay::PassingSizes& sizes);
std::string sweep_json(const std::string& workload, const replay::PassingSizes& sizes);

inline constexpr std::string_view replay_caveat =
    "These figures are estimates: an app whose collector reacts to the heap's size would run otherwise.";

/// Indented lines.
std::string replay_facts(const replay::HeapReplay& heap);
std::string replay_text(const std::vector<replay::HeapReplay>& heaps);
/// With `problems`, there are no heaps and no figures.
std::string replay_json(const std::vector<replay::HeapReplay>& heaps,
                        const std::vector<std::string>& problems);

std::string prediction_text(const std::vector<replay::Prediction>& apps);
std::string prediction_json(const std::vector<replay::Prediction>& apps);

}  // namespace memcontract::report
