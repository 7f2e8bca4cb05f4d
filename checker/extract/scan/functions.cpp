#include "checker/extract/scan/functions.hpp"

#include <algorithm>

#include "checker/extract/scan/flow.hpp"

namespace memcontract {
namespace {

/// A constant table with more entries is data, not a list of sizes.
constexpr std::int64_t longest_size_table = 64;

struct NewSyntax {
  bool placement = false;
  bool array = false;
};

/// libclang lists the parts of a `new` without saying which is which.
NewSyntax new_syntax(std::string_view text) {
  text.remove_prefix(std::min(text.find("new") + 3, text.size()));
  NewSyntax syntax;
  int depth = 0;
  bool in_type = false;
  for (const char c : text.substr(0, text.find(';'))) {
    if (c == '<' || (c == '(' && (depth > 0 || !in_type))) {
      syntax.placement = syntax.placement || !in_type;
      ++depth;
    } else if (depth > 0) {
      depth -= c == '>' && in_type ? 1 : c == ')' ? 1 : 0;
    } else if (std::string_view("[({),").find(c) != std::string_view::npos) {
      syntax.array = c == '[';
      break;
    } else if (c != ' ') {
      in_type = true;
    }
  }
  return syntax;
}

std::vector<CXCursor> fields_of(CXType record) {
  std::vector<CXCursor> fields;
  const auto add = [](CXCursor field, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(field);
    return CXVisit_Continue;
  };
  clang_Type_visitFields(record, add, &fields);
  return fields;
}

/// libclang does not show what a constructor runs for bases and members that it does not mention.
bool has_unwritten_calls(CXCursor definition) {
  bool found = false;
  if (definition.kind != CXCursor_Constructor) return false;
  for_children(clang_getCursorSemanticParent(definition), [&](CXCursor member) {
    if (member.kind != CXCursor_FieldDecl && member.kind != CXCursor_CXXBaseSpecifier) return;
    const CXType type = element_of(clang_getCursorType(member));
    found = found || (type.kind == CXType_Record && clang_isPODType(type) == 0);
    const SyntaxTree declaration(member);
    for (Index node = 0; node < declaration.size(); ++node) {
      found = found || declaration.kind(node) == CXCursor_CallExpr ||
              declaration.kind(node) == CXCursor_CXXNewExpr;
    }
  });
  return found;
}

class DefinitionReader {
 public:
  DefinitionReader(CXCursor definition, CodeWriter& writer)
      : tree_(definition),
        writer_(writer),
        code_(writer.code),
        function_(code_.functions.size()),
        calls_(number_calls()),
        expressions_(tree_, writer, function_, {calls_.begin(), calls_.end()}) {}

  void read() {
    const CXCursor definition = tree_.cursor(0);
    const SourcePlace place = writer_.files.place(definition);
    const Index name = writer_.name(qualified_name(definition));
    FunctionCode function{name, is_function(definition) ? writer_.symbol(definition) : name,
                          writer_.name(place.path->name), place.line};
    function.local = clang_getCursorLinkage(definition) != CXLinkage_External ||
                     clang_Cursor_isFunctionInlined(definition) != 0;
    const CXType signature = clang_getCursorType(definition);
    function.pushes_arguments = clang_Cursor_isVariadic(definition) != 0;
    for (int i = 0; i < clang_getNumArgTypes(signature); ++i) {
      const CXTypeKind kind = clang_getCanonicalType(clang_getArgType(signature, i)).kind;
      if (kind == CXType_Record || kind == CXType_Complex || kind == CXType_Vector)
        function.pushes_arguments = true;
    }
    const bool returns_integer = is_integer(clang_getCanonicalType(clang_getCursorResultType(definition)));

    const CXSourceLocation first_declared = clang_getCursorLocation(clang_getCanonicalCursor(definition));
    function.offered =
        !writer_.files.is_main(first_declared) && !writer_.files.place(first_declared).path->system;

    for (const auto& [node, index] : calls_) code_.calls.push_back(read_call(node));
    function.first_step = code_.steps.size();
    read_flow(tree_, calls_, expressions_, writer_);
    if (has_unwritten_calls(definition)) {
      const Index callee = writer_.name("the constructors of its members");
      const Index last = code_.steps.size() > function.first_step ? code_.steps.size() - 1 : no_index;
      code_.steps.push_back({static_cast<Index>(code_.calls.size()), last});
      code_.calls.push_back({.function = function_,
                             .name = callee,
                             .symbol = callee,
                             .file = function.file,
                             .line = function.line,
                             .indirect = true});
    }
    function.step_count = code_.steps.size() - function.first_step;
    for (Index node = 0; node < tree_.size(); ++node) {
      const CXCursor cursor = tree_.cursor(node);
      writer_.fingerprints.add_declaration(cursor);
      if (cursor.kind == CXCursor_DeclRefExpr) {
        const CXCursor referenced = clang_getCursorReferenced(cursor);
        if (is_function(referenced)) writer_.symbol(referenced);
      } else if (cursor.kind == CXCursor_ReturnStmt && returns_integer) {
        function.result = writer_.choice(function.result, expressions_.read(tree_.child(node, 0)));
      } else if (cursor.kind == CXCursor_VarDecl) {
        read_variable(node);
      } else if (cursor.kind == CXCursor_InitListExpr) {
        read_member_list(node);
      } else if (cursor.kind == CXCursor_MemberRef && tree_.parent(node) == 0) {
        store(clang_getCursorReferenced(cursor), tree_.end(node), false);  // a constructor's initialiser
      } else if (const Index operand = expressions_.assigned_operand(node);
                 operand != no_index && cursor.kind != CXCursor_UnaryOperator) {
        store(expressions_.place_of(operand), tree_.last_child(node), false);
      }
    }
    if (is_function(definition) || !calls_.empty()) code_.functions.push_back(function);
  }

