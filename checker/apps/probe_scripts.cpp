#include "checker/apps/probe_scripts.hpp"

#include <fmt/format.h>

#include <vector>

namespace memcontract::apps {
namespace {

// An engine with ropes still copies when it appends so short a piece to so short a string.
constexpr int piece_length = 400;
constexpr int pieces = 16;
constexpr Bytes mark_length = Bytes{piece_length} * pieces;
constexpr Bytes largest_string_header = 128;

}  // namespace

/// `i` has four digits throughout, so that every item is as large. The holder is filled first, since one that
/// grew would add to the price.
std::string probe_and_holder(const contract::Probe& probe, int room) {
  return fmt::format("{}\n;function $item(i){{return (\n{}\n)}}\nvar $held=[{}],$k;\n", probe.setup,
                     probe.each, fmt::join(std::vector<int>(room), ","));
}

bool is_mark(Bytes request) {
  return request >= mark_length && request < mark_length + largest_string_header;
}

// Some engines collect when an object is made, and some only after an allocation. So garbage is surely gone
// by the second mark of a pair.
std::string marked_script(const contract::Probe& probe) {
  return fmt::format(R"({}var $piece="{}",$long=$piece,$temporary;
for($k=2;$k<{};$k++)$long+=$piece;
function $mark(){{
  if(typeof gc==="function")gc();else if(typeof Duktape==="object")Duktape.gc();
  $temporary={{}};$temporary=0;
  $temporary=$long+$piece;$temporary=0;
  $temporary=$long+$piece;$temporary=0;
}}
for($k=0;$k<={};$k++){{if($k)$held[$k-1]=$item(999+$k);$mark()}}
0;
)",
                     probe_and_holder(probe, marked_items), std::string(piece_length, '.'), pieces,
                     marked_items);
}

std::string holding_script(const contract::Probe& probe, int items, int room) {
  return fmt::format("{}for($k=1000;$k<{};$k++)$held[$k-1000]=$item($k);\n0;\n",
                     probe_and_holder(probe, room), 1000 + items);
}

// Running out of memory is a RangeError, an Error or an InternalError, where it can be caught at all.
std::string absence_script(const contract::Probe& probe) {
  return fmt::format(R"(var $has;
try{{$has=(
{}
)}}catch($e){{$has=!$e||!($e.name==="ReferenceError"||$e.name==="TypeError"||$e.name==="SyntaxError")}}
if($has)throw 1;
0;
)",
                     probe.needs);
}

}  // namespace memcontract::apps
