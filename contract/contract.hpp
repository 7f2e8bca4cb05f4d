// The contract as people wrote it, checked and with its paths resolved. Each entry keeps its line, so that
// a finding can point at it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contract/heap_model.hpp"
#include "contract/rules.hpp"
#include "contract/waiver.hpp"

namespace memcontract::contract {

namespace yaml {
struct Value;
}

enum class Pad { none, in_struct, at_allocation };

/// One entry of `types`.
struct TypePromise {
  std::string key;  ///< a name, or a pattern with `*`
  std::optional<Bytes> budget;
  Pad pad = Pad::none;
  bool frozen = false;
  bool internal = false;
  std::vector<std::string> was;  ///< names in earlier releases
  std::string type;              ///< the C name or pattern: the key, unless `type:` gives another
  std::string file;              ///< empty, or a path pattern for the declaring file
  Position position;
  /// The size promised to each generation that has the type; `budget` is the smallest. Empty: one for all.
  std::map<std::string, Bytes> generations;

  [[nodiscard]] bool is_pattern() const { return type.find('*') != std::string::npos; }
};

/// One entry of `allocators`, in a contract or a platform. Arguments count from 1.
struct Allocator {
  std::string name;
  int size = 1;  ///< 0, as for the others: there is no such argument
  int count = 0;
  std::optional<HeapModel> heap;  ///< unset: the target's heap
  bool internal = false;
  Position position;
  int string = 0;     ///< the one that is copied
  int frees = 0;      ///< the block that is given back, or with a size replaced
  int longest = 0;    ///< it limits the length of the copy
  int alignment = 0;  ///< a large one can cost nearly as many bytes again
  int output = 0;     ///< where the block's address is written, if it is not returned
  int caps = 0;       ///< flags that say which kind of memory is wanted
  int pool = 0;       ///< the heap object that it takes from
  int retains = 0;    ///< the cell that gets one more reference
  int releases = 0;   ///< the cell that loses one, and goes back to its pool with the last
  std::string item;   ///< it has no size, and takes one cell of this type from a pool
  bool zeroes = false;
  Bytes cell = 0;    ///< it has a size, but hands out no more than this; 0 if the contract does not say
  Bytes prefix = 0;  ///< what it adds to each request before its heap sees it
  /// The same, as a shipped platform knows it. Numbers that a contract gives for a heap include it already.
  Bytes shipped_prefix = 0;
  std::string from;  ///< the heap that it takes from; empty if that is not known
  /// By a flag of `caps`, the others that any memory with that flag has too.
  std::map<std::uint64_t, std::uint64_t> implied_caps;
  std::uint64_t ample_caps =
      0;  ///< flags that ask for plentiful memory, so that a request without them takes scarcer

  enum class Origin { contract, own_platform, shipped };
  Origin origin = Origin::contract;
  /// How many it takes, which tells it from another project's function of that name; 0 for any number.
  int arguments = 0;
  bool listed_only = false;  ///< the name is so common that it counts only where its platform is listed

  [[nodiscard]] bool allocates() const { return size != 0 || string != 0; }
  [[nodiscard]] bool counts_cells() const { return !item.empty() || retains != 0 || releases != 0; }
  /// Whether one call can be of both, given that they have one name.
  [[nodiscard]] bool shares_calls_with(const Allocator& other) const {
    return arguments == 0 || other.arguments == 0 || arguments == other.arguments;
  }
  /// What a request costs through it, on its own heap or else the target's.
  [[nodiscard]] HeapModel prices(const HeapModel& of_target) const {
    HeapModel model = heap.value_or(of_target);
    const bool is_named = model.name != "custom" && model.name != HeapModel().name;
    model.header += prefix == 0 && is_named ? shipped_prefix : prefix;
    return model;
  }
};

/// One entry of `apis`, `stack` or `library_stack`.
struct ApiPromise {
  std::string key;  ///< a function's name, or a pattern with `*`
  std::optional<Bytes> budget;
  Position position;
};

/// One entry of `calls`. Both sides may be patterns.
struct CallTargets {
  std::string caller;
  std::vector<std::string> callees;
  Position position;
};

/// One entry of `groups`: how many of each type did a job, and how many do it now.
struct Rework {
  std::string name;
  std::map<std::string, std::int64_t> was;
  std::map<std::string, std::int64_t> now;
  Position position;
};

/// `static_ram`.
struct RamPromise {
  std::optional<Bytes> budget;
  Position position;
};

/// How much worse than in a release a measured figure may be: bytes, or a share of that release's figure.
struct Margin {
  Bytes bytes = 0;
  double percent = 0;