 private:
  /// The nodes that call something, each with the index that its call will have.
  std::vector<std::pair<Index, Index>> number_calls() {
    std::vector<std::pair<Index, Index>> calls;
    for (Index node = 0; node < tree_.size(); ++node) {
      const CXCursorKind kind = tree_.kind(node);
      if (kind == CXCursor_UnaryExpr) {
        node = tree_.end(node) - 1;  // the operand of sizeof does not run
      } else if (kind == CXCursor_CallExpr || (kind == CXCursor_CXXNewExpr && allocates(node))) {
        calls.emplace_back(node, code_.calls.size() + calls.size());
      }
    }
    return calls;
  }

  [[nodiscard]] NewSyntax syntax_of_new(Index node) const {
    return new_syntax(writer_.files.written_at(clang_getCursorLocation(tree_.cursor(node))));
  }

  /// `new (address) T` takes no memory.
  [[nodiscard]] bool allocates(Index node) const {
    const Index first = tree_.child(node, 0);
    if (first == no_index || !syntax_of_new(node).placement) return true;
    return clang_getPointeeType(canonical_type(tree_.cursor(first))).kind != CXType_Void;
  }

  CallSite read_call(Index node) {
    const CXCursor cursor = tree_.cursor(node);
    const SourcePlace place = writer_.files.place(cursor);
    CallSite call{.function = function_, .file = writer_.name(place.path->name), .line = place.line};
    std::vector<Index> arguments;
    if (cursor.kind == CXCursor_CXXNewExpr) {
      call.name = call.symbol = writer_.name("new");
      arguments.push_back(size_of_new(node));
    } else {
      name_callee(node, call);
      arguments = read_arguments(node);
    }
    call.first_argument = code_.arguments.size();
    call.argument_count = arguments.size();
    code_.arguments.insert(code_.arguments.end(), arguments.begin(), arguments.end());
    return call;
  }

  void name_callee(Index node, CallSite& call) {
    CXCursor callee = clang_getCursorReferenced(tree_.cursor(node));
    if (!is_function(callee)) callee = expressions_.place_of(tree_.child(node, 0));
    if (is_function(callee)) {
      call.name = writer_.name(qualified_name(callee));
      call.symbol = writer_.symbol(callee);
      call.indirect = clang_Cursor_isDynamicCall(tree_.cursor(node)) != 0;
      return;
    }
    const bool named = clang_Cursor_isNull(callee) == 0;
    call.name = writer_.name(named ? spelling(callee) : "a pointer");
    call.symbol = named ? writer_.place(callee) : call.name;
    call.indirect = true;
  }

  std::vector<Index> read_arguments(Index node) {
    const CXCursor cursor = tree_.cursor(node);
    const std::vector<Index> children = tree_.children(node);
    const std::size_t count = std::max(0, clang_Cursor_getNumArguments(cursor));
    std::vector<Index> arguments;
    for (std::size_t i = 0; i < count; ++i) {
      const CXCursor argument = clang_Cursor_getArgument(cursor, i);
      if (!is_integer(canonical_type(argument))) {
        arguments.push_back(no_index);
        continue;
      }
      const auto child = std::ranges::find_if(
          children, [&](Index c) { return clang_hashCursor(tree_.cursor(c)) == clang_hashCursor(argument); });
      // A default argument is no child.
      const auto value = child == children.end() || tree_.end(*child) == *child + 1 ? constant_value(argument)
                                                                                    : std::nullopt;
      const bool literal = value && (child == children.end() || tree_.kind(*child) == CXCursor_UnexposedExpr);
      arguments.push_back(literal ? writer_.constant(*value)
                                  : expressions_.read(child == children.end() ? no_index : *child));
    }
    // A member operator takes its object as the first argument, but not as a parameter.
    const CXCursor callee = clang_getCursorReferenced(cursor);
    if (callee.kind == CXCursor_CXXMethod && count == clang_Cursor_getNumArguments(callee) + 1U)
      arguments.erase(arguments.begin());
    return arguments;
  }

