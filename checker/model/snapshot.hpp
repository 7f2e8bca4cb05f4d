// One build, measured. Every reader fills this model, and nothing after it needs to know which one did.
// Lists are sorted and paths inside the project are relative to it, so two checkouts give the same bytes.
#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <memory>
#include "checker/model/file_names.hpp"
#include "checker/model/heap_summary.hpp"
#include "checker/model/heaps.hpp"
#include "checker/model/link.hpp"
#include "checker/model/prices.hpp"
#include "checker/support/hash.hpp"
#include "contract/heap_model.hpp"

namespace memcontract::code {
struct Program;
}

namespace memcontract::model {

/// Points at a Type of the same snapshot. The file and size tell apart types that share a name.
struct TypeRef {
  std::string name;
  std::string file;
  Bytes size = 0;

  auto operator<=>(const TypeRef&) const = default;
};

struct Field {
  std::string name;
  std::string type;  ///< as C spells it
  std::int64_t offset_bits = 0;
  std::int64_t size_bits = 0;
  Bytes align = 1;  ///< what the field's type asks for, at most the outer type's alignment
  int line = 0;
  bool bit_field = false;
  bool flexible = false;          ///< a last array of no stated length, or of length 0
  bool implicit = false;          ///< a base class or a virtual table pointer
  bool nested = false;            ///< a member of an anonymous struct or union, so it cannot move alone
  Bytes element_size = 0;         ///< of an array; otherwise 0
  std::optional<TypeRef> record;  ///< the struct, union or class held by value, alone or as an array

  auto operator<=>(const Field&) const = default;
};

/// A field that the padding macros put somewhere else than the plain struct has it.
struct MovedField {
  std::string name;
  std::int64_t plain_offset_bits = 0;

  auto operator<=>(const MovedField&) const = default;
};

/// The padding that the macros added. It is not listed among the fields.
struct Padding {
  std::string key;   ///< the macro's first argument
  Bytes budget = 0;  ///< as the generated header had it
  Bytes used = 0;    ///< where the last padded field ends
  std::vector<MovedField> moved;

  auto operator<=>(const Padding&) const = default;
};

enum class TypeKind { class_type, struct_type, union_type };

/// The keyword, which is also what JSON holds.
std::string_view kind_name(TypeKind kind);

struct Type {
  /// The tag, or else the typedef; qualified in C++. A type with neither is named after its first use:
  /// `outer.member`, `typeof(variable)` or `*pointer_typedef`.
  std::string name;
  std::string file;
  int line = 0;
  Bytes size = 0;  ///< `sizeof`, padding included
  Bytes align = 1;
  TypeKind kind = TypeKind::struct_type;
  std::string function;  ///< for a type local to one
  std::vector<Field> fields;
  std::optional<Padding> padding;
  std::vector<std::string> aliases;  ///< typedef names
  bool certified = true;             ///< size and offsets are the firmware compiler's own
  std::string seen_in;               ///< a source file that sees the type with this layout
  /// "file:line" of code that clang could not read and that sees this type, so it may allocate it.
  std::string unread_use;
  bool align_derived = false;  ///< `align` is worked out from the fields, so packing can make it too high
  /// Of a type with several layouts: object files that have this one, and whose source is also compiled in
  /// another way, as for a bootloader and an app.
  std::vector<std::string> objects;

  [[nodiscard]] TypeRef ref() const { return {name, file, size}; }
  [[nodiscard]] bool is_called(std::string_view wanted) const;
  /// The flexible tail, or null.
  [[nodiscard]] const Field* tail() const;
  auto operator<=>(const Type&) const = default;
};

/// How often a type's size (or, with `member`, that member's offset) counts in an allocation's size.
/// Both counts are 0 where the type feeds the size in a way that is no plain multiple.
struct TypeUse {
  TypeRef type;
  std::string member;
  std::int64_t fixed = 0;
  std::int64_t per_item = 0;
  bool promised = false;  ///< a SIZEOF macro gave the type's promise, so its true size plays no part
  bool exact = false;     ///< a SIZEOF macro gave the true size

