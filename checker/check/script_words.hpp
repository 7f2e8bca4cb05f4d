// How a finding speaks of a script.
#pragma once

#include <string>
#include <string_view>

#include "checker/model/scripts.hpp"

namespace memcontract::check {

/// With `\n` for each line end, and cut short if it is long.
std::string one_line(std::string_view text);

/// Its file's name, or else its text between backticks.
std::string script_label(const model::DearerScript& script);

/// "keeps 128 more bytes", which "than in release 1.0" can follow.
std::string rise_text(const model::DearerScript& script);

/// The figure that rise_text() speaks of.
const model::ScriptFigure& told_figure(const model::DearerScript& script);

/// "1,024 more bytes"
std::string more_bytes(Bytes bytes);

}  // namespace memcontract::check