  [[nodiscard]] Bytes of(Bytes figure) const {
    return bytes + static_cast<Bytes>(static_cast<double>(figure) * percent / 100);
  }
  bool operator==(const Margin&) const = default;
};

/// How the size of a heap is found.
enum class HeapSource { between_symbols, symbol, section, served, argument, request, printed, trace };

/// The key that chooses it in a contract.
const std::string& key_of(HeapSource source);

/// A heap's `to`, where it runs up to an end of RAM that no symbol marks.
inline constexpr std::string_view unknown_end = "end of RAM";

/// What stands for the figure in a heap's `prints`.
inline constexpr std::string_view printed_bytes = "{bytes}";

/// The arguments by which a function is given a heap. They count from 1, and 0 is none.
struct HeapArguments {
  int start = 0;
  int size = 0;
  int end = 0;
  std::string member;  ///< `record.field`, if `size` points to a record that has the size
  std::string caller;  ///< empty: the calls in all functions
  /// By a function that the caller calls, the number or the enumerator that it is taken to return.
  std::map<std::string, std::string> given;

  bool operator==(const HeapArguments&) const = default;
};

/// One entry of `heaps`.
struct HeapPromise {
  std::string name;
  HeapSource source = HeapSource::symbol;
  std::string place;              ///< the first symbol, the array, the section, or the function
  std::string end;                ///< the symbol at which it ends; empty for `unknown_end`
  std::vector<std::string> less;  ///< symbols whose values are sizes that are kept back before that end
  std::vector<std::string> run;
  std::string prints;
  int timeout = 300;            ///< seconds
  std::filesystem::path trace;  ///< absolute
  std::string item;             ///< for a pool, the type that it is counted in
  Margin margin;
  std::vector<std::string> apps;  ///< names and patterns of the workloads and field traces that live in it
  Position position;
  HeapArguments arguments;

  [[nodiscard]] bool is_in_code() const {
    return source == HeapSource::served || source == HeapSource::argument;
  }
  [[nodiscard]] bool is_in_elf() const { return source <= HeapSource::section; }
  [[nodiscard]] bool needs_run() const { return source >= HeapSource::printed; }
};

/// One entry of `ram`: addresses that are RAM, where the ELF file does not show it.
struct RamRange {
  std::string name;
  Bytes address = 0;
  Bytes size = 0;
};

/// One entry of `workloads`. It has `run` or `trace`, or else it is a script for the machine.
struct Workload {
  std::string name;
  std::vector<std::string> run;
  std::filesystem::path trace;  ///< absolute
  std::string target;           ///< empty: every target
  std::optional<Bytes> budget;  ///< on the high-water mark
  std::optional<Bytes> heap;    ///< what `{heap}` in `run` stands for, outside a sweep
  Margin live_peak;
  Margin high_water = {1024};
  int timeout = 300;  ///< seconds
  Position position;
  bool fit = false;
  std::string unmatched_files;  ///< its `files`, if that matches nothing; otherwise each file is a workload

  std::filesystem::path script;  ///< absolute; set if it has neither `run` nor `trace`