  auto operator<=>(const TypeUse&) const = default;
};

/// A call that asks for `fixed + n * per_item` bytes, rounded up to `round_to`. A call that chooses between
/// sizes is listed once for each.
struct Allocation {
  std::string file;
  int line = 0;
  std::string function;
  std::string allocator;  ///< the root allocator
  std::string via;        ///< the wrapper that the call goes through, if any
  std::string type;       ///< the main type, or empty for plain bytes
  Bytes fixed = 0;
  Bytes per_item = 0;
  Bytes round_to = 1;
  std::vector<Bytes> strides;  ///< with several variable lengths, each one's step; `per_item` divides them
  bool known = true;
  std::string reason;  ///< why it is not known
  std::vector<TypeUse> uses;
  Bytes overhead = 0;        ///< the part of `fixed` that the count of a `new[]` and a large alignment add
  bool in_library = false;   ///< the request itself is made inside a library that this call goes into
  std::string size;          ///< as an expression of its inputs, unless it is constant
  bool beyond_apis = false;  ///< the contract has `scope: apis`, and no API reaches it
  bool reads_private_data = false;  ///< it may depend on bytes that no baseline keeps
  std::string arena_of;             ///< if it gives apps a heap, the function that the heap names
  bool unlinked = false;            ///< the linker left its function out

  [[nodiscard]] bool is_out_of_scope() const { return beyond_apis || unlinked; }

  auto operator<=>(const Allocation&) const = default;
};

/// A call that is given a type's size and looks like an allocation, though its function is no known
/// allocator.
struct UnlistedAllocation {
  TypeRef type;
  std::string allocator;  ///< empty if the call goes through a pointer that has no name
  int argument = 0;       ///< the one with the size, from 1
  std::string file;
  int line = 0;

  auto operator<=>(const UnlistedAllocation&) const = default;
};

/// A product or sum of sizes, kept from overflowing: more than any device has is all the same.
Bytes saturated(Bytes bytes, std::int64_t times = 1);

/// One thing that a function does to the heap: a request, a call, or something that cannot be followed.
struct FootprintPart {
  int line = 0;
  Bytes bytes = 0;         ///< what it costs, `times` included
  std::int64_t times = 1;  ///< the iterations of the counted loops around it
  bool counted = false;    ///< it is on the costliest path through the function
  bool repeats = false;    ///< a loop of unknown count, or recursion, may run it any number of times
  std::string unbounded;   ///< why it has no bound, if the cause is here
  bool indirect = false;   ///< it is a call through a pointer that the contract's `calls` does not speak of
  int callee = -1;         ///< an earlier entry of Snapshot::footprints
  std::optional<Allocation> request;  ///< with no place of its own

  bool operator==(const FootprintPart&) const = default;
};

/// A function, called with certain arguments. APIs that call the same things share these.
struct Footprint {
  std::string function;
  std::string file;
  int line = 0;
  Bytes bytes = 0;
  bool bounded = true;
  std::vector<FootprintPart> parts;
  bool in_library = false;

  bool operator==(const Footprint&) const = default;
};

struct Api {
  std::string name;
  std::string file;
  int line = 0;
  /// The most heap that one call can ask for, priced by the heap model. If it is not bounded, that is with
  /// each unknown loop run once and each variable length 0.
  Bytes bytes = 0;
  bool bounded = true;
  bool offered = false;  ///< a header declares it
  int footprint = -1;    ///< none if it allocates nothing
  bool frees = false;    ///< it can give blocks back, so its peak may be below `bytes`
  /// Some of the functions without source that it calls. What they take is not in `bytes`, or is an estimate.
  std::vector<std::string> unknown;
  std::vector<std::string> headers;  ///< those of the contract's `api_headers` that declare it

  bool reads_private_data = false;  ///< what it takes may depend on bytes that no baseline keeps
  bool unlinked = false;            ///< the linker left it out

  bool operator==(const Api&) const = default;
};

struct Abi {
  std::string architecture;
  int pointer_size = 0;
  bool big_endian = false;

