// What a baseline says of its target and of the promises that it was judged by. Every format has it alike.
#pragma once

#include "checker/formats/json_file.hpp"
#include "checker/model/baseline.hpp"

namespace memcontract::formats {

/// Throws InputError with the file's name and the cause.
[[noreturn]] void refuse_baseline(const std::string& file, std::string_view cause);

void add_promises(const model::Baseline& baseline, Json& json);

/// A baseline without its snapshot. Throws InputError, or Json::exception for a missing key.
model::Baseline read_promises(const Json& json, const std::string& file);

}  // namespace memcontract::formats