  Index size_of_new(Index node) {
    const Index one = expressions_.size_of_type(clang_getPointeeType(canonical_type(tree_.cursor(node))));
    if (!syntax_of_new(node).array) return one;
    const std::vector<Index> children = tree_.children(node);
    const auto count = std::ranges::find_if(children.rbegin(), children.rend(), [&](Index child) {
      return clang_isExpression(tree_.kind(child)) != 0 && is_integer(canonical_type(tree_.cursor(child)));
    });
    return writer_.emit({Op::multiply, one, expressions_.read(count == children.rend() ? no_index : *count)});
  }

  void read_variable(Index node) {
    const CXCursor variable = tree_.cursor(node);
    const CXType type = canonical_type(variable);
    const bool followed = is_integer(type) && clang_Cursor_hasVarDeclGlobalStorage(variable) == 0;
    if (followed || clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(variable)) != 0) return;
    const bool constant = clang_isConstQualifiedType(type) != 0 && clang_isVolatileQualifiedType(type) == 0 &&
                          clang_getArraySize(type) <= longest_size_table;
    store(variable, tree_.last_child(node), constant);
  }

  /// The initialisers of a struct's members, by name or by position.
  void read_member_list(Index list) {
    const CXType type = canonical_type(tree_.cursor(list));
    if (type.kind != CXType_Record) return;
    const std::vector<CXCursor> fields = fields_of(type);
    auto next = fields.begin();
    for (const Index item : tree_.children(list)) {
      CXCursor field = next == fields.end() ? clang_getNullCursor() : *next;
      const bool designated = tree_.kind(item) == CXCursor_UnexposedExpr &&
                              tree_.kind(tree_.child(item, 0)) == CXCursor_MemberRef;
      for (const Index part : designated ? tree_.children(item) : std::vector<Index>{}) {
        if (tree_.kind(part) != CXCursor_MemberRef) continue;
        field = clang_getCursorReferenced(tree_.cursor(part));
        if (part == item + 1)
          next = std::ranges::find_if(fields, [&](CXCursor f) { return CursorEqual{}(f, field); });
      }
      store(field, designated ? tree_.last_child(item) : item, false);
      if (next != fields.end()) ++next;
    }
  }

  void store(CXCursor place, Index value, bool constant) {
    if (clang_Cursor_isNull(place) != 0 || value >= tree_.size()) return;
    const CXType type = element_of(clang_getCursorType(place));
    if (type.kind == CXType_Record) return;
    Index inner = tree_.unwrap(value);
    if (tree_.kind(inner) == CXCursor_InitListExpr) {
      for (const Index item : tree_.children(inner)) {
        const bool designated = canonical_type(tree_.cursor(item)).kind == CXType_Void;
        store(place, designated ? tree_.last_child(item) : item, constant);
      }
    } else if (is_integer(canonical_type(tree_.cursor(value)))) {
      if (!constant && tree_.kind(inner) == CXCursor_IntegerLiteral) return;
      const Index expression = expressions_.read(value);
      if (constant || !writer_.is_constant(expression))
        code_.stored_sizes.push_back({writer_.place(place), expression, constant});
    } else {
      if (tree_.kind(inner) == CXCursor_UnaryOperator) inner = tree_.unwrap(inner + 1);
      const CXCursor function = clang_getCursorReferenced(tree_.cursor(inner));
      if (tree_.kind(inner) == CXCursor_DeclRefExpr && is_function(function)) {
        code_.stored_functions.push_back({writer_.place(place), writer_.symbol(function)});
      }
    }
  }

  const SyntaxTree tree_;
  CodeWriter& writer_;
  UnitCode& code_;
  Index function_;
  std::vector<std::pair<Index, Index>> calls_;
  ExpressionReader expressions_;
};

}  // namespace

void read_definition(CXCursor definition, CodeWriter& writer) {
  DefinitionReader(definition, writer).read();
}

}  // namespace memcontract
