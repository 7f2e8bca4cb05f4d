// memcontract-scan: answers each ScanRequest on its standard input, a socket, with a ScanReply.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "checker/extract/binary.hpp"
#include "checker/extract/build/toolchain.hpp"
#include "checker/extract/scan/functions.hpp"

namespace memcontract {
namespace {

void read_diagnostic(CXDiagnostic diagnostic, SourceFiles& files, Fingerprints& fingerprints,
                     ScanReply& reply) {
  const CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
  const std::string text = take_text(clang_getDiagnosticSpelling(diagnostic));
  const SourcePlace place = files.place(clang_getDiagnosticLocation(diagnostic));
  if (const auto start = text.find(feature_prefix); start != std::string::npos) {
    reply.questions.push_back(text.substr(start, text.find('\'', start) - start));
  } else if (severity < CXDiagnostic_Error) {
    if (text.find("attribute") != std::string::npos) fingerprints.add_ignored_attribute(place, text);
  } else if (severity == CXDiagnostic_Fatal || !place.path->system || text.ends_with("preprocessor expression")) {
    reply.scan.doubtful = true;
    // These two say nothing about whether the code around them was understood.
    const bool harmless = text.starts_with("static assertion") ||
                          take_text(clang_getDiagnosticCategoryText(diagnostic)) == "Inline Assembly Issue" ||
                          text.ends_with(" in asm");
    if (!harmless && !reply.scan.unread)
      reply.scan.unread = Problem{place.path->name, static_cast<int>(place.line), text};
  }
}

void read_declarations(CXCursor scope, CodeWriter& writer) {
  for_children(scope, [&](CXCursor declaration) {
    const bool function = is_function(declaration) && clang_isCursorDefinition(declaration) != 0;
    const bool variable = declaration.kind == CXCursor_VarDecl &&
                          clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(declaration)) == 0;
    const bool nests = declaration.kind == CXCursor_Namespace || declaration.kind == CXCursor_LinkageSpec ||
                       (writer.cxx && is_record(declaration));
    if (!writer.cxx || declaration.kind == CXCursor_TypedefDecl)
      writer.fingerprints.add_declaration(declaration);
    if ((!function && !variable && !nests) || writer.files.place(declaration).path->system) return;
    if (nests) {
      read_declarations(declaration, writer);
    } else if (variable) {
      read_definition(declaration, writer);
    } else if (writer.cxx || clang_Cursor_isFunctionInlined(declaration) == 0 ||
               clang_Location_isFromMainFile(clang_getCursorLocation(declaration)) != 0) {
      writer.symbol(declaration);
    } else {
      // A header's inline function is read when something refers to it.
      writer.fingerprints.add_unread_function(declaration);
    }
  });
}

template <class T>
void sort_unique(std::vector<T>& list) {
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

ScanReply scan_file(CXIndex index, const ScanRequest& request, SourcePaths& paths) {
  std::vector<const char*> flags;
  flags.reserve(request.flags.size());
  for (const std::string& flag : request.flags) flags.push_back(flag.c_str());
  CXTranslationUnit unit = nullptr;
  if (chdir(request.folder.c_str()) != 0 ||
      clang_parseTranslationUnit2(index, request.file.c_str(), flags.data(), static_cast<int>(flags.size()),
                                  nullptr, 0, CXTranslationUnit_None, &unit) != CXError_Success) {
    return {.failure = "libclang could not parse the file"};
  }
  const std::unique_ptr<CXTranslationUnitImpl, decltype(&clang_disposeTranslationUnit)> owner(
      unit, clang_disposeTranslationUnit);

  ScanReply reply;
  SourceFiles files(unit, request.folder, paths);
  Fingerprints fingerprints(files, reply.scan);
  CXDiagnosticSet diagnostics = clang_getDiagnosticSetFromTU(unit);
  for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(diagnostics); ++i) {
    read_diagnostic(clang_getDiagnosticInSet(diagnostics, i), files, fingerprints, reply);
  }
  sort_unique(reply.questions);
  const auto add_input = [](CXFile file, CXSourceLocation*, unsigned, CXClientData inputs) {
    static_cast<Words*>(inputs)->push_back(take_text(clang_getFileName(file)));
  };
  clang_getInclusions(unit, add_input, &reply.inputs);

  CodeWriter writer(files, fingerprints, reply.scan.code, request.cxx);
  read_declarations(clang_getTranslationUnitCursor(unit), writer);
  for (; !writer.unread_functions.empty(); writer.unread_functions.pop_front()) {
    read_definition(writer.unread_functions.front(), writer);
  }
  sort_unique(reply.scan.fingerprints);
  sort_unique(reply.scan.asserted);
  return reply;
}

void serve() {
  CXIndex index = clang_createIndex(0, 0);
  std::map<Words, SourcePaths> paths;
  while (const auto message = receive_message(STDIN_FILENO)) {
    const auto request = from_binary<ScanRequest>(*message);
    SourcePaths& names =
        paths.try_emplace(request.system_folders, request.root, request.system_folders).first->second;
    if (!send_message(STDIN_FILENO, to_binary(scan_file(index, request, names)))) break;
  }
}

}  // namespace
}  // namespace memcontract

int main() {
  try {
    memcontract::serve();
  } catch (const std::exception&) {
    return 1;
  }
}
