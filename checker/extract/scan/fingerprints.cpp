#include "checker/extract/scan/fingerprints.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

#include <algorithm>

#include "checker/extract/scan/type_spellings.hpp"

namespace memcontract::scan {
namespace {

constexpr std::string_view asserted_prefix = "memcontract_asserted_";

/// GCC obeys a `#pragma pack` between a record's braces. Clang does not, and says nothing.
bool holds_pack_pragma(std::string_view text) {
  for (auto at = text.find("ragma"); at != std::string_view::npos; at = text.find("ragma", at + 1)) {
    if (text.substr(std::min(text.find_first_not_of(" \t(\"", at + 5), text.size())).starts_with("pack"))
      return true;
  }
  return false;
}

/// The type with arrays and `_Atomic` taken off.
clang::QualType element_of(clang::QualType type) {
  const clang::QualType element(type->getBaseElementTypeUnsafe(), 0);
  const auto* atomic = element->getAs<clang::AtomicType>();
  return atomic != nullptr ? element_of(atomic->getValueType()) : element.getCanonicalType();
}

support::Digest fingerprint_of(support::Digest declaration, support::Digest layout) {
  return (declaration & extract::declaration_bits) | (layout & ~extract::declaration_bits);
}

}  // namespace

void Fingerprints::add_ignored_attribute(SourcePlace place, std::string warning) {
  ignored_.emplace(std::pair(place.path, place.line), std::move(warning));
}

void Fingerprints::add_scope(const clang::DeclContext& scope) {
  for (const clang::Decl* declaration : scope.noload_decls()) {
    if (declaration->isFromASTFile() || declaration->isImplicit()) continue;
    const bool is_cxx = declaration->getLangOpts().CPlusPlus;
    if (is_cxx && files_.path(declaration->getLocation()).system) continue;
    if (const auto* generic = llvm::dyn_cast<clang::TemplateDecl>(declaration))
      declaration = generic->getTemplatedDecl();
    if (const auto* alias = llvm::dyn_cast_or_null<clang::TypedefNameDecl>(declaration)) add_typedef(*alias);
    const auto* record = llvm::dyn_cast_or_null<clang::RecordDecl>(declaration);
    if (!is_cxx && record != nullptr && record->isThisDeclarationADefinition()) of_record(*record);
    if (const auto* inner = llvm::dyn_cast_or_null<clang::DeclContext>(declaration)) add_scope(*inner);
  }
}

void Fingerprints::add_class(const clang::RecordDecl& definition) {
  if (definition.isDependentContext() || files_.path(definition.getLocation()).system) return;
  of_record(definition);
  add_spelling(definition);
}

void Fingerprints::add_spelling(const clang::TypeDecl& type) {
  if (const std::string spelling = spelling_of(type); !spelling.empty())
    scan_.type_spellings += spelling + '\n';
}

void Fingerprints::add_typedef(const clang::TypedefNameDecl& declaration) {
  const std::string_view name = declaration.getName();
  if (const clang::RecordDecl* record = declaration.getUnderlyingType()->getAsRecordDecl()) {
    const support::Hasher hasher = support::Hasher().add(qualified_name(declaration));
    scan_.fingerprints.push_back(
        fingerprint_of(hasher.digest(), support::Hasher(hasher).add(qualified_name(*record)).digest()));
    if (llvm::isa<clang::ClassTemplateSpecializationDecl>(record) && !record->isCompleteDefinition())
      add_spelling(declaration);
  } else if (name.starts_with(asserted_prefix)) {
    scan_.asserted.emplace_back(name.substr(asserted_prefix.size()));
  }
}

/// Those from the declaration's start to its semicolon.
void Fingerprints::hash_ignored_attributes(const clang::Decl& declaration, support::Hasher& hasher) {
  const SourcePlace start = files_.place(declaration.getBeginLoc());
  const auto first = ignored_.lower_bound({start.path, start.line});
  if (first == ignored_.end() || first->first.first != start.path) return;
  const std::string_view rest = files_.written_at(declaration.getEndLoc());
  const auto last = files_.place(declaration.getEndLoc()).line +
                    static_cast<unsigned>(std::ranges::count(rest.substr(0, rest.find(';')), '\n'));
  const auto end = ignored_.upper_bound({start.path, std::max(last, start.line)});
  for (auto at = first; at != end; ++at) hasher.add(at->second);
}

void Fingerprints::hash_field(const clang::FieldDecl& field, support::Hasher& hasher) {
  const clang::ASTContext& context = field.getASTContext();
  const clang::QualType element = element_of(field.getType());
  hasher.add(field.getName()).add(context.getFieldOffset(&field));
  hasher.add(field.isBitField() ? field.getBitWidthValue(context) + 1 : 0);
  hasher.add(context.getTypeSize(field.getType())).add(context.getTypeAlign(field.getType()));
  hasher.add(context.getTypeSize(element)).add(static_cast<int>(element->getTypeClass()));
  if (const auto* scalar = element->getAs<clang::BuiltinType>())
    hasher.add(static_cast<int>(scalar->getKind()));
  for (clang::QualType named = field.getType(); !ignored_.empty();) {
    if (const auto* alias = named->getAs<clang::TypedefType>()) {
      hash_ignored_attributes(*alias->getDecl(), hasher);
      named = alias->desugar();
    } else if (const clang::ArrayType* array = named->getAsArrayTypeUnsafe()) {
      named = array->getElementType();
    } else {
      if (const auto* choices = named->getAs<clang::EnumType>())
        hash_ignored_attributes(*choices->getDecl(), hasher);
      break;
    }
  }
  if (const clang::RecordDecl* held = element->getAsRecordDecl()) hasher.add(of_record(*held));
}

void Fingerprints::hash_bases(const clang::CXXRecordDecl& definition, support::Hasher& hasher) {
  const clang::ASTRecordLayout& layout = definition.getASTContext().getASTRecordLayout(&definition);
  hasher.add(definition.isPOD()).add(definition.isDynamicClass()).add(layout.getDataSize().getQuantity());
  hasher.add(definition.getNumVBases());
  definition.forallBases([&](const clang::CXXRecordDecl* base) {
    hasher.add(of_record(*base));
    return true;
  });
}

/// A record is known by its file, by the names around it, and without a name by what it declares.
support::Digest Fingerprints::declaration_of(const clang::RecordDecl& definition) {
  support::Hasher hasher;
  hasher.add(qualified_name(definition)).add(files_.path(definition.getLocation()).name);
  const auto* declared = llvm::dyn_cast_or_null<clang::NamedDecl>(definition.getNextDeclInContext());
  if (!definition.hasNameForLinkage() && declared != nullptr) hasher.add(declared->getNameAsString());
  const clang::DeclContext* scope = definition.getDeclContext();
  if (const auto* outer = llvm::dyn_cast<clang::RecordDecl>(scope)) hasher.add(declaration_of(*outer));
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(scope))
    hasher.add(qualified_name(*function));
  return hasher.digest();
}

