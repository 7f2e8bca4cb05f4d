#include "checker/extract/scan/module_lowering.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/CodeGenABITypes.h>
#include <clang/Lex/Lexer.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>
#include <deque>
#include <set>

#include "checker/code/private_data.hpp"
#include "checker/extract/scan/function_lowering.hpp"
#include "checker/extract/scan/named_enumerators.hpp"
#include "checker/extract/scan/new_sizes.hpp"
#include "checker/extract/scan/variable_lowering.hpp"
#include "checker/extract/scan/written_data.hpp"
#include "checker/model/file_names.hpp"

namespace memcontract::scan {
namespace {

using code::Linkage;
using code::Symbol;

/// As Parameter::pointee has it.
std::string pointee_of(clang::QualType type) {
  const clang::QualType target = type->getPointeeType();
  if (target.isNull()) return "";
  if (target->isVoidType()) return "void";
  if (const clang::RecordDecl* record = target->getAsRecordDecl()) return qualified_name(*record);
  const std::string inner = pointee_of(target);
  return inner.empty() ? inner : inner + '*';
}

/// The size of the first argument of the template that a pointer leads to; 0 if there is none.
support::Index item_size_of(clang::QualType pointer) {
  const auto* instance =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(pointer->getPointeeCXXRecordDecl());
  const clang::QualType item =
      instance != nullptr ? instance->getTemplateArgs()[0].getAsType() : clang::QualType();
  return item.isNull() || item->isIncompleteType()
             ? 0
             : instance->getASTContext().getTypeSizeInChars(item).getQuantity();
}

Linkage linkage_of(const llvm::GlobalValue& global) {
  if (global.isDeclaration()) return Linkage::declared;
  if (global.hasLocalLinkage()) return Linkage::local;
  return global.hasExternalLinkage() ? Linkage::external : Linkage::weak;
}

clang::GlobalDecl global_of(const clang::FunctionDecl& function) {
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function))
    return {constructor, clang::Ctor_Complete};
  if (const auto* destructor = llvm::dyn_cast<clang::CXXDestructorDecl>(&function))
    return {destructor, clang::Dtor_Complete};
  return {&function};
}

/// `__PRETTY_FUNCTION__` names a type that has no name by its file, line and column.
bool names_a_column(llvm::StringRef text) {
  return text.contains(" at ") &&
         (text.contains("(lambda") || text.contains("(unnamed") || text.contains("(anonymous"));
}

class ModuleLowering {
 public:
  ModuleLowering(const GeneratedCode& generated, code::Program& program, extract::Scan& scan)
      : generated_(generated),
        module_(*generated.generator.GetModule()),
        program_(program),
        scan_(scan),
        places_(generated.context, module_, program.places),
        simplifier_(module_),
        written_(generated.context, generated.files),
        unit_{.layout = module_.getDataLayout(),
              .formulas = generated.formulas,
              .symbol_of = [this](const llvm::GlobalValue& global) { return symbol_of(global); },
              .library_function = [this](const char* name) { return symbol_named(name); },
              .lowered_record =
                  [this](const clang::RecordDecl& record) {
                    return clang::CodeGen::convertTypeForMemory(generated_.generator.CGM(),
                                                                generated_.context.getRecordType(&record));
                  }} {}

  void run() {
    program_.pointer_bits = static_cast<int>(unit_.layout.getPointerSizeInBits());
    program_.target = module_.getTargetTriple();
    name_places();
    find_written_parts();
    for (llvm::Function& function : module_) {
      number_labels(function);
      if (generated_.context.getLangOpts().CPlusPlus) mark_new_sizes(function);
      places_.label(function);
    }
    simplifier_.lower_coroutines();
    for (llvm::GlobalValue& global : module_.global_values()) {
      if (!global.isDeclaration() && !global.getName().starts_with("llvm.") && !is_literal(global))
        define(global);
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows
    for (std::size_t next = 0; next < literals_.size(); ++next) define(*literals_[next]);
    mark_constructors();
    for (const RefusedFunction& refused : generated_.refused) add_refused(refused);
    program_.symbols.assign(std::make_move_iterator(symbols_.begin()),
                            std::make_move_iterator(symbols_.end()));
  }

 private:
  static bool is_literal(const llvm::GlobalValue& global) {
    const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global);
    return variable != nullptr && variable->hasPrivateLinkage() && variable->isConstant();
  }

  [[nodiscard]] const clang::NamedDecl* declaration_of(const llvm::GlobalValue& global) const {
    if (const auto* variable = static_locals_.lookup(global.getName())) return variable;
    return llvm::dyn_cast_or_null<clang::NamedDecl>(
        generated_.generator.GetDeclForMangledName(global.getName()));
  }

