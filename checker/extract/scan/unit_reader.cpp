#include "checker/extract/scan/unit_reader.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManagerInternals.h>
#include <llvm/IR/LLVMContext.h>

#include <algorithm>

#include "checker/code/encoding.hpp"
#include "checker/extract/scan/declaration_finder.hpp"
#include "checker/extract/scan/error_recovery.hpp"
#include "checker/extract/scan/macro_definitions.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::scan {
namespace {

/// Whether a declaration's type and initial value are whole, so that code can be generated for it.
bool is_sound(const clang::Decl& declaration) {
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
  const bool has_broken_value =
      variable != nullptr && variable->hasInit() && variable->getInit()->containsErrors();
  return !declaration.isInvalidDecl() && !has_broken_value;
}

/// A function is stored with the file that it is really in, so its lines must be that file's too. A file's
/// list of directives cannot be empty, so it is left with one that lies past its end.
void forget_line_directives(clang::SourceManager& sources) {
  for (auto& [file, directives] : sources.getLineTable()) {
    directives.resize(1);
    directives.front().FileOffset = std::numeric_limits<unsigned>::max();
  }
}

}  // namespace

UnitReader::UnitReader(clang::CompilerInstance& compiler, const extract::ScanRequest& request,
                       extract::SourcePaths& paths, Complaints& complaints, extract::ScanReply& reply)
    : compiler_(compiler),
      request_(request),
      complaints_(complaints),
      reply_(reply),
      files_(compiler.getSourceManager(), request.folder, paths),
      fingerprints_(files_, reply.scan),
      header_functions_(files_),
      unread_texts_(compiler, files_) {}

void UnitReader::list_inline_functions(const clang::DeclContext& scope) {
  for (const clang::Decl* declaration : scope.noload_decls()) {
    if (declaration->isFromASTFile() || files_.path(declaration->getLocation()).system) continue;
    const auto* generic = llvm::dyn_cast<clang::TemplateDecl>(declaration);
    if (generic != nullptr && generic->getTemplatedDecl() != nullptr)
      declaration = generic->getTemplatedDecl();
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) {
      const bool is_made_only_if_used =
          function->isInlined() || !function->isExternallyVisible() || function->isDependentContext();
      if (!function->isThisDeclarationADefinition() || function->isImplicit() || !is_made_only_if_used)
        continue;
      reply_.scan.inline_functions += qualified_name(*function) + '\n';
      if (!request_.cxx && header_functions_.is_in_header(*function) &&
          header_functions_.calls_out(*function))
        reply_.scan.inline_headers.push_back(files_.path(function->getLocation()).name);
    } else if (const auto* inner = llvm::dyn_cast<clang::DeclContext>(declaration)) {
      list_inline_functions(*inner);
    }
  }
}

void UnitReader::collect(clang::Decl& declaration) {
  if (const auto* generic = declaration.getAsFunction(); generic != nullptr && generic->isDependentContext())
    templates_.push_back(generic);
  if (auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
    if (function->doesThisDeclarationHaveABody() && !function->isDependentContext())
      functions_.insert(function);
  } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
    variables_.push_back(variable);
  } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
    for (clang::Decl* inner : llvm::cast<clang::DeclContext>(declaration).decls()) collect(*inner);
    return;
  }
  calls_.emplace_back([&declaration](clang::ASTConsumer& generator) {
    if (is_sound(declaration)) generator.HandleTopLevelDecl(clang::DeclGroupRef(&declaration));
  });
}

/// Clang's words on a refused function are stored, and must not say where the project lies.
void UnitReader::Initialize(clang::ASTContext& context) {
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  context.setPrintingPolicy(policy);
}

bool UnitReader::HandleTopLevelDecl(clang::DeclGroupRef declarations) {
  for (clang::Decl* declaration : declarations) collect(*declaration);
  return true;
}

void UnitReader::HandleInlineFunctionDefinition(clang::FunctionDecl* function) {
  collect(*function);
}

void UnitReader::HandleCXXImplicitFunctionInstantiation(clang::FunctionDecl* function) {
  instances_.push_back(function);
}

