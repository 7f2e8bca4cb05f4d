#include "checker/compare/renames.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace memcontract::compare {
namespace {

using code::Symbol;
using support::Index;
using Pairs = std::vector<Both<Index>>;
using Words = std::vector<std::string>;

/// `ui_iconCreate` has "ui", "icon" and "create".
Words words_of(std::string_view name) {
  Words words(1);
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto letter = static_cast<unsigned char>(name[i]);
    const bool starts_word =
        i > 0 && std::isupper(letter) != 0 && std::islower(static_cast<unsigned char>(name[i - 1])) != 0;
    if ((std::isalnum(letter) == 0 || starts_word) && !words.back().empty()) words.emplace_back();
    if (std::isalnum(letter) != 0) words.back() += static_cast<char>(std::tolower(letter));
  }
  return words;
}

/// The project's functions without a counterpart, by their C type.
std::map<std::uint32_t, Both<std::vector<Index>>> unmatched(Both<const code::Program*> programs,
                                                            const Counterparts& known) {
  std::map<std::uint32_t, Both<std::vector<Index>>> by_type;
  for (const Side side : both_sides) {
    for (Index index = 0; index < known[side].size(); ++index) {
      const Symbol& own = programs[side]->symbols[index];
      if (known[side][index] == support::no_index && own.is_read() && !own.in_library && own.line != 0)
        by_type[own.signature][side].push_back(index);
    }
  }
  return by_type;
}

/// Keeps those of which neither function is in another.
Pairs unambiguous(Pairs pairs) {
  Both<std::map<Index, std::set<Index>>> partners;
  for (const Both<Index> pair : pairs) {
    for (const Side side : both_sides) partners[side][pair[side]].insert(pair[other(side)]);
  }
  pairs.clear();
  for (const auto& [then, now] : partners.then) {
    if (now.size() == 1 && partners.now[*now.begin()].size() == 1) pairs.push_back({then, *now.begin()});
  }
  return pairs;
}

/// The share of their instructions that two functions have in common, whatever the numbers in them.
bool are_much_alike(const Symbol& one, const Symbol& other) {
  std::map<code::Op, Both<std::size_t>> counts;
  for (const code::Instruction& x : one.instructions) ++counts[x.op].then;
  for (const code::Instruction& x : other.instructions) ++counts[x.op].now;
  std::size_t shared = 0;
  for (const auto& [op, count] : counts) shared += std::min(count.then, count.now);
  return 2 * shared >= std::max(one.instructions.size(), other.instructions.size());
}

}  // namespace

Pairs with_affix_changed(Both<const code::Program*> programs, const Counterparts& known) {
  constexpr std::size_t longest_affix = 2;  // words
  constexpr std::size_t fewest_in_a_sweep = 3;
  // By what stands in the place of what, the pairs whose other words agree.
  std::map<std::tuple<bool, Words, Words>, Pairs> by_exchange;
  for (const auto& [type, functions] : unmatched(programs, known)) {
    std::map<std::pair<bool, Words>, Both<std::vector<std::pair<Index, Words>>>> by_stem;
    for (const Side side : both_sides) {
      for (const Index index : functions[side]) {
        const Words words = words_of(programs[side]->symbols[index].name);
        for (std::size_t length = 0; length <= longest_affix && length < words.size(); ++length) {
          const auto cut = static_cast<std::ptrdiff_t>(length);
          by_stem[{true, {words.begin() + cut, words.end()}}][side].push_back(
              {index, {words.begin(), words.begin() + cut}});
          by_stem[{false, {words.begin(), words.end() - cut}}][side].push_back(
              {index, {words.end() - cut, words.end()}});
        }
      }
    }
    for (const auto& [stem, named] : by_stem) {
      if (named.then.size() == 1 && named.now.size() == 1)
        by_exchange[{stem.first, named.then[0].second, named.now[0].second}].push_back(
            {named.then[0].first, named.now[0].first});
    }
  }
  Pairs found;
  for (const auto& [exchange, pairs] : by_exchange) {
    const bool is_only_added = std::get<1>(exchange).empty() || std::get<2>(exchange).empty();
    for (const Both<Index> pair : pairs) {
      const bool is_likely = is_only_added || pairs.size() >= fewest_in_a_sweep;
      if (is_likely && are_much_alike(programs.then->symbols[pair.then], programs.now->symbols[pair.now]))
        found.push_back(pair);
    }
  }
  return unambiguous(std::move(found));
}

Pairs renamed_and_edited(Both<const code::Program*> programs, const Counterparts& known) {
  // A word that most names may have tells nothing.
  static const std::set<std::string> verbs = {"new",  "create", "make", "alloc", "init",
                                              "open", "get",    "set",  "free",  "start"};
  std::map<std::pair<std::string_view, std::string>, int>
      uses;  // by file and word, among the functions that stay
  for (Index index = 0; index < known.now.size(); ++index) {
    const Symbol& own = programs.now->symbols[index];
    if (known.now[index] == support::no_index || !own.is_read() || own.in_library) continue;
    for (std::string& word : words_of(own.name)) ++uses[{own.file, std::move(word)}];
  }
  Pairs found;
  for (const auto& [type, functions] : unmatched(programs, known)) {
    std::multimap<std::pair<std::string_view, std::string>, Index> by_word;
    for (const Index index : functions.then) {
      const Symbol& was = programs.then->symbols[index];
      for (std::string& word : words_of(was.name)) by_word.insert({{was.file, std::move(word)}, index});
    }
    for (const Index index : functions.now) {
      const Symbol& now = programs.now->symbols[index];
      const bool takes_record = std::ranges::any_of(now.parameters, [](const code::Parameter& each) {
        return !each.pointee.empty() && each.pointee != "void";
      });
      for (const std::string& word : words_of(now.name)) {
        const std::pair<std::string_view, std::string> key = {now.file, word};
        if (verbs.contains(word) || by_word.count(key) != 1 || (uses.contains(key) && !takes_record))
          continue;
        const Symbol& was = programs.then->symbols[by_word.find(key)->second];
        if (are_much_alike(was, now) && std::ranges::equal(was.parameters, now.parameters, {},
                                                           &code::Parameter::name, &code::Parameter::name))
          found.push_back({by_word.find(key)->second, index});
      }
    }
  }
  return unambiguous(std::move(found));
}

}  // namespace memcontract::compare