support::Digest Fingerprints::of_record(const clang::RecordDecl& definition) {
  if (const auto known = records_.find(&definition); known != records_.end()) return known->second;
  const SourcePlace place = files_.place(definition.getLocation());
  const support::Digest declaration = declaration_of(definition);
  support::Hasher hasher = support::Hasher().add(declaration);
  // In C++ only a file that generates a function describes its types, so no file vouches for another.
  if (definition.getLangOpts().CPlusPlus && definition.getParentFunctionOrMethod() != nullptr) {
    const clang::SourceManager& sources = definition.getASTContext().getSourceManager();
    hasher.add(files_.path(sources.getLocForStartOfFile(sources.getMainFileID())).name);
  }
  if (definition.isInvalidDecl() || !definition.isCompleteDefinition()) {
    scan_.doubtful = scan_.doubtful || !place.path->system;
  } else {
    const clang::ASTContext& context = definition.getASTContext();
    const clang::QualType type = context.getRecordType(&definition);
    hasher.add(context.getTypeSize(type)).add(context.getTypeAlign(type));
    for (const clang::Attr* attribute : definition.attrs())
      hasher.add(static_cast<int>(attribute->getKind()));
    for (const clang::FieldDecl* field : definition.fields()) hash_field(*field, hasher);
    if (const auto* with_bases = llvm::dyn_cast<clang::CXXRecordDecl>(&definition))
      hash_bases(*with_bases, hasher);
  }
  if (!ignored_.empty()) hash_ignored_attributes(definition, hasher);
  if (!place.path->system && holds_pack_pragma(files_.text(definition.getSourceRange())))
    scan_.doubtful = true;
  return records_[&definition] =
             scan_.fingerprints.emplace_back(fingerprint_of(declaration, hasher.digest()));
}

}  // namespace memcontract::scan
