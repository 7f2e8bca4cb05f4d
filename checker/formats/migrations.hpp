// Baselines of formats 1 and 2, which have their whole snapshot in `TARGET.json`. Format 1 has no code.
// Format 2 has it in `TARGET.code.gz`: gzip around a protocol buffer whose field 1 is a code::encode()d
// program.
//
// Both functions give the baseline its snapshot, and throw InputError or Json::exception.
#pragma once

#include "checker/formats/json_file.hpp"
#include "checker/model/baseline.hpp"

namespace memcontract::formats {

/// Format 1, and format 2 of a build that was read from ELF files.
void migrate_without_code(const Json& json, model::Baseline& baseline);

void migrate_format_2(const Json& json, std::string packed_code, const std::string& code_name,
                      model::Baseline& baseline);

}  // namespace memcontract::formats