  bool operator==(const Abi&) const = default;
};

/// Ends the message of a problem whose cause is a missing source file or header.
inline constexpr std::string_view missing_file_advice = "; if the build generates it, build first";

/// Something that could not be measured. Any problem makes a check inconclusive.
struct Problem {
  std::string file;
  int line = 0;
  std::string message;

  auto operator<=>(const Problem&) const = default;
};

struct RamSymbol {
  std::string name;
  std::string file;  ///< the source file's base name, for a static one
  Bytes size = 0;
  bool is_heap = false;

  bool operator==(const RamSymbol&) const = default;
};

/// `bss` and `data` are as `size` counts them; `code` is what it counts as text, and lies in RAM.
enum class RamKind { bss, code, data };

std::string_view kind_name(RamKind kind);

struct RamSection {
  std::string name;
  RamKind kind = RamKind::data;
  Bytes size = 0;
  std::vector<RamSymbol> symbols;  ///< largest first; gaps and reserved areas belong to none
  std::optional<Bytes> address;    ///< unset in an object file
  Bytes heap_bytes = 0;            ///< the part of `size` that is under `heaps`
  bool in_place = false;           ///< code or constants that are loaded straight into RAM, and not copied
  Bytes shared_bytes = 0;  ///< the part of `size` that another section holds too: an overlay or a mirror

  [[nodiscard]] Bytes own_bytes() const { return size - heap_bytes - shared_bytes; }
  bool operator==(const RamSection&) const = default;
};

struct StaticRam {
  Bytes bytes = 0;  ///< the sum of the sections' own bytes
  Bytes data = 0;
  Bytes bss = 0;
  std::vector<RamSection> sections;
  std::vector<RamRegion> regions;  ///< by address

  bool operator==(const StaticRam&) const = default;
};

struct StackFrame {
  std::string function;
  std::string file;  ///< empty where `library_stack` gave the size
  int line = 0;
  Bytes bytes = 0;

  bool operator==(const StackFrame&) const = default;
};

/// The most stack that an entry point can take.
struct Stack {
  std::string name;
  Bytes bytes = 0;  ///< if it is not bounded, that of the deepest path that could be followed
  bool bounded = true;
  std::vector<StackFrame> path;      ///< the entry point first
  std::vector<Problem> unbounded;    ///< recursion, indirect calls and dynamic frames
  std::vector<std::string> unknown;  ///< functions that it reaches, with no source and no `library_stack`

  bool operator==(const Stack&) const = default;
};

/// One of the contract's apps, run on this build.
struct WorkloadRun {
  std::string name;
  std::string build_id;      ///< of the program that ran
  Bytes requested_peak = 0;  ///< the live peak with no heap model
  HeapSummary heap;          ///< priced by the target's

  bool operator==(const WorkloadRun&) const = default;
};

/// What the reader looked at. Anything else is "not covered", never "new".
struct Coverage {
  /// Read from sources: unused types, allocations and assertions are present, and alignments are exact.
  bool sources = false;
  std::vector<std::string> exclude;
  std::vector<std::string> allocators;   ///< every root allocator that was looked for
  std::vector<std::string> apis;         ///< the names and patterns that were looked for
  std::vector<std::string> files;        ///< the source files that were compiled
  std::vector<std::string> api_headers;  ///< the patterns whose functions are among `apis`
};

/// A build's code, which is large and seldom needed, and so is only fetched when it is.
struct Code {
  support::Digest digest = 0;  ///< of the program without its private data
  /// Of the names of the files that its private data comes from. Unset if a release kept that like any other.
  std::optional<support::Digest> privacy;
  std::string origin;  ///< for messages
  /// Throws InputError if a release's is damaged.
  std::function<code::Program()> program;
  std::vector<std::string> outside_files;  ///< those that it names beyond the project's folder

  // Of a build that was just measured.
  std::string library;               ///< the models of libraries, as an encoded code::Program
  std::shared_ptr<const Link> link;  ///< null if there is no linked program with symbols

