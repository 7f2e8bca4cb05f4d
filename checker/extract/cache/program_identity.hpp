// What wrote a cache. Every copy of one build of this program has the same identity, wherever it is unpacked.
#pragma once

#include "checker/support/hash.hpp"

namespace memcontract::extract {

/// Of this program and its scanner.
support::Digest program_identity();

}  // namespace memcontract::extract
