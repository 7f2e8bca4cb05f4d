// Clang runs in a helper program, one for each core. A check with nothing to parse then never pays for
// loading clang and LLVM, and a crash on one file costs only that file.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "checker/extract/build/command_line.hpp"
#include "checker/extract/declarations.hpp"
#include "checker/extract/stack/frames.hpp"
#include "checker/model/snapshot.hpp"
#include "checker/support/files.hpp"
#include "checker/support/hash.hpp"
#include "checker/support/index.hpp"
#include "checker/support/process.hpp"

namespace memcontract::extract {

struct ScanRequest {
  std::string folder;
  std::string file;
  Words flags;
  std::string root;
  Words system_folders;
  bool cxx = false;
  bool reads_code = true;
  /// Sorted. Other files lower the unused functions of these headers, and this one those of the rest.
  Words headers_read_elsewhere;
  bool finds_declarations = false;
};

/// Ends the name of the file in which a scan has the macros of the command line.
inline constexpr std::string_view macros_file_ending = ".memcontract-macros";
/// Stands among DataPart::files for all of Scan::embedded, since clang does not say which it was.
inline constexpr std::string_view any_embedded_file = "#embed";
/// Stands among Scan::quoted_files for all that the scan read.
inline constexpr std::string_view every_file = "#all";
/// The upper bits of a fingerprint. They are equal for all the layouts of one declaration.
inline constexpr support::Digest declaration_bits = ~support::Digest{0} << 36U;

struct Scan {
  /// One for each type and typedef that the file sees; of a C++ library's, for those that it holds or takes
  /// the size of. Under one toolchain, equal fingerprints mean equal layouts, so only one file with each has
  /// to be compiled.
  std::vector<support::Digest> fingerprints;
  std::string type_spellings;  ///< in C++, how source names the project's types, one a line
  Words quoted_files;          ///< those of which more than the tokens went into its code
  Words numbered_files;        ///< those whose line numbers its code holds as values, or under another file
  /// By file, the first and last line of each function with a `source_digest`, which counts its `#define`s.
  std::map<std::string, std::set<std::pair<support::Index, support::Index>>> digested_lines;
  std::optional<Frames> frames;  ///< added later, if the contract has a `stack`
  Words asserted;
  Words data_files;  ///< those in which its strings, byte arrays and refused functions were written
  Words embedded;
  Words withheld;  ///< added later: the files whose data is no longer in its code
  /// The project's inline functions and templates, one a line. Only those that it uses are in its code.
  std::string inline_functions;
  Words inline_headers;   ///< in C, the project's headers that define a function which calls anything
  Words headers_read;     ///< those of them whose unused functions are in its code
  bool doubtful = false;  ///< clang had errors: the compiler must judge this very file
  std::optional<model::Problem> unread;  ///< the first error that may have hidden any code
  /// The records that refused functions may allocate, each with the place of the error. The names have
  /// neither scopes nor template arguments, and an empty one means every record without a name.
  std::map<std::string, model::Problem> unread_uses;
};

/// The files, with those that the scan embedded in the place of `any_embedded_file`.
Words with_embedded(Words files, const Scan& scan);

/// The `-D` and `-U` among the flags, as `#define` and `#undef`.
std::string macro_directives(const Words& flags);
Words without_macros(const Words& flags);

struct ScanReply {
  Scan scan;
  std::string code;  ///< the file's code::Program, encoded
  Words inputs;      ///< every file that was read
  Words questions;   ///< feature tests that need the compiler's answer and another scan
  std::string failure;
  RecordsInSource declarations;  ///< if they were asked for
  int errors = 0;                ///< that hide code of the project; only the helper has the count
};

/// Where the helper is installed, seen from this program.
std::filesystem::path scanner_program();

/// One helper. It starts at the first request, and again after a crash.
class Scanner {
 public:
  ScanReply scan(const ScanRequest& request);

 private:
  std::optional<support::TemporaryFolder> scratch_;
  std::unique_ptr<support::Descriptor> socket_;
  std::unique_ptr<support::Descriptor> errors_;  ///< the helper's standard error
  std::unique_ptr<support::Child> helper_;
};

/// Messages between the two programs. Both return false or nothing once the other side has gone.
bool send_message(int socket, const std::string& bytes);
std::optional<std::string> receive_message(int socket);

}  // namespace memcontract::extract
