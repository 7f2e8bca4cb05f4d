// Sorts what clang has to say about a file that the firmware's own compiler may well accept.
#pragma once

#include <clang/Basic/Diagnostic.h>

#include <string>
#include <vector>

namespace memcontract::scan {

struct Complaint {
  enum class Kind {
    question,           ///< a feature test that the compiler must answer; the text is its macro
    ignored_attribute,  ///< the compiler may honour it
    failed_assertion,   ///< it hides no code
    assembly,           ///< it hides only that statement
    error,              ///< it hides the function around it
    fatal,              ///< any of the file may be missing or wrong
  };
  Kind kind = Kind::error;
  clang::SourceLocation location;
  std::string text;
};

class Complaints : public clang::DiagnosticConsumer {
 public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override;

  std::vector<Complaint> all;
  /// Code generation discards its module if its engine has seen an error, so this engine is made to forget.
  clang::DiagnosticsEngine* forgiving = nullptr;
};

}  // namespace memcontract::scan
