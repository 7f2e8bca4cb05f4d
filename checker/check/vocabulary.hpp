// The nouns that every rule speaks in, so that a rule's code reads like its description.
#pragma once

#include "checker/diff/comparison.hpp"
#include "checker/model/baseline.hpp"
#include "checker/model/outcome.hpp"
#include "checker/support/units.hpp"
#include "contract/contract.hpp"

namespace memcontract::check {

using contract::Contract;
using contract::HeapModel;
using contract::Pad;
using contract::Position;
using contract::Severity;
using contract::Target;
using contract::TypePromise;
using contract::Waiver;
using diff::TypePair;
using model::Allocation;
using model::Api;
using model::Baseline;
using model::Basis;
using model::Judgement;
using model::Limit;
using model::LimitKind;
using model::Outcome;
using model::Snapshot;
using model::Type;
using model::TypeUse;
using support::bytes_text;

}  // namespace memcontract::check
