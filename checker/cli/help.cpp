#include "checker/cli/help.hpp"

#include <array>
#include <string_view>

#include "checker/check/rule.hpp"

namespace memcontract::cli {
namespace {

struct CommandHelp {
  std::string_view command;
  std::string_view notes;                          ///< Markdown
  std::array<const char*, 3> example_arguments{};  ///< the unused are null
};

constexpr auto command_helps = std::to_array<CommandHelp>({
    {"init",
     R"(
It ends with what it found, to check against what you know. If nothing would be covered, or a generated
header is missing, it writes nothing and exits 3.

- The program is that of `--elf`, or else the one near the database that has most of its files.
- Platforms are recognised by their symbols.
- Heaps are what a platform is given, and what `_sbrk` and the allocators in use grant when they are run.
  Where those have no source, customary names of symbols, arrays and sections stand in.
- The heap model is the one shown for the allocators with the most sites. Others get their own, or `exact`.
- Your allocators are functions that turn a `sizeof` into a pointer. The innermost is listed if its name
  contains `alloc`, or it counts sizes in a global. Others are suggested in comments.
- APIs are the firmware's bindings, its tables of exports, and its public headers: those that a platform
  names, or in a folder named `api`, `sdk`, `public`, `include` or `inc`. Failing those, they are its other
  headers, and its tables of commands. Drivers, private headers, tests and vendored folders are left out.
)",
     {"-p build", "-p build --heap newlib-nano --headroom 25%"}},
    {"baseline",
     R"(
It writes two files for each target under `baselines/RELEASE/`. `TARGET.json` has promises and costs, for a
reviewer. `TARGET.code` has the snapshot and the firmware's logic: keep it as private as the sources, and
out of Git LFS. It repeats the bytes of the release before it, so that git stores them once. If you erase
something from one release, freeze the later ones again.

Releases sort as versions: 1.9, 1.10, 2.0-rc1, 2.0. If a target is inconclusive, nothing is written, and the
exit code is 3. A broken budget only warns, since a baseline records what shipped.

**Private data.** Of a string or byte array from the command line, from a file that git ignores or from
outside the repository, only the length is kept. So too for an array of wider numbers that looks like a
key. Single numbers, such as `-DPIN=1234`, are stored. An engine keeps the files that it needs to run, and
`baseline` names them: keep secrets out of those. Elsewhere, letters stand in when a release is run.

**`--git REF`** measures a temporary checkout, with the submodules that your work tree has, after running the
target's `configure` there. `configure`, `build`, `outputs` and `elf` come from today's contract if it has
`configure`. Budgets and the heap model come from the ref's, if that has the target. `allocators`, `apis`
and `calls` come from both, so `--force` extends an old baseline to new entries. A build that reads sources
from elsewhere, such as `IDF_PATH`, is refused: restore that release's workspace, and leave `--git` out.
)",
     {"1.0", "1.0 --git v1.0"}},
    {"check",
     R"(
`-p` and `--elf` replace one target's `build` and `elf`. The exit code is the same in each format.

Each type, site, changed function, API, heap, price, app and stack gets one outcome, the first that applies:

| Outcome | Meaning |
|---|---|
| grew | It was shown to cost more, or a heap to be smaller, even if that is waived |
| unproved | It changed, and the checker could not decide |
| new, gone | Only one side has it |
| not covered | The contract leaves it out, a release never measured it, or it is out of the checker's reach |
| held | It is *unchanged*, *proved* to cost no more on any input, or was *tried* and cost no more |

A check is inconclusive, with exit code 3, in these cases:

| Reason | What to do |
|---|---|
| A source or a covered layout could not be read | Provide the compiler, header or response file that it names |
| The database is from Windows, mixes architectures or lacks a file | Make it again, or `exclude` the host's files |
| Nothing is covered | See `explain coverage` |
| A target has no baseline, or one for another target or ABI | Record one; use a separate target; retire the release |
| A target was renamed | Rename its baseline files, and the `target` in them |
| The ELF file is missing, old or disagrees with the sources | Build again |
| Something with a budget is unbounded | Add `calls` or `library_stack` |
| A heap, probe or workload could not be measured | Correct its entry or its run |
| The engine cannot be run, or hardly any script gives its old result | See `run --built-in`, and name `engine.start` |
| Clang cannot read a changed function that may allocate | Review it, and `accept` it |
| A type grew, and unreadable code or an unlisted function may allocate it | List the allocator, mark the type `tier: internal`, or `accept` it |
| A target with only `elf` lacks a type that a release covered | `accept` it, if it is really gone |

**`--against REF`** never runs a command from the ref's contract, and changes neither the index nor a ref.
To tell what a change adds, it reads the ref's sources with today's compile commands. So all warnings are
shown after an edit to a file that may give other flags, such as `CMakeLists.txt`. A linked heap, and an app
with `run`, are compared only with the releases. If the ref has moved on, name the merge base. Baselines,
platform files or an `api_list` outside the repository make it inconclusive.

**HTML** is one offline file, for a browser from mid-2024 or later. An amber `!` is a pass with something to
review: a warning, a new waiver or a skip. Press `/` to search, `j` and `k` to move, and link to a type with
`#type=NAME`.

**Markdown** leaves out the smallest findings to stay under GitHub's
65,536 characters. **CI formats** give paths from the top of the repository:

| Finding | SARIF | JUnit | GitHub | GitLab |
|---|---|---|---|---|
| Error | `error` | `failure` | `error` | `critical` |
| Could not be measured | `error`, rule `inconclusive` | `error` | `error` | `major` |
| Warning | `warning` | Passes, with output | `warning` | `minor` |
| Waived | The run's `properties.waived` | Passes, with output | `notice` | `info` |
| New waiver | | | `warning` | `minor` |
| Who pays for a change | A notification | The suite `this change` | `notice` | `info` |
| Inherited warning | `baselineState: unchanged` | Passes, with output | Counted | `minor` |

Fingerprints (`memcontract/v1`) hash only the rule, target and subject. SARIF has a run for each target, in
the category `memcontract/TARGET/`, or one in all above 20 targets. A waived finding is not among its
results, since GitHub ignores suppressions.
)",
     {"", "--against origin/main --report html=memory.html", "--shard 2/8"}},
    {"accept",
     R"(
It runs the check, and writes into `NAME.waivers.yaml` beside the contract `NAME.yaml`, keeping comments. It
adds `*.waivers.yaml merge=union` to `.gitattributes`, since git would otherwise stop where two branches add
neighbouring entries. It never edits the contract.

It exits 1 if a step is left for you, such as raising a budget that a macro asserts, and prints the edit. It
exits 3, and writes nothing, if something that no waiver settles could not be measured. Run it without
`--shard`, so that a grant covers all apps. With `--against`, `--prune` also removes the waivers of
`contract-loosened` that are merged.
)",
     {"--reason 'Timers can repeat now.'", "--reason 'Timers can repeat now.' timer"}},
    {"run",
     R"(
It exits 0 if the script ran, 1 if it threw or does not fit, and 3 if the run could not be finished.

The built-in scripts call every function that can be found from the release's global object, with up to
seven lists of arguments. They use each piece of syntax at several sizes, data that grows and shrinks,
errors, long loops and whole apps. Up to 32 run again after a loop that fills the heap, since in a short
script the compiler sets the peak.

| The firmware's code | Gets |
|---|---|
| Calls a function without source, or runs assembly | 0 |
| Reads a hardware register | What it last wrote there, at first 0. If it keeps polling, the bits flip |
| Has a global constructor that needs the board | That one is left where it stopped |
| Asks the time | Noon on 1 January 2024, and a millisecond more each time |
| Opens a file | Failure. Nothing on the host can be reached |

With `--heap`, `malloc` places blocks as the heap model's allocator does, if `heap replay` has that one.
)",
     {"app.js", "app.js --release 1.0 --heap 64K --report html=app.html"}},
    {"pad",
     R"(
With no share and no type, it applies the budgets that the contract or the newest release has, or else
allows 3%. Counts come from `workloads`, `field_traces` and `--trace`, or else from every built-in script.

It inserts macros into the declarations, marks the lines that it adds to the contract, and writes a header
for each type into `memcontract.padding/`, so a changed budget rebuilds only the files that use it. Those
budgets apply only where pointers have the target's size, and not with `-DMEMCONTRACT_UNPADDED`. Budgets
that differ between targets need the header from `memcontract header`.
)",
     {"--allow 3% --report html=padding.html", "--write timer", "--remove --write"}},
    {"prices",
     R"(
Each probe runs alone and makes four items. It exits 3 if a probe failed.

| Figure | Meaning |
|---|---|
| Each | The heap that one more item keeps: the median step |
| First use | What the first item keeps in addition, such as a built-in that is made on demand |
| Transient | What making an item takes briefly. The probe `null` shows the measurement's own share |
| Start | What the engine and bindings keep before any script, and the peak of an empty script |

Bytes that only move from the start to a first use, or from an item to its transient, are no growth.
)",
     {"", "--format markdown -o prices.md"}},
    {"history",
     R"(
It reads only the baselines, retired ones too. For padding and the reserve, it says how many more releases
they last at the average pace.
)",
     {"", "--report html=history.html"}},
    {"diff",
     R"(
It needs no contract, and exits 0, or 3 if a side is incomplete. Fields are new (`+`), gone (`-`), moved (`>`)
or changed (`~`), in colour unless `NO_COLOR` is set. Long text is shortened; JSON has everything.
)",
     {"old.elf new.elf", "baselines/1.0/firmware.json build/firmware.elf --format markdown"}},
    {"explain",
     R"(
For a type it shows fields, holes, room to grow, a smaller order, and what contains or allocates it. For a
function it shows what one call allocates, and its deepest stack. `static_ram` lists sections and symbols.
If a type or function has such a name, write `struct coverage` or `coverage()`.
)",
     {"timer", "type-grew", "coverage"}},
    {"import",
     R"(
It writes `types` and `generations` from each `size_2x` and `size_3x`; `platforms: [pebbleos]`; the `kernel_`
allocators as `tier: internal`; `exclude` for the built-in apps; and `scope: apis`, with the exported
functions in `pebble-apis.txt`. With `--join`, that contract's entries and comments stay and take priority,
and each one that differs is printed.
)",
     {"pebble applib_malloc.json -o memcontract.yaml",
      "pebble applib_malloc.json --join memcontract.yaml -o memcontract.yaml --header applib_malloc.h"}},
    {"header",
     R"(
It needs no build, and rewrites the file only if its text changed. With `-o`, it also refreshes the headers
that `pad` wrote. Give it to every file with `-include`.
)",
     {"-o build/budgets.h", "--check -o include/budgets.h"}},
    {"snapshot",
     R"(
Without a contract it needs `-p` or `--elf`. It exits 3 if something could not be measured.

**Compile databases.** Each compiler is asked for its target, macros, include folders and enum size. Launchers
such as `ccache` are skipped, response files are read, and assembler is left out. Flags for warnings,
debugging and extra output are dropped, and all others reach your compiler. Of several configurations, that
of the `elf` is used, or else those with object files, or else all. The trial compilations that Bear records
from a nested build are skipped.

Files in or beside the project are named relative to the contract, and others by absolute paths; `exclude`
takes either form. With an `elf`, files of other programs are not read. Inline APIs always count as linked,
and with `-flto` all APIs do. A function called `__wrap_NAME` stands for the linker's `--wrap=NAME`.

**The cache** does not serve a file that passes a macro to `__has_include`. A wrapper around the compiler is
asked for its settings in every run. `check` repeats its last reports while nothing that it looked at has
changed, but not with `--against`, after running an app, or when something could not be measured.

**ELF files.** Types need `-g -fno-eliminate-unused-debug-types`; heaps and static RAM need only symbols.
DWARF 2 to 5 is read from programs, object files and archives, with LTO, zlib, type units and `.dwo` files.
STABS, `.dwp` packages, thin archives, bitcode and GCC's `-g1` are refused, each with its remedy.
)",
     {"-p build -o snapshot.json", "--elf build/firmware.elf --format html -o types.html"}},
    {"heap record",
     R"(
With no command or port, it reads standard input. Log text passes through, Ctrl-C keeps what has arrived, and
a program's failure is stored in the trace. `--preload` does not follow child processes, and cannot record
a static program or one with its own `malloc`.
)",
     {"-o app.trace -- ./run-on-qemu app.js"}},
    {"heap report",
     R"(
The live peak counts requested bytes, or their cost under `--heap`. High water counts from the heap's base,
and areas over 1 MiB apart count separately. Fragmentation is high water less the most that blocks ever
took. An ELF file must have the trace's build id.

It exits 2 for a file that is no trace, and 3 for an incomplete one, in which:

- the start or end is missing, the device was reset, or the runs are of different builds
- an event was lost, or there is none; a block is freed that is not live, or allocated though it is
- an adapter found that its hooks miss events, or its check was never called
- the program failed or timed out, or called `memcontract_fault()`

An `mtrace` log must end with `= End`, which `muntrace()` writes.
)",
     {"app.trace --elf build/firmware.elf --report html=heap.html"}},
    {"heap diff",
     R"(
It splits the change into larger blocks and more blocks, and follows renamed functions and types.
)",
     {"old.trace new.trace"}},
    {"heap sweep",
     R"(
It gives the smallest size that passes and any larger ones that fail, and exits 3 if the largest fails.
)",
     {"watchface", "watchface --from 96K --to 160K --step 256"}},
    {"heap replay",
     R"(
It gives the live peak, the high water and the sizes that pass, for a 32-bit target. On the trace's own
allocator and size, it compares the recorded addresses with the model's. An over-aligned request is placed
as a larger one, and one that failed is left out. `newlib` and `o1heap` cannot be replayed.

A trace holds garbage that a tighter heap would have collected, so an app may run in far less.
)",
     {"app.trace --heap tlsf --report html=heap.html"}},
    {"heap predict",
     R"(
It resizes each request by its call site or type, replays the trace before and after, and lists the neediest
app first. Call sites need the old ELF file, through `--elf` or in the folder. If the heap's size is unknown,
any growth is a shortfall. It exits 3 if a trace could not be replayed.

It misses requests that are new or freed at another time, and blocks with no known type or site. Hooks that
see whole blocks, such as FreeRTOS's `traceMALLOC`, allow no prediction.
)",
     {"traces --from baselines/1.0/firmware.json --to snapshot.json"}},
});

}  // namespace

std::string help_footer(const std::string& command) {
  std::string text;
  std::string examples = "Examples:";
  for (const CommandHelp& help : command_helps) {
    const bool is_own = help.command == command;
    if (is_own) text.append(help.notes.substr(1)).append("\n");
    if (!is_own && !help.command.starts_with(command + ' ')) continue;
    for (const char* arguments : help.example_arguments) {
      if (arguments == nullptr) break;
      examples.append("\n  memcontract ")
          .append(help.command)
          .append(*arguments == '\0' ? "" : " ")
          .append(arguments);
    }
  }
  text += examples;
  if (command != "explain") return text;
  text += "\n\nRules:";
  for (const check::Rule* rule : check::all_rules()) text.append("\n  ").append(rule->name);
  return text;
}

}  // namespace memcontract::cli