  void name_places() {
    clang::CodeGen::CodeGenModule& types = generated_.generator.CGM();
    for (const clang::RecordDecl* record : generated_.rewriter.accessed_records) {
      if (record->isInvalidDecl() || !record->isCompleteDefinition() || record->isDependentType()) continue;
      places_.add_record(
          clang::CodeGen::convertTypeForMemory(types, generated_.context.getRecordType(record)), *record);
    }
    // In C, clang calls a static variable of a function `function.variable`.
    for (const clang::VarDecl* variable : generated_.rewriter.static_locals) {
      const auto* function = llvm::dyn_cast<clang::FunctionDecl>(variable->getDeclContext());
      if (function == nullptr) continue;
      const std::string name = generated_.context.getLangOpts().CPlusPlus
                                   ? generated_.generator.GetMangledName(variable).str()
                                   : function->getNameAsString() + '.' + variable->getNameAsString();
      // Two of one name, in different blocks, get numbers that cannot be told from here.
      if (!static_locals_.try_emplace(name, variable).second) static_locals_[name] = nullptr;
    }
    for (const llvm::GlobalVariable& variable : module_.globals()) {
      if (const auto* declaration = llvm::dyn_cast_or_null<clang::VarDecl>(declaration_of(variable)))
        places_.add_variable(&variable, *declaration->getMostRecentDecl());
    }
  }

  void find_written_parts() {
    for (const llvm::GlobalValue& global : module_.global_values()) {
      const clang::NamedDecl* declaration = global.isDeclaration() ? nullptr : declaration_of(global);
      if (declaration != nullptr) written_.add(*declaration);
    }
    for (const clang::VarDecl* variable : generated_.variables) {
      if (variable->hasInit() && !variable->getInit()->isValueDependent() &&
          !variable->hasConstantInitialization())
        written_.add(*variable);
    }
    for (llvm::Function& function : module_) written_.move_stored_bytes_to_literals(function);
    for (llvm::GlobalVariable& variable : module_.globals()) {
      if (variable.isDeclaration()) continue;
      const auto* declaration = llvm::dyn_cast_or_null<clang::VarDecl>(declaration_of(variable));
      written_parts_[&variable] = written_.parts_of(variable, declaration);
      // This keeps LLVM from copying its bytes into instructions, where they could not be withheld.
      if (!written_parts_[&variable].empty()) variable.setExternallyInitialized(true);
    }
  }

  /// Strings count by their length alone, since the file may be private.
  [[nodiscard]] support::Digest token_digest(clang::SourceRange range) const {
    const std::string text = std::string(generated_.files.text(range)) + '\n';
    clang::Lexer lexer({}, generated_.context.getLangOpts(), text.data(), text.data(),
                       text.data() + text.size());
    support::Hasher hasher;
    for (clang::Token token; !lexer.LexFromRawLexer(token) && token.isNot(clang::tok::eof);) {
      if (clang::tok::isStringLiteral(token.getKind())) {
        hasher.add(token.getLength());
      } else {
        hasher.add({lexer.getBufferLocation() - token.getLength(), token.getLength()});
      }
    }
    return hasher.digest();
  }

  [[nodiscard]] std::uint16_t source_digest(clang::SourceRange range) {
    const clang::CharSourceRange written = generated_.context.getSourceManager().getExpansionRange(range);
    const SourcePlace first = generated_.files.place(written.getBegin());
    const unsigned last = generated_.files.place(written.getEnd()).line;
    if (first.line < last) scan_.digested_lines[first.path->name].emplace(first.line, last);
    return std::max<std::uint16_t>(token_digest(range), Symbol::unlike_any_source + 1);
  }

