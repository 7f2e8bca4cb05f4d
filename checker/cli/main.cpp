// The command line: every flag with its help, and the exit code that an exception becomes. A command is
// declared here, has its options in commands.hpp, and does its work in a file of its own.
#include <CLI/CLI.hpp>
#include <filesystem>
#include <memory>

#include "checker/cli/commands.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/help.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/scratch.hpp"
#include "contract/names.hpp"

namespace memcontract::cli {

const char* const program_version = MEMCONTRACT_VERSION;

namespace {

/// Declares one command and the flags that several commands share.
class Command {
 public:
  /// The command runs with `options` once its flags are parsed into them, and it keeps them alive until then.
  template <class Options>
  Command(CLI::App& parent, const char* name, const char* job, const std::shared_ptr<Options>& options,
          Exit (*run)(const Options&), Exit& result)
      : app_(parent.add_subcommand(name, job)) {
    app_->callback([options, run, &result] { result = run(*options); });
  }

  /// For a command that starts compilers or apps: however it ends, none of them and no temporary file stays.
  Command& cleans_up() {
    app_->parse_complete_callback([] { support::enter_scratch_folder(); });
    return *this;
  }
  Command& option(const char* flags, std::string& value, const char* type, const char* help) {
    app_->add_option(flags, value, help)->type_name(type);
    return *this;
  }
  Command& required(const char* flags, std::string& value, const char* type, const char* help) {
    app_->add_option(flags, value, help)->type_name(type)->required();
    return *this;
  }
  Command& number(const char* flags, int& value, const char* type, const char* help) {
    app_->add_option(flags, value, help)->type_name(type)->check(CLI::Range(1, 100'000'000).description(""));
    return *this;
  }
  Command& list(const char* flags, std::vector<std::string>& values, const char* type, const char* help) {
    app_->add_option(flags, values, help)->type_name(type);
    return *this;
  }
  Command& required(const char* flags, std::vector<std::string>& values, const char* type, const char* help) {
    app_->add_option(flags, values, help)->type_name(type)->required();
    return *this;
  }
  Command& trace_reading(TraceFlags& flags,
                         const char* heap_help = "Price live bytes as this allocator does (default: exact)") {
    app_->add_option("--elf", flags.elf,
                     "A program or library that made the trace, to name call sites; may repeat")
        ->type_name("FILE")
        ->allow_extra_args(false);
    return option("--heap", flags.heap_model, "MODEL", heap_help);
  }
  Command& flag(const char* flags, bool& value, const char* help) {
    app_->add_flag(flags, value, help);
    return *this;
  }
  Command& contract(ContractFlags& flags) {
    option("-c,--contract", flags.file, "FILE", "The contract (default: memcontract.yaml)");
    return option("--target", flags.target, "NAME", "One of the contract's targets");
  }
  Command& build(BuildFlags& flags) {
    option("-p,--build", flags.database, "BUILD", "compile_commands.json, or the folder that holds it");
    app_->add_option("--elf", flags.elf, "Programs, object files or archives with debug information")
        ->type_name("FILE");
    return *this;
  }
  Command& skip(std::vector<std::string>& parts) {
    app_->add_option("--skip", parts, "Leave a part out: `workloads` runs nothing, and reads no trace")
        ->type_name("PART")
        ->allow_extra_args(false)
        ->transform(CLI::IsMember({"workloads"}, CLI::ignore_case));
    return *this;
  }
  Command& output(OutputFlags& flags) {
    return option("-o,--output", flags.file, "FILE", "Write the result to this file");
  }
  /// The first is the default.
  Command& format(OutputFlags& flags, const std::vector<std::string>& formats = {"text", "json"}) {
    app_->add_option("--format", flags.format, "The result's format (default: " + formats.front() + ")")
        ->type_name("FORMAT")
        ->transform(CLI::IsMember(formats, CLI::ignore_case));
    return output(flags);
  }
  /// For a command that writes with emit_reports().
  Command& reports(OutputFlags& flags, const std::vector<std::string>& formats) {
    const auto add = [formats, &reports = flags.reports](const std::string& word) {
      const std::size_t sign = word.find('=');
      if (sign == std::string::npos || sign + 1 == word.size())
        throw CLI::ValidationError("expected FORMAT=FILE, such as html=report.html, not '" + word + "'");
      std::string format = word.substr(0, sign);
      if (const std::string error = CLI::IsMember(formats, CLI::ignore_case)(format); !error.empty())
        throw CLI::ValidationError(error);
      reports.push_back({.format = format, .file = word.substr(sign + 1)});
    };
    app_->add_option("--report", "Also write the result in this format to this file; may repeat")
        ->type_name("FORMAT=FILE")
        ->take_all()
        ->each(add);
    return format(flags, formats);
  }
  /// An unset variable in a CI script must not turn the flag off.
  Command& ref(const char* flag, std::string& value, const char* help) {
    app_->add_option(flag, value, help)->type_name("REF")->check([](const std::string& ref) {
      return ref.empty() ? "the ref is empty" : "";
    });
    return *this;
  }
  Command& checks(CheckFlags& flags) {
    return contract(flags.contract)
        .build(flags.build)
        .ref("--against", flags.against, "Also enforce the contract and baselines at this git ref")
        .skip(flags.skip)
        .option("--shard", flags.shard, "K/N", "Run only the Kth of N shares of the workloads")
        .flag("--no-baseline", flags.no_baseline,
              "Let a target that has no baseline pass on its budgets alone");
  }

