#include "checker/extract/scan/frontend.hpp"

#include <clang/Basic/FileSystemStatCache.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>

#include "checker/extract/scan/error_recovery.hpp"
#include "checker/extract/scan/macro_definitions.hpp"
#include "checker/extract/scan/unit_reader.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::scan {
namespace {

/// Notes the files that are read. It also keeps libstdc++ from declaring that its strings are instantiated in
/// the library, so that their code is generated here like that of any other template.
class PreprocessorWatch : public clang::PPCallbacks {
 public:
  PreprocessorWatch(clang::CompilerInstance& compiler, const extract::ScanRequest& request,
                    extract::SourcePaths& paths, extract::ScanReply& reply)
      : compiler_(compiler),
        preprocessor_(compiler.getPreprocessor()),
        folder_(request.folder),
        paths_(paths),
        inputs_(reply.inputs),
        scan_(reply.scan) {}

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/,
                        clang::SourceLocation /*location*/) override {
    const auto entry = preprocessor_.getSourceManager().getFileEntryRefForID(file);
    if (!entry || reason != LexedFileChangeReason::EnterFile) return;
    const std::string& path = inputs_.emplace_back(entry->getName().str());
    // `__FILE__` must not say where this machine keeps what lies outside the project.
    if (path.find('/') != std::string::npos && model::is_outside_project(paths_.find(folder_, path).name))
      compiler_.getLangOpts().MacroPrefixMap.emplace(path.substr(0, path.rfind('/') + 1), "");
  }

  void EmbedDirective(clang::SourceLocation /*location*/, llvm::StringRef /*name*/, bool /*is_angled*/,
                      clang::OptionalFileEntryRef file,
                      const clang::LexEmbedParametersResult& /*parameters*/) override {
    if (file) scan_.embedded.push_back(add_quoted(*file));
  }

  /// The test also tells an empty file from others.
  void HasEmbed(clang::SourceLocation /*location*/, llvm::StringRef /*name*/, bool /*is_angled*/,
                clang::OptionalFileEntryRef file) override {
    if (file) add_quoted(*file);
  }

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro, clang::SourceRange range,
                    const clang::MacroArgs* /*arguments*/) override {
    if (!macro.getMacroInfo()->isBuiltinMacro() || !name.getIdentifierInfo()->isStr("__LINE__")) return;
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    const auto file =
        sources.getFileEntryRefForID(sources.getFileID(sources.getExpansionLoc(range.getEnd())));
    if (file) scan_.numbered_files.push_back(paths_.find(folder_, file->getName().str()).name);
  }

  void MacroDefined(const clang::Token& name, const clang::MacroDirective* /*directive*/) override {
    if (name.getIdentifierInfo()->getName() != "_GLIBCXX_EXTERN_TEMPLATE") return;
    clang::Token zero;
    zero.startToken();
    zero.setKind(clang::tok::numeric_constant);
    preprocessor_.CreateString("0", zero);
    define_macro(preprocessor_, *name.getIdentifierInfo(), zero, name.getLocation());
  }

 private:
  const std::string& add_quoted(clang::FileEntryRef file) {
    return scan_.quoted_files.emplace_back(
        paths_.find(folder_, inputs_.emplace_back(file.getName().str())).name);
  }

  clang::CompilerInstance& compiler_;
  clang::Preprocessor& preprocessor_;
  const std::string& folder_;
  extract::SourcePaths& paths_;
  extract::Words& inputs_;
  extract::Scan& scan_;
};

/// Remembers from file to file where a header was looked for in vain. With a hundred include folders, those
/// looks take a tenth of a C file's time. A header that appears during the run keeps its users out of the
/// cache.
class MissingFiles : public clang::FileSystemStatCache {
 public:
  explicit MissingFiles(const std::string& folder) : missing_(by_folder()[folder]) {}

 protected:
  std::error_code getStat(llvm::StringRef path, llvm::vfs::Status& status, bool is_file,
                          std::unique_ptr<llvm::vfs::File>* opened, llvm::vfs::FileSystem& system) override {
    if (missing_.contains(path)) return std::make_error_code(std::errc::no_such_file_or_directory);
    const std::error_code error = get(path, status, is_file, opened, nullptr, system);
    if (error == std::errc::no_such_file_or_directory) missing_.insert(path);
    return error;
  }

 private:
  static llvm::StringMap<llvm::StringSet<>>& by_folder() {
    static llvm::StringMap<llvm::StringSet<>> paths;
    return paths;
  }

  llvm::StringSet<>& missing_;
};

