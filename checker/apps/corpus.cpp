#include "checker/apps/corpus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <unordered_set>

#include "contract/libraries.hpp"

namespace memcontract::apps {
namespace {

constexpr std::int64_t steps_for_a_call = 30'000'000;
constexpr std::int64_t steps_for_a_script = 500'000'000;
constexpr std::size_t most_walked_scripts = 20'000;

std::string_view script_file(std::string_view name) {
  return std::ranges::find(contract::script_files(), name, &contract::EmbeddedFile::name)->text;
}

/// Without comments and empty lines, and with each continuation joined to its line.
std::vector<std::string> entries_of(std::string_view text) {
  std::vector<std::string> entries;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("  ") && !entries.empty()) {
      entries.back() += '\n' + line.substr(2);
    } else if (!line.empty() && !line.starts_with('#')) {
      entries.push_back(line);
    }
  }
  return entries;
}

std::string repeated(std::string script, int times) {
  constexpr std::string_view open = "«";
  constexpr std::string_view close = "»";
  for (std::size_t first = 0; (first = script.find(open, first)) != std::string::npos;) {
    const std::size_t end = script.find(close, first);
    const std::string part = script.substr(first + open.size(), end - first - open.size());
    std::string all;
    for (int number = 0; number < times; ++number)
      all += contract::with_placeholder_filled(part, "§", std::to_string(number));
    script.replace(first, end + close.size() - first, all);
  }
  return script;
}

std::vector<std::string> with_each_size(const std::vector<std::string>& entries) {
  std::vector<std::string> sized;
  for (const std::string& entry : entries) {
    for (const char* size : {"12", "40", "130", "400", "1300", "4000"}) {
      sized.push_back(contract::with_placeholder_filled(entry, "¤", size));
      if (sized.back() == entry) break;
    }
  }
  return sized;
}

/// Engines keep a table of lines, or an instruction for each.
std::string over_many_lines(std::string script) {
  for (const auto& [brace, broken] : {std::pair("){", ")\n{"), {"{", "{\n"}, {"}", "\n}"}})
    script = contract::with_placeholder_filled(script, brace, broken);
  return script;
}

class Corpus {
 public:
  explicit Corpus(Session& session) : session_(session) {
    for (const std::string& entry : entries_of(script_file("calls.txt"))) {
      std::istringstream words(entry);
      std::string kind;
      std::string name;
      std::string rest;
      words >> kind;
      if (kind == "receiver") words >> name;
      std::getline(words >> std::ws, rest);
      if (kind == "arguments") argument_lists_.push_back(rest);
      if (kind == "receiver") receivers_[name] = rest;
      if (kind == "hidden") hidden_.push_back(rest);
    }
  }

  std::vector<Script> gather() {
    add({"0;", "", steps_for_a_call});
    for (const auto& [name, text] : contract::script_files()) {
      if (name != "calls.txt" && name != "walk.js") add_file(name, text);
    }
    add_globals();
    for (const std::string& value : hidden_) add_members(value, properties_of(value, Inherited::yes));
    return std::move(scripts_);
  }

 private:
  enum class Inherited { no, yes };

  struct Property {
    std::string name;
    char kind = 'v';  ///< as walk.js gives it
    int length = 0;
  };

  void add(Script script) {
    if (seen_.insert(script.text).second) scripts_.push_back(std::move(script));
  }

  void add_walked(std::string text, Purpose purpose = Purpose::any_outcome) {
    if (scripts_.size() < most_walked_scripts) add({std::move(text), "", steps_for_a_call, purpose});
  }

  void add_file(std::string_view name, std::string_view text) {
    if (name.ends_with(".js"))
      return add({std::string(text), fmt::format("the built-in app {}", name), steps_for_a_script,
                  Purpose::to_succeed});
    const bool is_syntax = name.ends_with("syntax.txt");
    for (const std::string& entry : with_each_size(entries_of(text))) {
      for (const int times : {1, 8, 16, 100}) {
        add_written(repeated(entry, times));
        if (is_syntax) add_only_compiled(repeated(entry, times));
      }
      // An error keeps the calls that led to it.
      if (name.ends_with("errors.txt"))
        add_written(fmt::format("function outer(){{{}\n}}outer()", repeated(entry, 1)));
      // A buffer of bytecode doubles, so a longer instruction shows only at some lengths. These are half a
      // doubling apart.
      for (const int times : {7, 10}) {
        if (is_syntax) add_only_compiled(repeated("«" + over_many_lines(repeated(entry, 1)) + "\n;»", times));
      }
    }
  }