 private:
  CLI::App* app_;
};

void declare_init(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<InitOptions>();
  Command(app, "init", "Write a first contract from a build", options, run_init, result)
      .cleans_up()
      .build(options->build)
      .option("-c,--contract", options->contract.file, "FILE",
              "The contract to write (default: memcontract.yaml)")
      .option("--target", options->contract.target, "NAME", "What to call the build (default: firmware)")
      .option("-o,--output", options->output.file, "FILE", "The same as -c; `-` is standard output")
      .option("--heap", options->heap_model, "MODEL", "The allocator's cost model, such as newlib-nano")
      .list("--platform", options->platform_files, "FILE", "Platform files of your own")
      .option("--headroom", options->headroom, "PERCENT", "Propose budgets with this much room, such as 25%")
      .flag("--force", options->force, "Replace the file if it exists");
}

void declare_baseline(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<BaselineOptions>();
  Command(app, "baseline", "Freeze the build and its promises as a release", options, run_baseline, result)
      .cleans_up()
      .required("release", options->release, "RELEASE", "Its name, such as 1.0")
      .contract(options->contract)
      .build(options->build)
      .ref("--git", options->git, "Measure this tag or commit, in a temporary checkout")
      .flag("--force", options->force, "Replace the release's baseline if it exists")
      .output(options->output);
}

void declare_check(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<CheckOptions>();
  Command(app, "check", "Hold the build to the contract and to every supported release", options, run_check,
          result)
      .cleans_up()
      .checks(options->check)
      .flag("-v,--verbose", options->verbose,
            "Also show what is waived, every note, and the room that is left")
      .reports(options->output, {"text", "json", "markdown", "html", "sarif", "junit", "github", "gitlab"});
}

void declare_accept(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<AcceptOptions>();
  Command(app, "accept", "Write a waiver for each cause that fails the check", options, run_accept, result)
      .cleans_up()
      .list("subjects", options->subjects, "SUBJECT",
            "Only these causes, which may be warnings too (default: every error)")
      .option("--reason", options->reason, "TEXT", "Why apps can bear it")
      .flag("--prune", options->prune, "Remove the waivers that no supported release needs")
      .flag("--without-grant", options->without_grant,
            "Accept growth for which the reserve has no room, though apps may run out of memory")
      .checks(options->check);
}

void declare_pad(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<PadOptions>();
  Command(app, "pad", "Plan padding for structs, show its price, and write it", options, run_pad, result)
      .cleans_up()
      .list("types", options->types, "TYPE", "Only these types, which may be patterns (default: all)")
      .option("--allow", options->allow, "PERCENT", "How much more heap an app may need (default: 3%)")
      .option("--headroom", options->headroom, "PERCENT",
              "The room for each type (default for named ones: 25%)")
      .list("--trace", options->traces, "FILE", "Traces of apps to count blocks in, or folders of them")
      .flag("--write", options->write, "Change the sources and the contract")
      .flag("--remove", options->remove, "Take out what --write put in")
      .flag("-v,--verbose", options->verbose, "Show every app, and every type that is left alone")
      .contract(options->contract)
      .build(options->build)
      .reports(options->output, {"text", "json", "html"});
}

void declare_prices(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<PricesOptions>();
  Command(app, "prices", "Show what each JavaScript operation costs", options, run_prices, result)
      .cleans_up()
      .contract(options->contract)
      .format(options->output, {"text", "json", "markdown"});
}

void declare_run(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<RunOptions>();
  Command(app, "run", "Run a script on the firmware's engine, and show the heap that it needs", options,
          run_run, result)
      .cleans_up()
      .option("script", options->script, "SCRIPT", "A JavaScript file")
      .option("--release", options->release, "RELEASE", "Run it on this frozen release (default: this build)")
      .option("--heap", options->heap, "SIZE", "Say whether it fits this heap, and find the smallest")
      .flag("--built-in", options->built_in, "Run and list the built-in scripts instead")
      .contract(options->contract)
      .reports(options->output, {"text", "json", "html"});
}

void declare_history(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<HistoryOptions>();
  Command(app, "history", "Show how heaps, apps, prices and padding moved over the releases", options,
          run_history, result)
      .contract(options->contract)
      .reports(options->output, {"text", "json", "html"});
}

void declare_diff(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<DiffOptions>();
  Command(app, "diff", "Compare the types of two builds", options, run_diff, result)
      .required("old", options->old_file, "FILE", "A snapshot, a baseline or an ELF file")
      .required("new", options->new_file, "FILE", "A snapshot, a baseline or an ELF file")
      .reports(options->output, {"text", "json", "markdown", "html"});
}

void declare_explain(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<ExplainOptions>();
  Command(app, "explain", "Describe one type, function or rule, or what is covered", options, run_explain,
          result)
      .cleans_up()
      .required("name", options->name, "NAME",
                "A tag, a typedef, a key of the contract, a function, a rule, or `coverage`")
      .build(options->build)
      .contract(options->contract)
      .format(options->output);
}

void declare_import(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<ImportOptions>();
  Command(app, "import", "Turn another tool's list of promised sizes into a contract", options, run_import,
          result)
      .required("kind", options->kind, "KIND", "pebble")
      .required("file", options->file, "FILE", "PebbleOS's applib_malloc.json")
      .option("-p,--build", options->build, "BUILD", "The build to name in the contract (default: build)")
      .option("--join", options->join, "CONTRACT",
              "Start from this contract, such as the one that init wrote")
      .option("--exports", options->exports, "FILE", "exported_symbols.json (default: that of the same tree)")
      .option("--header", options->header, "FILE", "Write the header that replaces applib_malloc.auto.h")
      .flag("--force", options->force, "Replace the output file if it exists")
      .output(options->output);
}

void declare_header(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<HeaderOptions>();
  Command(app, "header", "Generate the C header of budgets and padding", options, run_header, result)
      .contract(options->contract)
      .flag("--check", options->check, "Write nothing, and exit 1 unless the -o file is up to date")
      .output(options->output);
}

void declare_snapshot(CLI::App& app, Exit& result) {
  const auto options = std::make_shared<SnapshotOptions>();
  Command(app, "snapshot", "Measure one build", options, run_snapshot, result)
      .cleans_up()
      .option("--release", options->release, "RELEASE", "Print what this release's baseline holds instead")
      .build(options->build)
      .contract(options->contract)
      .reports(options->output, {"json", "text", "html"});
}

void declare_heap_record(CLI::App& heap, Exit& result) {
  const auto options = std::make_shared<HeapRecordOptions>();
  Command(heap, "record", "Store the trace from a program, a serial port or standard input", options,
          run_heap_record, result)
      .required("-o,--output", options->trace, "FILE", "The trace to write; `-` is standard output")
      .list("command", options->command, "COMMAND", "After `--`: the program that prints the trace")
      .flag("--preload", options->preload, "Record the allocations of an unmodified Linux program")
      .option("--serial", options->serial, "DEVICE", "Read this serial port until the trace ends")
      .number("--baud", options->baud, "RATE", "Its speed (default: 115200)")
      .number("--timeout", options->timeout, "SECONDS", "Give up after this long");
}

void declare_heap_report(CLI::App& heap, Exit& result) {
  const auto options = std::make_shared<HeapReportOptions>();
  Command(heap, "report", "Show a trace's peak, high water, failures, and what was live", options,
          run_heap_report, result)
      .required("trace", options->trace, "TRACE",
                "A trace, a log with one in it, or an mtrace log; `-` is a pipe")
      .trace_reading(options->reading)
      .reports(options->output, {"text", "json", "html", "perfetto", "pprof"});
}

void declare_heap_diff(CLI::App& heap, Exit& result) {
  const auto options = std::make_shared<HeapDiffOptions>();
  Command(heap, "diff", "Explain why two traces' peaks differ", options, run_heap_diff, result)
      .required("old", options->old_trace, "TRACE", "The earlier trace")
      .required("new", options->new_trace, "TRACE", "The later trace")
      .trace_reading(options->reading)
      .format(options->output);
}

void declare_heap_sweep(CLI::App& heap, Exit& result) {
  const auto options = std::make_shared<HeapSweepOptions>();
  Command(heap, "sweep", "Run a real app over heap sizes, and find those that pass", options, run_heap_sweep,
          result)
      .cleans_up()
      .required("workload", options->workload, "WORKLOAD", "One whose `run` has {heap}")
      .contract(options->contract)
      .option("--from", options->from, "SIZE", "The smallest heap (default: 3/4 of its live peak)")
      .option("--to", options->to, "SIZE", "The largest (default: 5/4 of its high water)")
      .option("--step", options->step, "SIZE", "Between two heaps (default: 1/64 of the range)")
      .format(options->output);
}

void declare_heap_replay(CLI::App& heap, Exit& result) {
  const auto options = std::make_shared<HeapReplayOptions>();
  Command(heap, "replay", "Place a trace's blocks as an allocator would", options, run_heap_replay, result)
      .required("trace", options->trace, "TRACE", "A trace or an mtrace log; `-` is a pipe")
      .option("--heap", options->heap_model, "MODEL", "The allocator (default: the one that the trace names)")
      .option("--size", options->sizes.size, "SIZE", "The heap's size (default: as in the trace)")
      .option("--step", options->sizes.step, "SIZE", "Between the heap sizes that are tried")
      .reports(options->output, {"text", "json", "html"});
}

void declare_heap_predict(CLI::App& heap, Exit& result) {
  const auto options = std::make_shared<HeapPredictOptions>();
  Command(heap, "predict", "Estimate what recorded apps would need on another firmware", options,
          run_heap_predict, result)
      .required("traces", options->traces, "TRACE", "Traces, or folders of them")
      .required("--from", options->old_file, "FILE", "The snapshot or baseline that they were recorded on")
      .required("--to", options->new_file, "FILE", "The snapshot or baseline of the other firmware")
      .trace_reading(options->reading, "The allocator (default: the one that each trace names)")
      .option("--size", options->sizes.size, "SIZE", "Each app's heap (default: as in its trace)")
      .option("--step", options->sizes.step, "SIZE", "Between the heap sizes that are tried")
      .format(options->output);
}

/// In the order of `--help`.
void declare_commands(CLI::App& app, Exit& result) {
  declare_init(app, result);
  declare_baseline(app, result);
  declare_check(app, result);
  declare_accept(app, result);
  declare_run(app, result);
  declare_pad(app, result);
  declare_prices(app, result);
  declare_history(app, result);
  declare_diff(app, result);
  declare_explain(app, result);
  declare_import(app, result);
  declare_header(app, result);
  declare_snapshot(app, result);
  CLI::App& heap = *app.add_subcommand("heap", "Record and read allocation traces")->require_subcommand(1);
  declare_heap_record(heap, result);
  declare_heap_report(heap, result);
  declare_heap_diff(heap, result);
  declare_heap_sweep(heap, result);
  declare_heap_replay(heap, result);
  declare_heap_predict(heap, result);
}

void add_footers(CLI::App& app, const std::string& prefix) {
  for (CLI::App* command : app.get_subcommands({})) {
    command->footer(help_footer(prefix + command->get_name()));
    add_footers(*command, prefix + command->get_name() + ' ');
  }
}

void refuse_unknown_command(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (word.starts_with('-') || std::ranges::find(names, word) != names.end()) return;
  const auto close = contract::closest_name(word, names);
  throw InputError("there is no command '" + word + "'; " +
                   (close ? "did you mean '" + *close + "'?" : "--help lists them"));
}

Exit parse_and_run(int argc, char** argv) {
  CLI::App app("Makes firmware memory growth a build failure.", "memcontract");
  app.set_version_flag("--version", "memcontract " MEMCONTRACT_VERSION);
  app.footer(
      "`memcontract COMMAND --help` shows a command's flags, with examples.\n"
      "Exit codes: 0 the contract holds, 1 it is violated, 2 bad usage or input, 3 inconclusive.");
  app.require_subcommand(1);
  Exit result = Exit::ok;
  declare_commands(app, result);
  add_footers(app, "");
  if (argc < 2) {
    tell(app.help());
    return Exit::bad_input;
  }
  refuse_unknown_command(app, argv[1]);
  if (argc > 2 && argv[1] == std::string_view("heap"))
    refuse_unknown_command(*app.get_subcommand("heap"), argv[2]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::ok : Exit::bad_input;
  }
  return result;
}

void tell_error(const char* kind, const char* text) {
  const std::string_view message = text;
  tell(kind);
  tell(message);
  if (!message.ends_with('\n')) tell("\n");
}

Exit run_and_report_errors(int argc, char** argv) {
  support::survive_file_size_limit();
  try {
    return parse_and_run(argc, argv);
  } catch (const InputError& error) {
    tell_error("memcontract: ", error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    tell_error("memcontract: ", error.what());
  } catch (const std::exception& error) {
    tell_error("memcontract: internal error: ", error.what());
    return Exit::inconclusive;
  }
  return Exit::bad_input;
}

}  // namespace
}  // namespace memcontract::cli

int main(int argc, char** argv) {
  return static_cast<int>(memcontract::cli::run_and_report_errors(argc, argv));
}