  [[nodiscard]] bool is_on_machine() const { return run.empty() && trace.empty(); }
  [[nodiscard]] bool is_of(std::string_view target_name) const {
    return target.empty() || target == target_name;
  }
};

/// What stands for a heap's size in a command.
inline constexpr std::string_view heap_placeholder = "{heap}";
bool has_placeholder(const std::vector<std::string>& command, std::string_view placeholder);
std::string with_placeholder_filled(std::string word, std::string_view placeholder, const std::string& value);

/// One JavaScript operation to price.
struct Probe {
  std::string name;
  std::string what;   ///< a noun phrase, such as "a bound function"
  std::string each;   ///< an expression that makes one item; `i` is a different number each time
  std::string setup;  ///< statements that run first
  std::string needs;  ///< an expression that is false or throws on an engine without the feature
  Position position;  ///< line 0 for a built-in one
};

struct Prices {
  std::vector<std::string> run;  ///< empty: the machine runs the probes
  std::vector<Probe> probes;     ///< the built-in ones, and then the contract's
  std::string target;            ///< empty: every target
  Bytes heap = 1 << 20;
  Margin margin;     ///< on all figures but an item's own price
  int timeout = 60;  ///< seconds, for one run
  int items = 32;    ///< an estimate sets this many against twice as many
  Position position;
};

/// `engine`. A listed platform that has a driver is run without it.
struct EngineSettings {
  std::string start;                 ///< the firmware's function that makes the engine, or adds its bindings
  std::string jobs;                  ///< and one that runs its timers after each script
  std::filesystem::path driver;      ///< absolute; empty: the platform's
  std::vector<std::string> scripts;  ///< relative to the contract's folder
  std::string unmatched_scripts;     ///< a pattern that matches nothing
  std::string target;                ///< empty: every target
  Position position;                 ///< line 0 if the contract has no such key
};

/// Heap that is held back, and granted to apps that were built for an older release.
struct Reserve {
  struct Grant {
    Bytes bytes = 0;
    Position position;
  };
  Bytes total = 0;
  std::map<std::string, Grant> grants;  ///< by release
  Position position;

  [[nodiscard]] bool is_set() const { return position.line != 0; }
  [[nodiscard]] Bytes grant(const std::string& release) const {
    const auto found = grants.find(release);
    return found == grants.end() ? 0 : found->second.bytes;
  }
};

/// One entry of a target's `outputs`, or of `api_headers`.
struct PathPattern {
  std::string pattern;
  Position position;
};

struct Target {
  std::string name;
  std::filesystem::path build;             ///< absolute: a compile database or its folder; empty: `elf` alone
  std::vector<std::filesystem::path> elf;  ///< absolute
  HeapModel heap;
  std::vector<TypePromise> types;        ///< the contract's `types` with this target's overrides applied
  std::optional<RamPromise> static_ram;  ///< its own, or else the contract's
  std::vector<ApiPromise> stack;         ///< entry points: its own, or else the contract's
  Position position;
  std::vector<std::string> configure;  ///< the command that makes `build` in a fresh checkout
  std::vector<PathPattern> outputs;    ///< which entries of `build` are the target's; empty: all
  /// What `--elf` names, even where it replaces no `elf`. It tells which configuration was built.
  std::vector<std::filesystem::path> named_elf;
  std::vector<std::string> generations;  ///< those of the contract's that it runs apps of
  std::vector<HeapPromise> heaps;        ///< its own, or else the contract's
  std::vector<RamRange> ram;             ///< likewise

  /// Without the heaps and the static RAM that only a linked program can show.
  [[nodiscard]] Target unlinked() const;
};

struct FileText {
  std::string name;  ///< what errors call it
  std::string bytes;
};

/// Gives a file that a contract names, by its absolute path; nothing if there is none.
using OpenFile = std::function<std::optional<FileText>(const std::filesystem::path&)>;

/// The OpenFile of the files on disk. Throws InputError past 1 MiB.
std::optional<FileText> open_on_disk(const std::filesystem::path& file);

/// Whether a build defines or uses a function or a variable that matches a name or a pattern.
using HasSymbol = std::function<bool(const std::string& pattern)>;

/// The symbols that tell a platform from all others.
struct Recognition {
  std::vector<std::string> all;
  std::vector<std::string> any;
  std::vector<std::string> none;

