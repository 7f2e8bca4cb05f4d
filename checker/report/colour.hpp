// Whether text may hold ANSI colours. The caller knows where the text goes; a renderer never asks the
// terminal.
#pragma once

namespace memcontract::report {

enum class Colour { off, on };

}  // namespace memcontract::report
