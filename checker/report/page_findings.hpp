// The HTML report's data about what a check found, and about what was decided.
#pragma once

#include "checker/formats/json_file.hpp"
#include "checker/report/messages.hpp"

namespace memcontract::report {

formats::Json message_data(const Message& message);

/// The two figures of each finding that has them.
formats::Json costs_data(const check::CheckResult& result);

/// Every waiver of the contract, with the findings that it covers.
formats::Json waivers_data(const check::CheckResult& result);
formats::Json waiver_data(const contract::Waiver& waiver);

}  // namespace memcontract::report
