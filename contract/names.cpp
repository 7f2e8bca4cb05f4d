#include "contract/names.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace memcontract::contract {
namespace {

std::vector<std::string_view> path_parts(std::string_view path) {
  std::vector<std::string_view> parts;
  if (path.starts_with('/')) parts.emplace_back();
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    if (!part.empty() && part != ".") parts.push_back(part);
    path.remove_prefix(std::min(path.size(), part.size() + 1));
  }
  return parts;
}

// Insertions, deletions, changes and swaps of neighbours. Letter case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::size_t> older(b.size() + 1), last(b.size() + 1), row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min(row[j], older[j - 2] + 1);
    }
    older.swap(last);
    last.swap(row);
  }
  return last.back();
}

}  // namespace

// Not fnmatch: `[` and `?` are ordinary characters in the names of C++ types.
bool name_matches(std::string_view pattern, std::string_view name) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  while ((star = pattern.find('*')) != std::string_view::npos) {
    const std::size_t found = name.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return name.ends_with(pattern);
}

bool path_matches(std::string_view pattern, std::string_view path) {
  const auto parts = path_parts(path);
  // reached[n]: the pattern so far can match the first n parts.
  std::vector<bool> reached(parts.size() + 1);
  reached[0] = !pattern.empty();
  const auto cross_folders = [&] {
    std::fill(std::find(reached.begin(), reached.end(), true), reached.end(), true);
  };
  for (const std::string_view wanted : path_parts(pattern)) {
    if (wanted.starts_with("**")) cross_folders();
    if (wanted == "**") continue;
    for (std::size_t n = parts.size(); n > 0; --n) {
      // A single star stands for a name, and never for the way out of the project.
      const bool is_way_out = parts[n - 1] == ".." && wanted != "..";
      reached[n] = reached[n - 1] && !is_way_out && name_matches(wanted, parts[n - 1]);
    }
    reached[0] = false;
    if (wanted.ends_with("**")) cross_folders();
  }
  return std::find(reached.begin(), reached.end(), true) != reached.end();
}

bool any_path_matches(const std::vector<std::string>& patterns, std::string_view path) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return path_matches(pattern, path); });
}

bool is_identifier(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

std::optional<std::string> closest_name(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr std::size_t most_edits = 8;
  std::optional<std::string> best;
  std::size_t limit = std::clamp<std::size_t>((word.size() + 1) / 3, 1, most_edits) + 1;
  for (const std::string& candidate : candidates) {
    if (std::max(word.size(), candidate.size()) - std::min(word.size(), candidate.size()) >= limit) continue;
    const std::size_t distance = edit_distance(word, candidate);
    if (distance < limit) {
      limit = distance;
      best = candidate;
    }
  }
  return best;
}

}  // namespace memcontract::contract