void UnitReader::HandleTagDeclDefinition(clang::TagDecl* tag) {
  if (auto* enumeration = llvm::dyn_cast<clang::EnumDecl>(tag)) isolate_if_broken(*enumeration, complaints_);
  if (const auto* record = llvm::dyn_cast<clang::RecordDecl>(tag)) {
    define_counter_macro(compiler_.getPreprocessor(), *record);
    if (request_.cxx) classes_.push_back(record);
  }
  if (request_.cxx && !tag->isInvalidDecl())
    calls_.emplace_back([tag](clang::ASTConsumer& generator) { generator.HandleTagDeclDefinition(tag); });
}

void UnitReader::HandleCXXStaticMemberVarInstantiation(clang::VarDecl* variable) {
  variables_.push_back(variable);
  calls_.emplace_back([variable](clang::ASTConsumer& generator) {
    if (is_sound(*variable)) generator.HandleCXXStaticMemberVarInstantiation(variable);
  });
}

void UnitReader::CompleteTentativeDefinition(clang::VarDecl* variable) {
  calls_.emplace_back(
      [variable](clang::ASTConsumer& generator) { generator.CompleteTentativeDefinition(variable); });
}

void UnitReader::HandleVTable(clang::CXXRecordDecl* record) {
  calls_.emplace_back([record](clang::ASTConsumer& generator) { generator.HandleVTable(record); });
}

void UnitReader::refuse(clang::FunctionDecl& function, clang::SourceLocation location,
                        const std::string& reason) {
  if (std::ranges::count(refused_, &function, &RefusedFunction::function) > 0) return;
  const clang::SourceRange range = function.getSourceRange();
  const SourcePlace place = files_.place(location);
  refused_.push_back({.function = &function,
                      .range = range,
                      .line = place.line,
                      .reason = reason,
                      .text = unread_texts_.study(range)});
  if (place.path->system) return;
  reply_.scan.doubtful = true;
  const model::Problem error = {place.path->name, static_cast<int>(place.line), without_quoted_text(reason)};
  const UnreadText& text = refused_.back().text;
  for (const std::string& record : unread_texts_.records_sized_by(text, function))
    reply_.scan.unread_uses.try_emplace(record, error);
}

/// Clang skips a function whose declarator it cannot parse, body and all.
void UnitReader::refuse_fragment(const Complaint& error) {
  const clang::SourceRange range = unread_texts_.fragment_around(error.location);
  if (range.isInvalid() || std::ranges::count(refused_, range, &RefusedFunction::range) > 0) return;
  UnreadText text = unread_texts_.study(range);
  if (text.declared.empty() || text.called.empty()) return;
  refused_.push_back({.range = range,
                      .line = files_.place(error.location).line,
                      .reason = error.text,
                      .text = std::move(text)});
}

bool UnitReader::is_in_unused_template(clang::SourceLocation location) const {
  const auto holds_it = [&](const clang::FunctionDecl* function) {
    return function != nullptr && files_.contains(function->getSourceRange(), location);
  };
  return std::ranges::any_of(templates_, holds_it) &&
         std::ranges::none_of(instances_, [&](const clang::FunctionDecl* instance) {
           return holds_it(instance->getTemplateInstantiationPattern());
         });
}

void UnitReader::refuse_around(const Complaint& error) {
  bool is_in_function = false;
  for (clang::FunctionDecl* function : functions_) {
    if (!files_.contains(function->getSourceRange(), error.location)) continue;
    is_in_function = true;
    refuse(*function, error.location, error.text);
  }
  const SourcePlace place = files_.place(error.location);
  const bool is_stray = !is_in_function && !place.path->system && !is_in_unused_template(error.location);
  if (is_stray) refuse_fragment(error);
  if (!place.path->system) ++reply_.errors;
  const bool hides_more = error.kind == Complaint::Kind::fatal || is_stray;
  if (hides_more && !reply_.scan.unread)
    reply_.scan.unread = model::Problem{place.path->name, static_cast<int>(place.line), error.text};
}

void UnitReader::read_complaints() {
  using Kind = Complaint::Kind;
  for (const Complaint& complaint : std::exchange(complaints_.all, {})) {
    const SourcePlace place = files_.place(complaint.location);
    if (complaint.kind == Kind::question) {
      reply_.questions.push_back(complaint.text);
    } else if (complaint.kind == Kind::ignored_attribute) {
      fingerprints_.add_ignored_attribute(place, complaint.text);
    } else if (complaint.kind == Kind::assembly) {
      // It casts no doubt on types, and CMSIS has one that every file sees: the register `vfpcc`.
      assembly_errors_.push_back(complaint.location);
    } else {
      reply_.scan.doubtful = reply_.scan.doubtful || complaint.kind == Kind::fatal || !place.path->system;
      if (complaint.kind >= Kind::error) refuse_around(complaint);
    }
  }
}

