// A type's old and new fields as one table, which has a row for each field of either side.
#pragma once

#include <string>

#include "checker/diff/diff.hpp"
#include "checker/report/colour.hpp"

namespace memcontract::report {

/// Every field in the new order, with a removed one after the field that it followed.
std::vector<diff::FieldPair> field_rows(const diff::TypeChange& change);

/// The old fields beside the new, each line indented. A sign marks every change, so colour adds nothing that
/// plain text lacks. The type must be in both builds.
std::string side_by_side(const diff::TypeChange& change, Colour colour);

}  // namespace memcontract::report
