#include "checker/extract/scan/file_scanner.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "checker/extract/build/toolchain.hpp"
#include "checker/extract/scan/functions.hpp"
#include "checker/support/files.hpp"

namespace memcontract {
namespace {

/// Precompiling costs about as much as parsing twice.
constexpr int sightings_to_precompile = 3;
constexpr int most_precompiled = 32;

using ParsedUnit = std::unique_ptr<CXTranslationUnitImpl, decltype(&clang_disposeTranslationUnit)>;

void read_diagnostic(CXDiagnostic diagnostic, SourceFiles& files, Fingerprints& fingerprints,
                     ScanReply& reply) {
  const CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
  const std::string text = take_text(clang_getDiagnosticSpelling(diagnostic));
  const SourcePlace place = files.place(clang_getDiagnosticLocation(diagnostic));
  if (const auto start = text.find(feature_prefix); start != std::string::npos) {
    reply.questions.push_back(text.substr(start, text.find('\'', start) - start));
  } else if (severity < CXDiagnostic_Error) {
    if (text.find("attribute") != std::string::npos) fingerprints.add_ignored_attribute(place, text);
  } else if (severity == CXDiagnostic_Fatal || !place.path->system ||
             text.ends_with("preprocessor expression")) {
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
    const bool variable = declaration.kind == CXCursor_FieldDecl ||
                          (declaration.kind == CXCursor_VarDecl &&
                           clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(declaration)) == 0);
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

ParsedUnit parse_file(CXIndex index, const std::string& file, const Words& flags, const Words& more,
                      unsigned options) {
  std::vector<const char*> words;
  for (const Words* list : {&flags, &more}) {
    for (const std::string& flag : *list) words.push_back(flag.c_str());
  }
  return {clang_parseTranslationUnit(index, file.c_str(), words.data(), static_cast<int>(words.size()),
                                     nullptr, 0, options),
          clang_disposeTranslationUnit};
}

ScanReply read_unit(CXTranslationUnit unit, const ScanRequest& request, SourcePaths& paths) {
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
  for (FunctionCode& function : reply.scan.code.functions) function.unread = reply.scan.unread.has_value();
  sort_unique(reply.scan.fingerprints);
  sort_unique(reply.scan.asserted);
  return reply;
}

}  // namespace

SourcePaths& FileScanner::paths_for(const ScanRequest& request) {
  return paths_.try_emplace(request.system_folders, request.root, request.system_folders).first->second;
}

void FileScanner::precompile(const ScanRequest& request, const std::string& header, Prefix& prefix) {
  prefix.tried = true;
  const std::string source = fmt::format("{}/{}.h", scratch_, ++precompiled_);
  write_file(source, fmt::format("#include \"{}\"\n", header));
  const ParsedUnit unit = parse_file(whole_index_, source, request.flags, {"-x", "c-header"},
                                     CXTranslationUnit_Incomplete | CXTranslationUnit_ForSerialization);
  // The file will include the header itself as well, which must then do nothing.
  if (!unit || clang_isFileMultipleIncludeGuarded(unit.get(), clang_getFile(unit.get(), header.c_str())) == 0)
    return;
  prefix.reply = read_unit(unit.get(), request, paths_for(request));
  if (prefix.reply.scan.doubtful || !prefix.reply.questions.empty()) return;
  if (clang_saveTranslationUnit(unit.get(), (source + ".pch").c_str(), 0) != CXSaveError_None) return;
  std::erase(prefix.reply.inputs, source);
  for (const std::string& input : prefix.reply.inputs) prefix.text += read_file(input);
  prefix.file = source + ".pch";
}

const FileScanner::Prefix* FileScanner::prefix_for(const ScanRequest& request) {
  if (request.cxx) return nullptr;
  const std::vector<LeadingHeader> chain = leading_.of(request);
  const Hasher flags = Hasher().add(request.folder).add(request.flags);
  std::vector<Prefix*> candidates;
  int most = 0;
  for (const LeadingHeader& header : chain) {
    candidates.push_back(&prefixes_[Hasher(flags).add(header.path).digest()]);
    most = std::max(most, ++candidates.back()->sightings);
  }
  // An outer header saves more, if enough files share it.
  for (std::size_t i = 0; i < chain.size(); ++i) {
    Prefix& prefix = *candidates[i];
    const bool worthwhile =
        prefix.sightings >= std::max(sightings_to_precompile, most / 3) && precompiled_ < most_precompiled;
    if (!prefix.tried && worthwhile) precompile(request, chain[i].path, prefix);
    // It was parsed with the guards of the headers around it undefined, so it must not look at them.
    const auto mentioned = [&](const LeadingHeader& outer) {
      return memmem(prefix.text.data(), prefix.text.size(), outer.guard.data(), outer.guard.size()) !=
             nullptr;
    };
    if (!prefix.file.empty() &&
        std::none_of(chain.begin(), chain.begin() + static_cast<std::ptrdiff_t>(i), mentioned))
      return &prefix;
  }
  return nullptr;
}

/// Four hundred -D flags take libclang 4 ms to read, for each file; a precompiled header remembers a file.
Words FileScanner::move_macros_to_file(const Words& flags) {
  std::string text;
  Words others{"-imacros", ""};
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    if (!flag->starts_with("-D") && !flag->starts_with("-U")) {
      others.push_back(*flag);
      continue;
    }
    const bool defines = flag->starts_with("-D");
    const std::string macro = flag->size() > 2 ? flag->substr(2) : *++flag;
    const auto equals = macro.find('=');
    const std::string value =
        equals == std::string::npos ? "1" : macro.substr(equals + 1, macro.find('\n') - equals - 1);
    text += defines ? fmt::format("#define {} {} \n\n", macro.substr(0, equals), value)
                    : fmt::format("#undef {}\n", macro);
  }
  others[1] = fmt::format("{}/{:x}.h", scratch_, digest_of(text));
  if (!fs::exists(others[1])) write_file(others[1], text);
  return others;
}

ScanReply FileScanner::scan(ScanRequest request) {
  request.flags = move_macros_to_file(request.flags);
  ScanReply reply = scan_with_prefix(request);
  std::erase_if(reply.inputs, [&](const std::string& input) { return input.starts_with(scratch_); });
  return reply;
}

ScanReply FileScanner::scan_with_prefix(const ScanRequest& request) {
  if (chdir(request.folder.c_str()) != 0) return {.failure = "the build folder cannot be entered"};
  if (const Prefix* prefix = prefix_for(request)) {
    const UnitCode& code = prefix->reply.scan.code;
    const bool has_code =
        !code.functions.empty() || !code.stored_sizes.empty() || !code.stored_functions.empty();
    const ParsedUnit unit = parse_file(has_code ? whole_index_ : index_without_prefix_, request.file,
                                       request.flags, {"-include-pch", prefix->file}, CXTranslationUnit_None);
    ScanReply reply = unit ? read_unit(unit.get(), request, paths_for(request)) : ScanReply{};
    if (unit && !reply.scan.doubtful) {
      const auto merge = [](auto& list, const auto& more) {
        list.insert(list.end(), more.begin(), more.end());
        sort_unique(list);
      };
      merge(reply.scan.fingerprints, prefix->reply.scan.fingerprints);
      merge(reply.scan.asserted, prefix->reply.scan.asserted);
      merge(reply.inputs, prefix->reply.inputs);
      return reply;
    }
  }
  const ParsedUnit unit = parse_file(whole_index_, request.file, request.flags, {}, CXTranslationUnit_None);
  return unit ? read_unit(unit.get(), request, paths_for(request))
              : ScanReply{.failure = "libclang could not parse the file"};
}

}  // namespace memcontract