  // Of a release.
  support::Digest file_digest = 0;  ///< of all that was stored
  /// Today's reader might give other instructions for the same source.
  bool is_of_other_reader = false;
  bool can_run = true;
  std::vector<std::string> engine_data;  ///< the private files of which it keeps what its engine reaches
  std::vector<std::string> stood_in;     ///< those that its engine reaches, and runs as well without
};

/// A Kconfig option that is a number, or is switched on, which is 1.
struct Option {
  std::string name;
  std::string value;  ///< as the generated header has it

  auto operator<=>(const Option&) const = default;
};

/// An allocator that the program's sites reach, and what is known of its blocks.
struct AllocatorInUse {
  enum class Evidence {
    none,
    symbols,  ///< they are those of an allocator whose source was read
    run,      ///< its code was run on the machine
  };

  std::string name;
  std::string source;            ///< the allocator that its blocks come from in the end
  bool is_of_c_library = false;  ///< that is the C library's, and has no source in the build
  Evidence evidence = Evidence::none;
  contract::HeapModel model;
  bool refutes_contract = false;  ///< it charges for growth that the contract's model absorbs
  Bytes cell = 0;                 ///< if a run shows that it is a pool, the most that one of its blocks holds
};

/// Where a build that was just measured came from. It holds for this machine alone, and is never stored.
struct Provenance {
  /// Set if the compile database is a recording, and so may lack files: the source files that it lists, and
  /// those that they include.
  std::optional<std::vector<std::string>> recorded_sources;
  bool omits_configurations = false;    ///< the database has others than those that were measured
  std::vector<std::string> files_read;  ///< absolute
  std::filesystem::path database;
  std::filesystem::path cache;
  std::vector<std::string> toolchain_folders;  ///< absolute
  std::set<std::string> private_files;         ///< of its sources, and of those that its data was written in
  /// The contract's names and patterns that mean only inline functions or templates that nothing uses.
  std::set<std::string> unused_functions;
  std::vector<AllocatorInUse> allocators;  ///< by name
  std::filesystem::path found_elf;         ///< the program beside the database, if the target names none
  bool is_git_silent = false;              ///< so all of them were taken for private
  int depth_in_repository = 0;             ///< how many `../` lead from the project to the repository's top
  /// Whether the text of a source that is not in the linked program has a name. Set if there are such
  /// sources.
  std::function<bool(const std::string& name)> is_named_in_other_programs;
  /// The names of the Kconfig options that a line of source uses. Set wherever the snapshot has `options`.
  std::function<std::vector<std::string>(const std::string& file, int line)> options_used_at;
};

struct Snapshot {
  Abi abi;
  Coverage coverage;
  std::vector<Type> types;  ///< by name, file and line; one declaration appears once for each layout it has
  std::vector<Allocation> allocations;
  std::vector<UnlistedAllocation> unlisted;  ///< by type
  std::vector<Api> apis;                     ///< by name
  std::vector<Footprint> footprints;
  std::vector<Heap> heaps;  ///< by name
  std::optional<StaticRam> static_ram;
  std::vector<Stack> stacks;           ///< by name
  std::vector<WorkloadRun> workloads;  ///< by name
  std::vector<Fit> fits;               ///< only of a release
  std::optional<PriceList> prices;
  std::vector<std::string> unmatched;  ///< names under `calls` that match no function
  std::vector<std::string> asserted;   ///< contract keys whose budget a macro asserts at compile time
  std::vector<Problem> unread;         ///< the functions that clang refused
  std::vector<std::string>
      other_languages;          ///< files that the build compiles and that are not read, such as assembler
  std::vector<Option> options;  ///< by name
  std::vector<Problem> problems;
  std::optional<Code> code;  ///< no part of its JSON
  Provenance provenance;

  [[nodiscard]] bool can_run() const { return code && code->can_run; }
  // Each of these may give null.
  [[nodiscard]] const Type* find(const TypeRef& ref) const;
  [[nodiscard]] const Api* find_api(const std::string& name) const;
  [[nodiscard]] const Fit* find_fit(const std::string& name) const;
  [[nodiscard]] const Heap* find_heap(const std::string& name) const;
  [[nodiscard]] const Stack* find_stack(const std::string& name) const;
  [[nodiscard]] const WorkloadRun* find_workload(const std::string& name) const;
};

}  // namespace memcontract::model