/// Clang generates a static or inline function only if this file uses it. But apps call a header's inline
/// functions, and the contract may name any function of a source file.
bool UnitReader::is_always_read(const clang::FunctionDecl& function) {
  if (function.isImplicit() || function.isTemplateInstantiation() || function.isConsteval()) return false;
  const extract::SourcePath& path = files_.path(function.getLocation());
  if (request_.cxx) return !path.system;
  return files_.is_main(function.getLocation()) ||
         (std::ranges::binary_search(reply_.scan.inline_headers, path.name) &&
          !std::ranges::binary_search(request_.headers_read_elsewhere, path.name) &&
          header_functions_.calls_out(function));
}

void UnitReader::read_code(clang::ASTContext& context) {
  code::Program program;
  SizeFormulas formulas(context, files_, fingerprints_, program.sizes);
  BodyRewriter rewriter(context, files_, formulas, assembly_errors_);
  for (std::size_t next = 0; next < functions_.size(); ++next) {
    clang::FunctionDecl& function = *functions_[next];
    if (is_always_read(function)) function.addAttr(clang::UsedAttr::CreateImplicit(context));
    if (function.isUsed() || context.DeclMustBeEmitted(&function)) rewriter.rewrite(function);
  }
  for (clang::FunctionDecl* function : rewriter.broken)
    refuse(*function, function->getLocation(), "it uses a declaration that clang could not read");
  for (const RefusedFunction& refused : refused_) {
    if (refused.function == nullptr) continue;
    refused.function->setBody(nullptr);
    refused.function->setWillHaveBody(false);
  }

  clang::DiagnosticsEngine engine(compiler_.getDiagnostics().getDiagnosticIDs(),
                                  &compiler_.getDiagnosticOpts(), &complaints_, /*ShouldOwnClient=*/false);
  engine.setSourceManager(&compiler_.getSourceManager());
  engine.setIgnoreAllWarnings(true);
  complaints_.forgiving = &engine;
  forget_line_directives(compiler_.getSourceManager());
  llvm::LLVMContext llvm_context;
  const std::unique_ptr<clang::CodeGenerator> generator(clang::CreateLLVMCodeGen(
      engine, "unit", &compiler_.getVirtualFileSystem(), compiler_.getHeaderSearchOpts(),
      compiler_.getPreprocessorOpts(), compiler_.getCodeGenOpts(), llvm_context));
  generator->Initialize(context);
  // Generating code can load more of a precompiled header, and so add to the calls.
  for (std::size_t next = 0; next < calls_.size(); ++next) std::exchange(calls_[next], nullptr)(*generator);
  generator->HandleTranslationUnit(context);
  complaints_.forgiving = nullptr;
  read_complaints();
  lower_module({.context = context,
                .generator = *generator,
                .files = files_,
                .formulas = formulas,
                .rewriter = rewriter,
                .unread_texts = unread_texts_,
                .variables = variables_,
                .refused = refused_},
               program, reply_.scan);
  code::validate(program);
  for (const code::Symbol& symbol : program.symbols) {
    if (!symbol.refusal.empty()) reply_.scan.data_files.push_back(symbol.file);
    for (const code::DataPart& part : symbol.written_parts)
      std::ranges::copy(part.files, std::back_inserter(reply_.scan.data_files));
  }
  reply_.code = code::encode(program);
}

void UnitReader::HandleTranslationUnit(clang::ASTContext& context) {
  read_complaints();
  fingerprints_.add_scope(*context.getTranslationUnitDecl());
  for (const clang::RecordDecl* record : classes_) fingerprints_.add_class(*record);
  list_inline_functions(*context.getTranslationUnitDecl());
  support::sort_distinct(reply_.scan.inline_headers);
  if (request_.finds_declarations) reply_.declarations = find_declarations(context, files_);
  // With a question open, the file will be read again.
  if (request_.reads_code && reply_.questions.empty()) read_code(context);
}

}  // namespace memcontract::scan