  void add_only_compiled(const std::string& script) {
    add_written(fmt::format("function f(){{{}\n}}", script));
  }

  void add_written(const std::string& script) {
    add({script, "", steps_for_a_script,
         script.starts_with("throw ") ? Purpose::any_outcome : Purpose::to_succeed});
  }

  /// None if the engine has no such object. The names come from the code under test, so only plain ones are
  /// used.
  std::vector<Property> properties_of(const std::string& object, Inherited inherited) {
    if (scripts_.size() >= most_walked_scripts) return {};
    const ScriptRun run =
        session_.run(fmt::format("{}({},{})", script_file("walk.js"), object, inherited == Inherited::yes),
                     steps_for_a_script);
    std::vector<Property> found;
    std::istringstream lines(run.outcome == RunOutcome::ok ? run.result : "");
    for (std::string line; std::getline(lines, line);) {
      Property property;
      std::istringstream(line) >> property.name >> property.kind >> property.length;
      const auto is_of_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$'; };
      const bool is_plain = !property.name.empty() &&
                            std::isdigit(static_cast<unsigned char>(property.name[0])) == 0 &&
                            std::ranges::all_of(property.name, is_of_name);
      if (is_plain && property.name != "constructor") found.push_back(std::move(property));
    }
    return found;
  }

  void add_calls(const std::string& callee, const Property& function) {
    const bool takes_nothing = function.length == 0 && knows_lengths_;
    for (const std::string& arguments :
         std::span(argument_lists_).first(takes_nothing ? 2 : argument_lists_.size()))
      add_walked(fmt::format("{}({})", callee, arguments));
  }

  void add_members(const std::string& object, const std::vector<Property>& properties) {
    for (const Property& property : properties) {
      const std::string member = object + '.' + property.name;
      add_walked(member);
      if (property.kind == 'f') add_calls(member, property);
    }
  }

  /// Listing an object makes some engines build all of its properties. The result is 0, so that a new one is
  /// a cost. No app lists the global object, or every new global would be one.
  void add_listings(const std::string& object) {
    add_walked(fmt::format("Object.getOwnPropertyNames({});0", object), Purpose::listing);
    add_walked(fmt::format("for(var k in {});", object), Purpose::listing);
  }

  void add_constructor(const Property& function) {
    const std::string prototype = function.name + ".prototype";
    const auto listed = receivers_.find(function.name);
    const std::string receiver =
        listed != receivers_.end() ? listed->second : fmt::format("new {}()", function.name);
    add_calls("new " + function.name, {.length = 1});
    add_listings(prototype);
    add_listings(receiver);
    add_members(receiver,
                properties_of(prototype, listed != receivers_.end() ? Inherited::yes : Inherited::no));
  }

  void add_globals() {
    std::vector<Property> globals;
    for (const char* global : {"globalThis", "global", "this"}) {
      if (globals.empty()) globals = properties_of(global, Inherited::no);
    }
    knows_lengths_ = std::ranges::any_of(globals, [](const Property& global) { return global.length > 0; });

    for (const Property& global : globals) {
      add_walked(global.name);
      if (global.kind == 'f') add_calls(global.name, global);
      const bool is_constructor =
          global.kind == 'f' && std::isupper(static_cast<unsigned char>(global.name[0])) != 0;
      const bool is_global_object = global.name == "globalThis" || global.name == "global";
      if (is_constructor) add_constructor(global);
      if (!is_constructor && (global.kind != 'o' || is_global_object)) continue;
      add_listings(global.name);
      add_members(global.name, properties_of(global.name, Inherited::no));
    }
  }

  Session& session_;
  std::vector<std::string> argument_lists_;
  std::map<std::string, std::string> receivers_;
  std::vector<std::string> hidden_;
  bool knows_lengths_ = true;
  std::unordered_set<std::string> seen_;
  std::vector<Script> scripts_;
};

}  // namespace

std::vector<Script> built_in_scripts(Session& session) {
  return Corpus(session).gather();
}

}  // namespace memcontract::apps
