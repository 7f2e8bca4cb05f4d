#include <CLI/CLI.hpp>
#include <filesystem>

#include "checker/cli/commands.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/examples.hpp"
#include "checker/support/error.hpp"
#include "checker/support/scratch.hpp"
#include "contract/names.hpp"

namespace memcontract::cli {

const char* const program_version = MEMCONTRACT_VERSION;

namespace {

/// Declares one command and the flags that several commands share.
class Command {
 public:
  Command(CLI::App& app, Options& options, const char* name, const char* job)
      : app_(app.add_subcommand(name, job)), options_(options) {}

  Command& runs(Exit (*run)(const Options&), Exit& result) {
    app_->callback([run, &result, &options = options_] { result = run(options); });
    return *this;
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
  Command& list(const char* flags, std::vector<std::string>& values, const char* type, const char* help,
                bool needed = false) {
    app_->add_option(flags, values, help)->type_name(type)->required(needed);
    return *this;
  }
  Command& trace_reading(const char* heap_help = "Price live bytes as this allocator does (default: exact)") {
    app_->add_option("--elf", options_.elf,
                     "A program or library that made the trace, to name call sites; may repeat")
        ->type_name("FILE")
        ->allow_extra_args(false);
    return option("--heap", options_.heap, "MODEL", heap_help);
  }
  Command& flag(const char* flags, bool& value, const char* help) {
    app_->add_flag(flags, value, help);
    return *this;
  }
  Command& contract() {
    option("-c,--contract", options_.contract, "FILE", "The contract (default: memcontract.yaml)");
    return option("--target", options_.target, "NAME", "One of the contract's targets");
  }
  Command& build() {
    option("-p,--build", options_.build, "BUILD", "compile_commands.json, or the folder that holds it");
    app_->add_option("--elf", options_.elf, "Programs, object files or archives with debug information")
        ->type_name("FILE");
    return *this;
  }
  Command& skip() {
    app_->add_option("--skip", options_.skip, "Leave a part out: `workloads` runs no app")
        ->type_name("PART")
        ->allow_extra_args(false)
        ->transform(CLI::IsMember({"workloads"}, CLI::ignore_case));
    return *this;
  }
  Command& output() {
    return option("-o,--output", options_.output, "FILE", "Write the result to this file");
  }
  /// The first is the default.
  Command& format(const std::vector<std::string>& formats = {"text", "json"}) {
    app_->add_option("--format", options_.format, "The result's format (default: " + formats.front() + ")")
        ->type_name("FORMAT")
        ->transform(CLI::IsMember(formats, CLI::ignore_case));
    return output();
  }
  /// For a command that writes with emit_reports().
  Command& reports(const std::vector<std::string>& formats) {
    const auto add = [formats, &reports = options_.reports](const std::string& word) {
      const std::size_t sign = word.find('=');
      if (sign == std::string::npos || sign + 1 == word.size())
        throw CLI::ValidationError("expected FORMAT=FILE, such as html=report.html, not '" + word + "'");
      std::string format = word.substr(0, sign);
      if (const std::string error = CLI::IsMember(formats, CLI::ignore_case)(format); !error.empty())
        throw CLI::ValidationError(error);
      reports.emplace_back(format, word.substr(sign + 1));
    };
    app_->add_option("--report", "Also write the result in this format to this file; may repeat")
        ->type_name("FORMAT=FILE")
        ->take_all()
        ->each(add);
    return format(formats);
  }
  /// An unset variable in a CI script must not turn the flag off.
  Command& ref(const char* flag, std::string& value, const char* help) {
    app_->add_option(flag, value, help)->type_name("REF")->check([](const std::string& ref) {
      return ref.empty() ? "the ref is empty" : "";
    });
    return *this;
  }

 private:
  CLI::App* app_;
  Options& options_;
};

void declare_heap_commands(CLI::App& app, Options& options, Exit& result) {
  CLI::App& heap = *app.add_subcommand("heap", "Record and read allocation traces")->require_subcommand(1);
  const auto command = [&](const char* name, Exit (*run)(const Options&), const char* job) {
    return Command(heap, options, name, job).runs(run, result);
  };
  command("record", run_heap_record, "Store the trace from a program, a serial port or standard input")
      .required("-o,--output", options.output, "FILE", "The trace to write; `-` is standard output")
      .list("command", options.command, "COMMAND", "After `--`: the program that prints the trace")
      .flag("--preload", options.preload, "Record the allocations of an unmodified Linux program")
      .option("--serial", options.serial, "DEVICE", "Read this serial port until the trace ends")
      .number("--baud", options.baud, "RATE", "Its speed (default: 115200)")
      .number("--timeout", options.timeout, "SECONDS", "Give up after this long");
  command("report", run_heap_report, "Show a trace's peak, high water, failures, and what was live")
      .required("trace", options.old_file, "TRACE",
                "A trace, a log with one in it, or an mtrace log; `-` is a pipe")
      .trace_reading()
      .reports({"text", "json", "html", "perfetto", "pprof"});
  command("diff", run_heap_diff, "Explain why two traces' peaks differ")
      .required("old", options.old_file, "TRACE", "The earlier trace")
      .required("new", options.new_file, "TRACE", "The later trace")
      .trace_reading()
      .format();
  command("sweep", run_heap_sweep, "Run a real app over heap sizes, and find those that pass")
      .cleans_up()
      .required("workload", options.name, "WORKLOAD", "One whose `run` has {heap}")
      .contract()
      .option("--from", options.from, "SIZE", "The smallest heap (default: 3/4 of its live peak)")
      .option("--to", options.to, "SIZE", "The largest (default: 5/4 of its high water)")
      .option("--step", options.step, "SIZE", "Between two heaps (default: 1/64 of the range)")
      .format();
  command("replay", run_heap_replay, "Place a trace's blocks as an allocator would")
      .required("trace", options.old_file, "TRACE", "A trace or an mtrace log; `-` is a pipe")
      .option("--heap", options.heap, "MODEL", "The allocator (default: the one that the trace names)")
      .option("--size", options.size, "SIZE", "The heap's size (default: as in the trace)")
      .option("--step", options.step, "SIZE", "Between the heap sizes that are tried")
      .reports({"text", "json", "html"});
  command("predict", run_heap_predict, "Estimate what recorded apps would need on another firmware")
      .list("traces", options.traces, "TRACE", "Traces, or folders of them", true)
      .required("--from", options.old_file, "FILE", "The snapshot or baseline that they were recorded on")
      .required("--to", options.new_file, "FILE", "The snapshot or baseline of the other firmware")
      .trace_reading("The allocator (default: the one that each trace names)")
      .option("--size", options.size, "SIZE", "Each app's heap (default: as in its trace)")
      .option("--step", options.step, "SIZE", "Between the heap sizes that are tried")
      .format();
}

void declare_commands(CLI::App& app, Options& options, Exit& result) {
  const auto command = [&](const char* name, Exit (*run)(const Options&), const char* job) {
    return Command(app, options, name, job).runs(run, result);
  };
  command("init", run_init, "Write a first contract from a build")
      .cleans_up()
      .build()
      .option("-c,--contract", options.contract, "FILE", "The contract to write (default: memcontract.yaml)")
      .option("--target", options.target, "NAME", "What to call the build (default: firmware)")
      .option("-o,--output", options.output, "FILE", "The same as -c; `-` is standard output")
      .option("--heap", options.heap, "MODEL", "The allocator's cost model, such as newlib-nano")
      .option("--headroom", options.headroom, "PERCENT", "Propose budgets with this much room, such as 25%")
      .flag("--force", options.force, "Replace the file if it exists");
  command("baseline", run_baseline, "Freeze the build and its promises as a release")
      .cleans_up()
      .required("release", options.name, "RELEASE", "Its name, such as 1.0")
      .contract()
      .build()
      .ref("--git", options.git, "Measure this tag or commit, in a temporary checkout")
      .flag("--force", options.force, "Replace the release's baseline if it exists")
      .output();
  command("check", run_check, "Hold the build to the contract and to every supported release")
      .cleans_up()
      .contract()
      .build()
      .ref("--against", options.against, "Also enforce the contract and baselines at this git ref")
      .skip()
      .flag("--no-baseline", options.no_baseline,
            "Let a target that has no baseline pass on its budgets alone")
      .reports({"text", "json", "markdown", "html", "sarif", "junit", "github", "gitlab"});
  command("diff", run_diff, "Compare the types of two builds")
      .required("old", options.old_file, "FILE", "A snapshot, a baseline or an ELF file")
      .required("new", options.new_file, "FILE", "A snapshot, a baseline or an ELF file")
      .reports({"text", "json", "markdown", "html"});
  command("explain", run_explain, "Describe one type, function or rule")
      .cleans_up()
      .required("name", options.name, "NAME", "A tag, a typedef, a key of the contract, a function or a rule")
      .build()
      .contract()
      .format();
  command("import", run_import, "Turn another tool's list of promised sizes into a contract")
      .required("kind", options.name, "KIND", "pebble")
      .required("file", options.old_file, "FILE", "PebbleOS's applib_malloc.json")
      .option("-p,--build", options.build, "BUILD", "The build to name in the contract (default: build)")
      .flag("--force", options.force, "Replace the output file if it exists")
      .output();
  command("header", run_header, "Generate the C header of budgets and padding").contract().output();
  command("snapshot", run_snapshot, "Measure one build")
      .cleans_up()
      .build()
      .contract()
      .reports({"json", "text", "html"});
  declare_heap_commands(app, options, result);
}

void add_examples(CLI::App& app, const std::string& prefix) {
  for (CLI::App* command : app.get_subcommands({})) {
    command->footer(help_examples(prefix + command->get_name()));
    add_examples(*command, prefix + command->get_name() + ' ');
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
  Options options;
  Exit result = Exit::ok;
  declare_commands(app, options, result);
  add_examples(app, "");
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