  /// False if it names nothing that has to be there.
  [[nodiscard]] bool holds(const HasSymbol& has) const;
};

/// A heap model, and the builds that it is right for.
struct HeapChoice {
  HeapModel model;
  std::optional<Recognition> when;  ///< unset: all
  bool needs_run = false;           ///< it only names what a run of the allocator shows
};

/// Two calls that show what an allocator's blocks cost. Each is a function and its arguments: numbers, or
/// `memory`, `size` and `end` of a heap, the `pool` object, and the `request`.
struct AllocatorTrial {
  std::vector<std::string> start;  ///< if it takes no `pool`, it returns it
  std::vector<std::string> take;
};

/// One entry of `platforms`. `platform.hpp` reads them.
struct Platform {
  std::string name;
  std::string key;    ///< as `platforms` names it: a shipped one's name, or the path of the user's file
  Position position;  ///< of that key
  std::string text;   ///< of the user's file; empty for a shipped one
  std::vector<std::string> versions;  ///< of its source, which the facts were read in
  Recognition recognise;
  std::vector<Allocator> allocators;
  std::vector<FileText> library;  ///< the user's own models of functions without source
  std::string driver;             ///< of a shipped engine: the name of a file in `platforms/drivers`
  std::vector<HeapChoice> heap;   ///< the first that fits
  std::optional<AllocatorTrial> trial;
  std::vector<HeapPromise> heaps;
  std::vector<std::string> types;        ///< what its pools hold, where no `sizeof` reaches an allocator
  std::vector<std::string> api_headers;  ///< the ends of the paths of its public headers
  /// The functions and `record.field` that are given the functions which scripts call. They may be patterns.
  std::vector<std::string> bindings;

  [[nodiscard]] bool is_shipped() const { return text.empty(); }
  /// The first that the symbols alone show.
  [[nodiscard]] std::optional<HeapModel> heap_model(const HasSymbol& has) const;
};

/// What is covered without being named.
enum class Scope { all, apis };

struct Contract {
  std::filesystem::path file;       ///< as the user named it
  std::filesystem::path root;       ///< absolute, links resolved: the folder that holds the file
  std::filesystem::path baselines;  ///< absolute
  std::vector<Target> targets;
  std::map<std::string, std::string> retired;  ///< release to reason
  std::vector<std::string> exclude;
  std::vector<Platform> platforms;
  std::vector<Allocator> allocators;     ///< its own; see known_allocators()
  std::vector<std::string> generations;  ///< oldest first
  std::vector<ApiPromise> apis;          ///< with the names in `api_list`
  std::vector<PathPattern> api_headers;
  Scope scope = Scope::all;
  std::vector<CallTargets> calls;
  std::vector<Rework> groups;
  std::vector<ApiPromise> library_stack;  ///< what functions without sources take; each has a budget
  std::vector<Workload> workloads;
  std::optional<Prices> prices;
  EngineSettings engine;
  std::filesystem::path field_traces;  ///< absolute, or empty
  Reserve reserve;
  std::map<std::string, Severity> rules;
  std::vector<Waiver> waivers;
  std::vector<std::string> lines;  ///< the file's text, for excerpts
  /// The YAML as it was written, for comparing contracts. Null if the contract was not read from text.
  std::shared_ptr<const yaml::Value> document;

  /// Null if it has none for the target.
  [[nodiscard]] const Prices* prices_of(const Target& target) const {
    return prices && (prices->target.empty() || prices->target == target.name) ? &*prices : nullptr;
  }

  /// The first listed platform that has a driver, or null.
  [[nodiscard]] const Platform* engine_platform() const;
  /// Whether the machine can be asked to run scripts on the target.
  [[nodiscard]] bool has_engine(const Target& target) const {
    return (!engine.driver.empty() || engine_platform() != nullptr) &&
           (engine.target.empty() || engine.target == target.name);
  }
  [[nodiscard]] std::vector<std::string> api_header_patterns() const;
};

/// The entry for a function: an exact key beats a pattern, and a longer pattern a shorter one. May be null.
const ApiPromise* promise_for(const std::vector<ApiPromise>& promises, std::string_view function);

/// Reads a contract, and the waivers file beside it. Throws InputError with the file, line, column and source
/// line.
Contract load_contract(const std::filesystem::path& file, KnownRules rules);

/// Reads a contract that is no file of its own. Errors call it `name`, and its paths start at `root`.
Contract parse_contract(std::string bytes, const std::string& name, const std::filesystem::path& root,
                        KnownRules rules, const OpenFile& open = open_on_disk);

/// The source line at `position` with a caret under its column, as compilers show it. No final line end.
std::string excerpt(const Contract& contract, Position position);

std::vector<std::string> target_names(const std::vector<Target>& targets);

/// The target called `name`, or all of them if it is empty. Throws InputError for an unknown name.
std::vector<const Target*> select_targets(const Contract& contract, std::string_view name);

}  // namespace memcontract::contract