void configure(clang::CompilerInvocation& invocation, const extract::ScanRequest& request) {
  clang::CodeGenOptions& code = invocation.getCodeGenOpts();
  code.OptimizationLevel = 1;  // at 0, the bodies of C99 inline functions are left out
  code.DisableLifetimeMarkers = true;
  code.RelaxedAliasing = true;
  code.NullPointerIsValid = true;
  code.StrictReturn = false;
  code.CXXCtorDtorAliases = false;
  code.DiscardValueNames = false;
  code.DebugColumnInfo = true;
  code.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  code.setFiniteLoops(clang::CodeGenOptions::FiniteLoopsKind::Never);
  clang::LangOptions& language = invocation.getLangOpts();
  language.Sanitize.set(clang::SanitizerKind::KCFI, true);  // it marks indirect calls with their C type
  language.setDefaultFPContractMode(clang::LangOptions::FPM_Off);
  // Two checkouts, on two days, must give the same code.
  language.MacroPrefixMap[request.root + '/'] = "";
  invocation.getPreprocessorOpts().SourceDateEpoch = 0;
  invocation.getFrontendOpts().DisableFree = false;
  code.DisableFree = false;
  invocation.getDiagnosticOpts().ShowCarets = false;
}

/// One run of clang.
class Run {
 public:
  Run(const extract::ScanRequest& request, extract::SourcePaths& paths, const extract::Words& more_flags)
      : request_(request), paths_(paths) {
    std::vector<const char*> words = {"clang", "-fsyntax-only"};
    for (const extract::Words* list : {&request.flags, &more_flags}) {
      for (const std::string& flag : *list) words.push_back(flag.c_str());
    }
    words.push_back(request.file.c_str());
    clang::CreateInvocationOptions options;
    options.Diags = clang::CompilerInstance::createDiagnostics(new clang::DiagnosticOptions,
                                                               new clang::IgnoringDiagConsumer);
    options.RecoverOnError = true;
    std::shared_ptr<clang::CompilerInvocation> invocation = clang::createInvocation(words, options);
    if (!invocation) return;
    configure(*invocation, request);
    compiler.setInvocation(std::move(invocation));
    compiler.createDiagnostics(&complaints_, /*ShouldOwnClient=*/false);
    compiler.createFileManager()->setStatCache(std::make_unique<MissingFiles>(request.folder));
  }

  std::unique_ptr<clang::ASTConsumer> make_reader() {
    compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<PreprocessorWatch>(compiler, request_, paths_, reply_));
    isolate_broken_typedefs(compiler, complaints_);
    return std::make_unique<UnitReader>(compiler, request_, paths_, complaints_, reply_);
  }

  extract::ScanReply execute(clang::FrontendAction& action) {
    if (compiler.hasDiagnostics()) compiler.ExecuteAction(action);
    if (reply_.inputs.empty()) return {.failure = "clang could not parse the file"};
    support::sort_distinct(reply_.questions);
    support::sort_distinct(reply_.scan.fingerprints);
    support::sort_distinct(reply_.scan.asserted);
    support::sort_distinct(reply_.scan.data_files);
    support::sort_distinct(reply_.scan.quoted_files);
    support::sort_distinct(reply_.scan.numbered_files);
    std::ranges::set_difference(reply_.scan.inline_headers, request_.headers_read_elsewhere,
                                std::back_inserter(reply_.scan.headers_read));
    return std::move(reply_);
  }

 private:
  const extract::ScanRequest& request_;
  extract::SourcePaths& paths_;
  Complaints complaints_;
  extract::ScanReply reply_;

 public:
  clang::CompilerInstance compiler;
};

class ReadAction : public clang::ASTFrontendAction {
 public:
  explicit ReadAction(Run& run) : run_(run) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return run_.make_reader();
  }

 private:
  Run& run_;
};

class PrecompileAction : public clang::GeneratePCHAction {
 public:
  PrecompileAction(Run& run, const std::string& header) : run_(run), header_(header) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(run_.make_reader());
    consumers.push_back(GeneratePCHAction::CreateASTConsumer(compiler, file));
    return consumers.back() ? std::make_unique<clang::MultiplexConsumer>(std::move(consumers)) : nullptr;
  }

  void EndSourceFileAction() override {
    const auto entry = run_.compiler.getFileManager().getOptionalFileRef(header_);
    is_guarded =
        entry && run_.compiler.getPreprocessor().getHeaderSearchInfo().isFileMultipleIncludeGuarded(*entry);
  }

  bool is_guarded = false;

 private:
  Run& run_;
  const std::string& header_;
};

}  // namespace

extract::ScanReply read_source(const extract::ScanRequest& request, const std::string& precompiled,
                               extract::SourcePaths& paths) {
  Run run(request, paths,
          precompiled.empty() ? extract::Words{} : extract::Words{"-include-pch", precompiled});
  ReadAction action(run);
  return run.execute(action);
}

std::optional<extract::ScanReply> precompile_header(const extract::ScanRequest& request,
                                                    const std::string& header, const std::string& output,
                                                    extract::SourcePaths& paths) {
  Run run(request, paths, {"-x", "c-header"});
  run.compiler.getFrontendOpts().OutputFile = output;
  PrecompileAction action(run, header);
  extract::ScanReply reply = run.execute(action);
  const bool is_usable = action.is_guarded && reply.failure.empty() && fs::exists(output);
  return is_usable ? std::optional(std::move(reply)) : std::nullopt;
}

}  // namespace memcontract::scan
