#include "checker/extract/scan/diagnostics.hpp"

#include <llvm/ADT/SmallString.h>

#include "checker/extract/build/toolchain.hpp"

namespace memcontract::scan {
namespace {

Complaint::Kind kind_of_error(clang::DiagnosticsEngine::Level level, unsigned id, std::string_view text) {
  using Kind = Complaint::Kind;
  using Ids = clang::DiagnosticIDs;
  if (level == clang::DiagnosticsEngine::Fatal || text.ends_with("preprocessor expression"))
    return Kind::fatal;
  if (text.starts_with("static assertion")) return Kind::failed_assertion;
  const bool is_assembly =
      Ids::getCategoryNameFromID(Ids::getCategoryNumberForDiag(id)) == "Inline Assembly Issue";
  return is_assembly || text.ends_with(" in asm") ? Kind::assembly : Kind::error;
}

}  // namespace

void Complaints::HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                                  const clang::Diagnostic& diagnostic) {
  if (level < clang::DiagnosticsEngine::Warning) return;
  llvm::SmallString<128> formatted;
  diagnostic.FormatDiagnostic(formatted);
  const std::string text(formatted);
  const clang::SourceLocation location = diagnostic.getLocation();
  if (const auto start = text.find(extract::feature_prefix); start != std::string::npos) {
    all.push_back({Complaint::Kind::question, location, text.substr(start, text.find('\'', start) - start)});
  } else if (level >= clang::DiagnosticsEngine::Error) {
    all.push_back({kind_of_error(level, diagnostic.getID(), text), location, text});
    if (forgiving != nullptr) forgiving->Reset(/*soft=*/true);
  } else if (text.find("attribute") != std::string::npos) {
    all.push_back({Complaint::Kind::ignored_attribute, location, text});
  }
}

}  // namespace memcontract::scan
