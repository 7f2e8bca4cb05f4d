#include "checker/extract/cache/moved_lines.hpp"

#include <algorithm>
#include <utility>

#include "checker/code/encoding.hpp"

namespace memcontract::extract {
namespace {

const Edit* edit_of(const std::string& file, const MovedLines& moved) {
  const auto found = moved.find(file);
  return found == moved.end() ? nullptr : found->second;
}

void move_code(const MovedLines& moved, CachedUnit& unit) {
  // A file's name is in the encoded code if anything there is from that file.
  const auto is_named = [&](const auto& file) { return unit.code.find(file.first) != std::string::npos; };
  if (std::ranges::none_of(moved, is_named)) return;
  code::Program program = code::decode(unit.code);
  for (code::Symbol& symbol : program.symbols) {
    const Edit* edit = edit_of(symbol.file, moved);
    if (edit == nullptr) continue;
    symbol.line = edit->moved(symbol.line);
    for (code::Instruction& instruction : symbol.instructions)
      instruction.line = edit->moved(instruction.line);
    for (code::Loop& loop : symbol.loops) loop.line = edit->moved(loop.line);
  }
  for (code::TypeSize& size : program.sizes) {
    if (const Edit* edit = edit_of(size.type.file, moved)) size.line = edit->moved(size.line);
  }
  unit.code = code::encode(program);
  unit.code_digest = support::Hasher().add(unit.code_digest).add(unit.code).digest();
  unit.stored_code = {};
}

void move_scan(const MovedLines& moved, Scan& scan) {
  scan.frames.reset();
  for (auto& [file, functions] : scan.digested_lines) {
    const Edit* edit = edit_of(file, moved);
    if (edit == nullptr) continue;
    for (const auto& [first, last] : std::exchange(functions, {}))
      functions.emplace(edit->moved(first), edit->moved(last));
  }
}

void move_types(const MovedLines& moved, CachedProbe& probe, Cache& cache) {
  for (support::Index& index : probe.types) {
    const Edit* edit = edit_of(cache.types[index].type.file, moved);
    if (edit == nullptr) continue;
    DebugType copy = cache.types[index];
    copy.type.line = static_cast<int>(edit->moved(copy.type.line));
    for (model::Field& field : copy.type.fields) field.line = static_cast<int>(edit->moved(field.line));
    index = cache.add_type(copy);
  }
}

}  // namespace

bool move_lines(const MovedLines& moved, CachedUnit& unit, Cache& cache) {
  if (!cache.load_code(unit)) return false;
  move_code(moved, unit);
  move_scan(moved, unit.scan);
  unit.stored_scan = {};
  std::erase_if(unit.probes, [&](const auto& probe) {
    return std::ranges::any_of(probe.second.split_files,
                               [&](const std::string& file) { return moved.contains(file); });
  });
  for (auto& [plain_keys, probe] : unit.probes) move_types(moved, probe, cache);
  return true;
}

}  // namespace memcontract::extract