  void mark_new_sizes(llvm::Function& function) {
    std::vector<llvm::CallBase*> calls;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      const clang::NamedDecl* declaration = callee != nullptr ? declaration_of(*callee) : nullptr;
      const auto kind =
          declaration != nullptr ? declaration->getDeclName().getCXXOverloadedOperator() : clang::OO_None;
      if (kind == clang::OO_New || kind == clang::OO_Array_New) calls.push_back(call);
    }
    if (calls.empty()) return;
    std::vector<const clang::CXXNewExpr*> expressions;
    if (const clang::NamedDecl* own = declaration_of(function)) {
      find_new_expressions(*own, expressions);
    } else {
      for (const clang::VarDecl* variable : generated_.variables)
        find_new_expressions(*variable, expressions);
    }
    for (llvm::CallBase* call : calls)
      mark_new_size(*call, expressions, generated_.context, generated_.formulas);
  }

  support::Index symbol_named(llvm::StringRef link_name) {
    // A name that an `asm` label gave begins with this character.
    link_name.consume_front("\1");
    const auto [entry, added] = indexes_.try_emplace(link_name, symbols_.size());
    if (added) symbols_.push_back({.link_name = link_name.str(), .name = link_name.str()});
    return entry->second;
  }

  support::Index symbol_of(const llvm::GlobalValue& global) {
    const std::size_t known = symbols_.size();
    const support::Index index = symbol_named(global.getName());
    if (index < known) return index;
    Symbol& symbol = symbols_[index];
    if (!global.getValueType()->isFunctionTy()) symbol.kind = code::SymbolKind::variable;
    if (const clang::NamedDecl* declaration = declaration_of(global)) {
      symbol.name = without_quoted_text(qualified_name(*declaration));
      if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration))
        symbol.headers = headers_of(*function);
    }
    if (is_literal(global)) literals_.push_back(module_.getNamedGlobal(global.getName()));
    return index;
  }

  [[nodiscard]] std::string headers_of(const clang::FunctionDecl& function) const {
    std::string headers;
    if (function.getAccess() == clang::AS_private) return headers;
    const bool is_written_for_callers = !function.isTemplateInstantiation() && !function.isDefaulted() &&
                                        function.getParentFunctionOrMethod() == nullptr;
    if (function.isInlined() && !is_written_for_callers) return headers;
    for (const clang::FunctionDecl* declaration : function.redecls()) {
      const clang::SourceLocation place = declaration->getLocation();
      if (declaration->isImplicit() || place.isInvalid() || generated_.files.is_main(place)) continue;
      // A source file that another includes is no header.
      const extract::SourcePath& path = generated_.files.path(place);
      const bool is_source = declaration->doesThisDeclarationHaveABody() &&
                             (!function.isInlined() || model::is_source_file(path.name));
      if (!path.system && !is_source) headers += path.name + '\n';
    }
    return headers;
  }

  void describe(const clang::NamedDecl& declaration, Symbol& symbol) const {
    const SourcePlace place = generated_.files.place(declaration.getLocation());
    symbol.file = place.path->name;
    symbol.line = place.line;
    symbol.in_library = place.path->system;
  }

  void describe_function(const clang::FunctionDecl& function, Symbol& symbol) const {
    describe(function, symbol);
    const clang::SourceLocation first = function.getCanonicalDecl()->getLocation();
    symbol.offered = !generated_.files.is_main(first) && !generated_.files.path(first).system &&
                     function.getAccess() != clang::AS_private;
    symbol.is_inline = function.isInlined();
    symbol.is_constructor = llvm::isa<clang::CXXConstructorDecl>(function);
    symbol.returned_record = pointee_of(function.getReturnType());
    symbol.pushes_arguments =
        function.isVariadic() ||
        std::ranges::any_of(function.parameters(), [](const clang::ParmVarDecl* parameter) {
          const clang::QualType type = parameter->getType();
          return type->isRecordType() || type->isAnyComplexType() || type->isVectorType();
        });
  }

  static void describe_parameters(const clang::FunctionDecl& function, Symbol& symbol) {
    const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
    for (code::Parameter& parameter : symbol.parameters) {
      if (method != nullptr && parameter.name == "this")
        parameter.pointee = qualified_name(*method->getParent());
      for (const clang::ParmVarDecl* declared : function.parameters()) {
        if (declared->getName() != parameter.name) continue;
        // An object with a destructor is passed by its address, even where the source passes it by value.
        const clang::QualType type = declared->getType();
        const clang::QualType pointer =
            type.isDestructedType() ? function.getASTContext().getPointerType(type) : type;
        parameter.pointee = pointee_of(pointer);
        if (parameter.pointee.starts_with("std::vector<") &&
            !parameter.pointee.starts_with("std::vector<bool"))
          parameter.item_size = item_size_of(pointer);
      }
    }
  }

  /// Clang numbers the functions that initialise global variables, and gives them no declaration.
  [[nodiscard]] const clang::VarDecl* initialised_by(const llvm::Function& function) const {
    if (!function.getName().starts_with("__cxx_global_var_init")) return nullptr;
    const clang::VarDecl* found = nullptr;
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const bool is_store = llvm::isa<llvm::StoreInst>(instruction);
      if (!is_store && (!llvm::isa<llvm::CallBase>(instruction) || instruction.getNumOperands() < 2))
        continue;
      const auto* target = llvm::dyn_cast<llvm::GlobalVariable>(
          instruction.getOperand(is_store ? 1 : 0)->stripInBoundsOffsets());
      const auto* variable =
          target != nullptr ? llvm::dyn_cast_or_null<clang::VarDecl>(declaration_of(*target)) : nullptr;
      if (variable != nullptr && !target->getName().starts_with("_ZGV")) found = variable;
    }
    return found;
  }

  /// An instruction has no file of its own, though a member's initialiser or an #include may give it one.
  void note_foreign_lines(const llvm::Function& function, const Symbol& symbol) {
    llvm::SmallPtrSet<const llvm::DIFile*, 2> files;
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (const llvm::DebugLoc& location = instruction.getDebugLoc()) files.insert(location->getFile());
    }
    if (function.getSubprogram() != nullptr) files.insert(function.getSubprogram()->getFile());
    for (const llvm::DIFile* file : files) {
      const std::string& name = generated_.files.path(*file).name;
      if (name != symbol.file) scan_.numbered_files.insert(scan_.numbered_files.end(), {name, symbol.file});
    }
  }

  void define_function(llvm::Function& function, Symbol& symbol) {
    const auto* declaration = llvm::dyn_cast_or_null<clang::FunctionDecl>(declaration_of(function));
    if (declaration != nullptr && declaration->getDefinition() != nullptr)
      declaration = declaration->getDefinition();
    if (declaration != nullptr) {
      describe_function(*declaration, symbol);
      if (!symbol.in_library) {
        symbol.source_digest = source_digest(declaration->getSourceRange());
        symbol.enumerators = named_enumerators(*declaration);
      }
    } else if (const clang::VarDecl* variable = initialised_by(function)) {
      describe(*variable, symbol);
      symbol.name = "initialiser of " + qualified_name(*variable);
      symbol.link_name = symbol.name;
      symbol.enumerators = named_enumerators(*variable);
    } else {
      const clang::SourceManager& sources = generated_.context.getSourceManager();
      symbol.file = generated_.files.path(sources.getLocForStartOfFile(sources.getMainFileID())).name;
      symbol.line = function.getSubprogram() != nullptr ? function.getSubprogram()->getLine() : 0;
    }
    if (const llvm::MDNode* type = function.getMetadata(llvm::LLVMContext::MD_kcfi_type))
      symbol.signature = llvm::mdconst::extract<llvm::ConstantInt>(type->getOperand(0))->getZExtValue();
    note_foreign_lines(function, symbol);
    lower_function(function, simplifier_.simplify(function, places_), unit_, places_, symbol);
    if (declaration != nullptr) describe_parameters(*declaration, symbol);
  }

  void define_variable(const llvm::GlobalVariable& variable, Symbol& symbol) {
    const auto* declaration = llvm::dyn_cast_or_null<clang::VarDecl>(declaration_of(variable));
    if (declaration != nullptr) {
      describe(declaration->getDefinition() != nullptr ? *declaration->getDefinition() : *declaration,
               symbol);
      if (!declaration->getType()->getBaseElementTypeUnsafe()->isRecordType())
        symbol.place = places_.in_variable(variable, 0);
      if (!symbol.in_library) symbol.enumerators = named_enumerators(*declaration);
    }
    lower_variable(variable, declaration, unit_, generated_.formulas, places_, symbol);
    if (names_a_column(symbol.bytes)) scan_.quoted_files.emplace_back(extract::every_file);
    symbol.written_parts = written_parts_.lookup(&variable);
    if (const auto alignment = variable.getAlign().valueOrOne().value(); alignment > Symbol::usual_alignment)
      symbol.alignment = alignment;
    if (!is_literal(variable)) return;
    // Clang numbers literals through the file, so a new one would rename all that follow.
    symbol.is_literal = true;
    symbol.name = "a literal";
    if (!symbol.computed.empty()) return;
    symbol.link_name = code::literal_name(symbol);
    symbol.linkage = Linkage::weak;
  }

  /// An alias becomes a copy of what it stands for.
  void define(llvm::GlobalValue& global) {
    Symbol& symbol = symbols_[symbol_of(global)];
    llvm::GlobalObject* object = global.getAliaseeObject();
    if (object == nullptr || object->isDeclaration()) return;
    symbol.linkage = linkage_of(global);
    if (auto* function = llvm::dyn_cast<llvm::Function>(object)) define_function(*function, symbol);
    if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(object))
      define_variable(*variable, symbol);
  }

  void mark_constructors() {
    const llvm::GlobalVariable* list = module_.getNamedGlobal("llvm.global_ctors");
    if (list == nullptr) return;
    for (const llvm::Use& entry : list->getInitializer()->operands()) {
      const auto* function = llvm::dyn_cast<llvm::Function>(llvm::cast<llvm::Constant>(entry)->getOperand(1));
      if (function != nullptr) symbols_[symbol_of(*function)].runs_at_start = true;
    }
  }

  void add_fragment(const RefusedFunction& refused) {
    const std::string& file = generated_.files.path(refused.range.getBegin()).name;
    const std::string name = refused.text.declared.empty() ? "(unnamed)" : refused.text.declared;
    // It defines the function that its text seems to, unless the file has that one already.
    std::string link_name = name;
    while (symbols_[symbol_named(link_name)].is_defined()) link_name += '+';
    Symbol& symbol = symbols_[symbol_named(link_name)];
    symbol = {.linkage = Linkage::external,
              .link_name = link_name,
              .name = name,
              .file = file,
              .line = refused.line};
    write_refusal(refused, symbol);
  }

  void add_refused(const RefusedFunction& refused) {
    if (refused.function == nullptr) return add_fragment(refused);
    const clang::FunctionDecl& function = *refused.function;
    const bool has_link_name = !function.isInvalidDecl() && !function.isDependentContext();
    const std::string name = qualified_name(function);
    const std::string link_name =
        has_link_name ? generated_.generator.GetMangledName(global_of(function)).str() : name;
    const bool is_unused =
        !indexes_.contains(link_name) &&
        (function.isInlined() || !function.isExternallyVisible() || function.isTemplateInstantiation());
    if (is_unused) return;
    Symbol& symbol = symbols_[symbol_named(link_name)];
    symbol = {.linkage = !function.isExternallyVisible() ? Linkage::local
                         : function.isInlined()          ? Linkage::weak
                                                         : Linkage::external,
              .link_name = link_name,
              .name = name};
    describe_function(function, symbol);
    write_refusal(refused, symbol);
  }

  void write_refusal(const RefusedFunction& refused, Symbol& symbol) {
    symbol.refusal = without_quoted_text(refused.reason);
    symbol.refusal_line = refused.line;
    scan_.quoted_files.push_back(generated_.files.path(refused.range.getBegin()).name);
    symbol.omitted = support::digest_of(generated_.files.text(refused.range));
    symbol.omitted_definitions = refused.text.definitions;
    symbol.source_digest = source_digest(refused.range);
    symbol.bytes = std::to_string(token_digest(refused.range));
    SymbolWriter writer(unit_, symbol);
    writer.line = refused.line;
    for (const clang::VarDecl* variable :
         generated_.unread_texts.variables_named_by(refused.text, refused.function)) {
      const llvm::StringRef link_name = generated_.generator.GetMangledName(variable);
      // The initial value of a static one that nothing else uses is among the definitions.
      if (!variable->isExternallyVisible() && !indexes_.contains(link_name)) continue;
      const support::Index index = symbol_named(link_name);
      symbols_[index].kind = code::SymbolKind::variable;
      writer.address(index);
    }
    std::set<std::string> callees(refused.text.called.begin(), refused.text.called.end());
    for (const clang::FunctionDecl* callee : generated_.unread_texts.functions_called_by(refused.text)) {
      const llvm::StringRef link_name = generated_.generator.GetMangledName(callee);
      if (callee->isExternallyVisible() || indexes_.contains(link_name)) callees.emplace(link_name);
    }
    for (const std::string& callee : callees)
      writer.emit(code::Op::call, 0, {writer.address(symbol_named(callee))});
    writer.emit(code::Op::leave, 0);
    writer.finish();
    symbol.blocks = {{.first = writer.final_index(0)}};
  }

  const GeneratedCode& generated_;
  llvm::Module& module_;
  code::Program& program_;
  extract::Scan& scan_;
  PlaceNames places_;
  Simplifier simplifier_;
  WrittenData written_;
  llvm::DenseMap<const llvm::GlobalVariable*, std::vector<code::DataPart>> written_parts_;
  UnitTables unit_;
  std::deque<Symbol> symbols_;
  llvm::StringMap<support::Index> indexes_;
  llvm::StringMap<const clang::VarDecl*> static_locals_;
  std::vector<llvm::GlobalVariable*> literals_;  ///< those that some code refers to
};

}  // namespace

void lower_module(const GeneratedCode& generated, code::Program& program, extract::Scan& scan) {
  ModuleLowering(generated, program, scan).run();
}

}  // namespace memcontract::scan
