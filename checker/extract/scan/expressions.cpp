#include "checker/extract/scan/expressions.hpp"

#include <algorithm>

namespace memcontract {
namespace {

/// A local that is written more often than this counts as a run-time value.
constexpr std::size_t most_writes_followed = 64;

bool is_plain_local(CXCursor declaration) {
  return (declaration.kind == CXCursor_ParmDecl || clang_Cursor_hasVarDeclGlobalStorage(declaration) == 0) &&
         is_integer(canonical_type(declaration));
}

/// A template's own parameters leave no trace in the syntax of its instances, so go by the size.
CXType template_argument_of_size(CXCursor function, std::int64_t size) {
  for (CXCursor owner = function; is_function(owner) || is_record(owner);
       owner = clang_getCursorSemanticParent(owner)) {
    for (int i = 0; i < clang_Cursor_getNumTemplateArguments(owner); ++i) {
      const CXType type = clang_getCanonicalType(clang_Cursor_getTemplateArgumentType(owner, i));
      if (type.kind == CXType_Record && clang_Type_getSizeOf(type) == size) return type;
    }
  }
  return {};
}

}  // namespace

bool is_loop(const SyntaxTree& tree, Index node) {
  const CXCursorKind kind = tree.kind(node);
  if (kind == CXCursor_DoStmt) return constant_value(tree.cursor(tree.last_child(node))) != 0;
  return kind == CXCursor_ForStmt || kind == CXCursor_WhileStmt || kind == CXCursor_CXXForRangeStmt;
}

ExpressionReader::ExpressionReader(const SyntaxTree& tree, CodeWriter& writer, Index function,
                                   std::unordered_map<Index, Index> calls)
    : tree_(tree), writer_(writer), calls_(std::move(calls)) {
  const auto local_at = [&](Index operand) -> Local* {
    if (tree.kind(operand) != CXCursor_DeclRefExpr) return nullptr;
    const auto found = locals_.find(clang_getCursorReferenced(tree.cursor(operand)));
    return found == locals_.end() ? nullptr : &found->second;
  };
  Index parameter_count = 0;
  std::unordered_map<std::string, Index> label_nodes;
  for (Index node = 0; node < tree.size(); ++node) {
    const CXCursor cursor = tree.cursor(node);
    const CXCursorKind kind = cursor.kind;
    if (kind == CXCursor_ParmDecl && tree.parent(node) == 0) {
      if (is_plain_local(cursor)) {
        parameters_[cursor] = writer.emit({Op::parameter, parameter_count, function});
        locals_[cursor];
      }
      ++parameter_count;
    } else if (kind == CXCursor_VarDecl && is_plain_local(cursor)) {
      Local& local = locals_[cursor];
      if (clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(cursor)) == 0) local.writes.push_back(node);
    } else if (kind == CXCursor_LabelStmt || kind == CXCursor_CaseStmt || kind == CXCursor_DefaultStmt) {
      labels_.push_back(node);
      if (kind == CXCursor_LabelStmt) label_nodes[spelling(cursor)] = node;
    } else if (kind == CXCursor_LabelRef || kind == CXCursor_IndirectGotoStmt) {
      const auto label = label_nodes.find(spelling(cursor));
      if (label != label_nodes.end()) first_repeated_ = std::min(first_repeated_, label->second);
      if (kind == CXCursor_IndirectGotoStmt && !labels_.empty()) first_repeated_ = labels_.front();
    } else if (Local* written = local_at(assigned_operand(node))) {
      written->writes.push_back(node);
    } else if (kind == CXCursor_UnaryOperator &&
               clang_getCursorUnaryOperatorKind(cursor) == CXUnaryOperator_AddrOf) {
      if (Local* taken = local_at(tree.unwrap(node + 1))) taken->escapes = true;
    } else if (kind == CXCursor_DeclRefExpr && (tree.kind(tree.parent(node)) == CXCursor_CallExpr ||
                                                tree.kind(tree.parent(node)) == CXCursor_GCCAsmStmt)) {
      // Reading a variable takes an implicit cast. Without one it is passed by reference.
      if (Local* passed = local_at(node)) passed->escapes = true;
    }
  }
}

Index ExpressionReader::assigned_operand(Index node) const {
  const CXCursor cursor = tree_.cursor(node);
  const bool assigns = cursor.kind == CXCursor_CompoundAssignOperator ||
                       (cursor.kind == CXCursor_BinaryOperator &&
                        clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_Assign) ||
                       (cursor.kind == CXCursor_UnaryOperator &&
                        clang_getCursorUnaryOperatorKind(cursor) <= CXUnaryOperator_PreDec);
  return assigns ? tree_.unwrap(node + 1) : no_index;
}

CXCursor ExpressionReader::place_of(Index node) const {
  node = tree_.unwrap(node);
  const CXCursorKind kind = tree_.kind(node);
  if (kind == CXCursor_ArraySubscriptExpr ||
      (kind == CXCursor_UnaryOperator &&
       clang_getCursorUnaryOperatorKind(tree_.cursor(node)) == CXUnaryOperator_Deref)) {
    return place_of(node + 1);
  }
  if (kind != CXCursor_DeclRefExpr && kind != CXCursor_MemberRefExpr) return clang_getNullCursor();
  const CXCursor declaration = clang_getCursorReferenced(tree_.cursor(node));
  return locals_.contains(declaration) ? clang_getNullCursor() : declaration;
}

Index ExpressionReader::read(Index node) {
  if (node == no_index) return writer_.variable("an expression that is not followed");
  if (const auto found = known_.find(node); found != known_.end()) return found->second;
  const Index expression = read_once(node);
  return known_[node] = expression;
}

Index ExpressionReader::read_once(Index node) {
  const CXCursor cursor = tree_.cursor(node);
  if (const Index inner = tree_.unwrap(node); inner != node) {
    const Index value = read(inner);
    // A cast may cut a constant short.
    const auto cast = writer_.is_constant(value) && cursor.kind == CXCursor_CStyleCastExpr
                          ? constant_value(cursor)
                          : std::nullopt;
    if (cast) return writer_.constant(*cast);
    // `(size_t)&((T *)0)->member`
    const Index member = tree_.kind(inner) == CXCursor_UnaryOperator ? tree_.unwrap(inner + 1) : no_index;
    if (tree_.kind(member) == CXCursor_MemberRefExpr &&
        canonical_type(tree_.cursor(inner)).kind == CXType_Pointer && constant_value(cursor)) {
      const CXType record = clang_getPointeeType(canonical_type(tree_.cursor(member + 1)));
      if (record.kind == CXType_Record) return offset_of(record, tree_.cursor(member));
    }
    return value;
  }
  if (assigned_operand(node) != no_index) {
    const bool postfix = cursor.kind == CXCursor_UnaryOperator &&
                         clang_getCursorUnaryOperatorKind(cursor) <= CXUnaryOperator_PostDec;
    return postfix ? read(node + 1) : assigned_value(node);
  }
  switch (cursor.kind) {
    case CXCursor_DeclRefExpr:
    case CXCursor_MemberRefExpr:
    case CXCursor_ArraySubscriptExpr:
      return read_reference(node);
    case CXCursor_UnaryExpr:
      return read_size_of(node);
    case CXCursor_UnaryOperator:
      return read_unary(node);
    case CXCursor_BinaryOperator: {
      const Index left = read(node + 1);
      return read_binary(node, clang_getCursorBinaryOperatorKind(cursor), left, read(tree_.last_child(node)));
    }
    case CXCursor_ConditionalOperator: {
      if (const Index name = tree_.unwrap(node + 1);
          tree_.kind(name) == CXCursor_DeclRefExpr &&
          spelling(tree_.cursor(name)) == "memcontract_sized_by_macro") {
        const Index size = read(tree_.child(node, 2));
        return writer_.emit({Op::by_macro, size, read(tree_.child(node, 1))});
      }
      const Index test = read(node + 1);
      if (writer_.is_constant(test))
        return read(tree_.child(node, writer_.code.expressions[test].value != 0 ? 1 : 2));
      const Index yes = read(tree_.child(node, 1));
      return writer_.emit({Op::choice, yes, read(tree_.child(node, 2)), test});
    }
    case CXCursor_CallExpr:
      if (const auto call = calls_.find(node); call != calls_.end())
        return writer_.emit({Op::result, call->second});
      break;
    case CXCursor_StmtExpr:
      return read(tree_.last_child(node + 1));
    case CXCursor_InitListExpr:
      return read(tree_.child(node, 0));
    case CXCursor_UnexposedExpr:
      if (tree_.kind(tree_.child(node, 0)) == CXCursor_TypeRef &&
          tree_.kind(tree_.child(node, 1)) == CXCursor_MemberRef) {
        return read_offset_of(node);
      }
      break;
    default:
      break;
  }
  // Whatever else it is, the sizes that it mentions may feed it.
  Index parts = no_index;
  for (const Index child : tree_.children(node)) {
    if (clang_isExpression(tree_.kind(child)) == 0) continue;
    const Index part = read(child);
    if (!writer_.is_constant(part)) parts = parts == no_index ? part : writer_.emit({Op::other, parts, part});
  }
  const auto value =
      parts == no_index && clang_isExpression(cursor.kind) != 0 ? constant_value(cursor) : std::nullopt;
  return value ? writer_.constant(*value) : writer_.variable("an expression that is not followed", parts);
}

Index ExpressionReader::read_reference(Index node) {
  const CXCursor declaration = place_of(node);
  if (clang_Cursor_isNull(declaration) != 0) {
    if (tree_.kind(node) != CXCursor_DeclRefExpr) return writer_.variable("a value in memory");
    return read_local(clang_getCursorReferenced(tree_.cursor(node)), node);
  }
  if (declaration.kind == CXCursor_EnumConstantDecl) return read_named_constant(declaration);
  if (declaration.kind == CXCursor_VarDecl && tree_.kind(node) != CXCursor_ArraySubscriptExpr &&
      clang_isConstQualifiedType(canonical_type(declaration)) != 0 &&
      is_integer(canonical_type(declaration)) &&
      clang_isVolatileQualifiedType(canonical_type(declaration)) == 0) {
    const CXCursor initialiser = clang_Cursor_getVarDeclInitializer(declaration);
    if (clang_Cursor_isNull(initialiser) == 0) return read_named_constant(declaration);
  }
  return writer_.emit({Op::load, writer_.place(declaration)});
}

Index ExpressionReader::read_named_constant(CXCursor declaration) {
  const bool enumerator = declaration.kind == CXCursor_EnumConstantDecl;
  const auto [known, added] = writer_.named_constants.try_emplace(declaration);
  if (!added) return known->second;
  // This also ends a definition that refers to itself.
  const Index plain = enumerator ? writer_.constant(clang_getEnumConstantDeclValue(declaration))
                                 : writer_.variable(spelling(declaration));
  known->second = plain;
  const SyntaxTree definition(declaration);
  const Index initialiser = definition.last_child(0);
  if (clang_isExpression(definition.kind(initialiser)) == 0) return plain;
  const Index value = ExpressionReader(definition, writer_).read(initialiser);
  return writer_.named_constants[declaration] = value;
}

bool ExpressionReader::always_runs_before(Index write, Index use) const {
  Index block = tree_.parent(write);
  for (; !tree_.contains(block, use); block = tree_.parent(block)) {
    const CXCursorKind kind = tree_.kind(block);
    const bool plain = kind == CXCursor_DeclStmt || kind == CXCursor_CompoundStmt ||
                       kind == CXCursor_ParenExpr || kind == CXCursor_CaseStmt ||
                       kind == CXCursor_DefaultStmt || kind == CXCursor_LabelStmt;
    if (!plain) return false;
  }
  if (tree_.kind(write) == CXCursor_VarDecl) return true;
  const auto label = std::ranges::upper_bound(labels_, write);
  return tree_.kind(block) == CXCursor_CompoundStmt && (label == labels_.end() || *label > use);
}

/// The outermost loop around `node` that starts after the node `inside`, or no_index.
Index ExpressionReader::outermost_loop(Index node, Index inside) const {
  Index loop = first_repeated_ < node && first_repeated_ > inside ? 0 : no_index;
  for (Index at = node; loop != 0 && at != no_index && at > inside; at = tree_.parent(at)) {
    if (is_loop(tree_, at)) loop = at;
  }
  return loop;
}

Index ExpressionReader::only_write(Index variable, Index first, Index end) const {
  if (tree_.kind(variable) != CXCursor_DeclRefExpr) return no_index;
  const auto local = locals_.find(clang_getCursorReferenced(tree_.cursor(variable)));
  if (local == locals_.end() || local->second.escapes) return no_index;
  const std::vector<Index>& writes = local->second.writes;
  const auto write = std::ranges::lower_bound(writes, first);
  return std::ranges::lower_bound(writes, end) - write == 1 ? *write : no_index;
}

Index ExpressionReader::value_on_entry(Index variable, Index loop) {
  const CXCursor declaration = clang_getCursorReferenced(tree_.cursor(variable));
  const std::vector<Index>& writes = locals_.at(declaration).writes;
  const Index first_part = loop + 1;
  const auto write = std::ranges::lower_bound(writes, loop);
  if (tree_.kind(loop) != CXCursor_ForStmt || *write >= tree_.end(first_part))
    return read_local(declaration, loop, true);
  const bool plain = (*write == first_part || tree_.parent(*write) == first_part) &&
                     tree_.kind(first_part) != CXCursor_ConditionalOperator &&
                     only_write(variable, first_part, tree_.end(first_part)) == *write;
  return plain ? assigned_value(*write) : writer_.variable(spelling(declaration));
}

Index ExpressionReader::read_local(CXCursor declaration, Index use, bool entering) {
  const Local& local = locals_.at(declaration);
  const std::string name = spelling(declaration);
  const auto parameter = parameters_.find(declaration);
  Index value = parameter == parameters_.end() ? no_index : parameter->second;
  if (local.writes.size() > most_writes_followed) return writer_.variable(name, value);

  // Go back to the last write that is sure to have run; later ones add choices.
  Index start = 0;
  for (const Index write : local.writes) {
    if (tree_.end(write) <= use && always_runs_before(write, use)) start = write;
  }
  bool repeats = false;
  for (const Index write : local.writes) {
    const Index loop = write > start ? outermost_loop(write, start) : no_index;
    if (write >= start && tree_.end(write) <= use) {
      value = write == start ? assigned_value(write) : writer_.choice(value, assigned_value(write));
    } else if (loop != no_index && tree_.contains(loop, use) && !(entering && loop == use)) {
      repeats = true;
    }
  }
  if (!repeats && !local.escapes && value != no_index) return value;

  // A later write in the same loop feeds this value too. Reading it comes back here, to this placeholder.
  const Index opaque = writer_.variable(repeats ? name + ", which a loop changes" : name, value);
  if (!entering) known_[use] = opaque;
  for (const Index write : local.writes) {
    if (!repeats || tree_.end(write) <= use) continue;
    const Index operand = tree_.kind(write) == CXCursor_UnaryOperator ? no_index : tree_.last_child(write);
    for (Index at = operand; at != no_index && at < tree_.end(write); ++at) {
      if (tree_.kind(at) == CXCursor_UnaryExpr) value = writer_.choice(value, read(at));
    }
  }
  writer_.code.expressions[opaque].b = value;
  writer_.code.expressions[opaque].value = repeats ? 1 : 0;
  return opaque;
}

Index ExpressionReader::assigned_value(Index node) {
  const CXCursor cursor = tree_.cursor(node);
  if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_BinaryOperator)
    return read(tree_.last_child(node));
  if (const auto found = written_.find(node); found != written_.end()) return found->second;
  const Index before = read(node + 1);
  if (cursor.kind == CXCursor_UnaryOperator) {
    const auto kind = clang_getCursorUnaryOperatorKind(cursor);
    const bool up = kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PreInc;
    return written_[node] = writer_.emit({Op::add, before, writer_.constant(up ? 1 : -1)});
  }
  static const std::unordered_map<int, CXBinaryOperatorKind> plain = {
      {CXBinaryOperator_AddAssign, CXBinaryOperator_Add}, {CXBinaryOperator_SubAssign, CXBinaryOperator_Sub},
      {CXBinaryOperator_MulAssign, CXBinaryOperator_Mul}, {CXBinaryOperator_DivAssign, CXBinaryOperator_Div},
      {CXBinaryOperator_ShlAssign, CXBinaryOperator_Shl}, {CXBinaryOperator_ShrAssign, CXBinaryOperator_Shr},
      {CXBinaryOperator_AndAssign, CXBinaryOperator_And}, {CXBinaryOperator_OrAssign, CXBinaryOperator_Or},
      {CXBinaryOperator_RemAssign, CXBinaryOperator_Rem}, {CXBinaryOperator_XorAssign, CXBinaryOperator_Xor}};
  const Index after = read_binary(node, plain.at(clang_getCursorBinaryOperatorKind(cursor)), before,
                                  read(tree_.last_child(node)));
  return written_[node] = after;
}

Index ExpressionReader::read_unary(Index node) {
  const auto kind = clang_getCursorUnaryOperatorKind(tree_.cursor(node));
  if (kind == CXUnaryOperator_Deref) return read_reference(node);
  if (kind == CXUnaryOperator_AddrOf) return writer_.variable("an address");
  const Index operand = read(node + 1);
  switch (kind) {
    case CXUnaryOperator_Minus:
      return read_binary(node, CXBinaryOperator_Sub, writer_.constant(0), operand);
    case CXUnaryOperator_Not:
      return read_binary(node, CXBinaryOperator_Sub, writer_.constant(-1), operand);
    case CXUnaryOperator_LNot:
      return read_binary(node, CXBinaryOperator_EQ, writer_.constant(0), operand);
    default:
      return operand;
  }
}

Index ExpressionReader::read_binary(Index node, CXBinaryOperatorKind kind, Index a, Index b) {
  if (kind == CXBinaryOperator_Comma) return b;
  if (writer_.is_constant(a) && writer_.is_constant(b)) {
    if (const auto value = constant_value(tree_.cursor(node))) return writer_.constant(*value);
  }
  const auto opposite = [&](Expression test) {
    return writer_.emit({Op::equal, writer_.emit(test), writer_.constant(0)});
  };
  // clang-format off
  switch (kind) {
    case CXBinaryOperator_Add: return writer_.emit({Op::add, a, b});
    case CXBinaryOperator_Sub: return writer_.emit({Op::subtract, a, b});
    case CXBinaryOperator_Mul: return writer_.emit({Op::multiply, a, b});
    case CXBinaryOperator_Div: return writer_.emit({Op::divide, a, b});
    case CXBinaryOperator_Rem: return writer_.emit({Op::remainder, a, b});
    case CXBinaryOperator_Shl: return writer_.emit({Op::shift_left, a, b});
    case CXBinaryOperator_Shr: return writer_.emit({Op::shift_right, a, b});
    case CXBinaryOperator_And: return writer_.emit({Op::bit_and, a, b});
    case CXBinaryOperator_Or: return writer_.emit({Op::bit_or, a, b});
    case CXBinaryOperator_LT: return writer_.emit({Op::less, a, b});
    case CXBinaryOperator_GT: return writer_.emit({Op::less, b, a});
    case CXBinaryOperator_GE: return opposite({Op::less, a, b});
    case CXBinaryOperator_LE: return opposite({Op::less, b, a});
    case CXBinaryOperator_EQ: return writer_.emit({Op::equal, a, b});
    case CXBinaryOperator_NE: return opposite({Op::equal, a, b});
    default: return writer_.emit({Op::other, a, b});
  }
  // clang-format on
}

Index ExpressionReader::size_of_type(CXType type) {
  const CXType element = element_of(type);
  const std::int64_t total = clang_Type_getSizeOf(type);
  const std::int64_t each = clang_Type_getSizeOf(element);
  if (total < 0) return writer_.variable("the size of a type that libclang cannot lay out");
  if (element.kind != CXType_Record) return writer_.constant(total);
  const Index one = writer_.emit({Op::size_of, writer_.type(element), no_index, each});
  return total == each ? one : writer_.emit({Op::multiply, one, writer_.constant(total / each)});
}

/// libclang shows neither whether this is `sizeof` or `alignof`, nor the type in `sizeof(T *)` or
/// `sizeof(T[2])`, only a reference to `T`. The value and the source text settle it.
Index ExpressionReader::read_size_of(Index node) {
  const CXCursor cursor = tree_.cursor(node);
  const auto value = constant_value(cursor);
  Index operand = no_index;
  for (const Index child : tree_.children(node)) {
    if (tree_.kind(operand) != CXCursor_TypeRef || tree_.kind(child) == CXCursor_TypeRef) operand = child;
  }
  CXType type = operand == no_index ? CXType{} : clang_getCursorType(tree_.cursor(operand));
  if (value && operand == no_index) type = template_argument_of_size(tree_.cursor(0), *value);
  for (const Index child : tree_.children(node)) {
    // `sizeof(ring<T>)` shows only the template, so its instance is found by place and size.
    if (!value || tree_.kind(child) != CXCursor_TemplateRef) continue;
    const std::string_view text = writer_.files.written_at(clang_getCursorLocation(cursor));
    const std::string_view inside = text.substr(0, text.find(')'));
    const CXCursor pattern = clang_getCursorReferenced(tree_.cursor(child));
    if (!inside.starts_with("sizeof") || !inside.ends_with('>') || pattern.kind != CXCursor_ClassTemplate)
      break;
    return writer_.emit({Op::size_of, writer_.instance_of(pattern, *value), no_index, *value});
  }
  const bool record = type.kind != CXType_Invalid && element_of(type).kind == CXType_Record;
  if (!value)
    return writer_.variable("the size of a variable-length array",
                            record ? size_of_type(element_of(type)) : no_index);
  if (!record) return writer_.constant(*value);

  const std::string_view text = writer_.files.written_at(clang_getCursorLocation(cursor));
  if (!text.empty() && !text.starts_with("sizeof")) return writer_.constant(*value);
  const std::int64_t size = clang_Type_getSizeOf(type);
  if (tree_.kind(operand) != CXCursor_TypeRef)
    return size == *value ? size_of_type(type) : writer_.constant(*value);

  const std::string_view name = writer_.files.written_at(clang_getCursorLocation(tree_.cursor(operand)));
  const auto pointer_in = [](std::string_view rest, std::string_view ends) {
    return rest.substr(0, rest.find_first_of(ends)).find('*') != std::string_view::npos;
  };
  if (pointer_in(text, "[)") || pointer_in(name, "[),;\n") || size <= 0 || *value % size != 0)
    return writer_.constant(*value);
  const Index one = size_of_type(type);
  return *value == size ? one : writer_.emit({Op::multiply, one, writer_.constant(*value / size)});
}

Index ExpressionReader::offset_of(CXType record, CXCursor member) {
  const std::string name = spelling(member);
  const Index type = writer_.type(record);
  return writer_.emit(
      {Op::offset_of, type, writer_.name(name), clang_Type_getOffsetOf(record, name.c_str()) / 8});
}

Index ExpressionReader::read_offset_of(Index node) {
  CXType type = canonical_type(tree_.cursor(node + 1));
  Index sum = no_index;
  for (const Index step : tree_.children(node)) {
    Index part = no_index;
    if (tree_.kind(step) == CXCursor_MemberRef) {
      const CXCursor member = clang_getCursorReferenced(tree_.cursor(step));
      if (clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(canonical_type(member))) != 0) continue;
      part = offset_of(type, member);
      type = canonical_type(member);
    } else if (clang_isExpression(tree_.kind(step)) != 0) {
      type = clang_getArrayElementType(type);
      const Index count = read(step);
      part = writer_.emit({Op::multiply, count, size_of_type(type)});
    }
    if (part != no_index) sum = sum == no_index ? part : writer_.emit({Op::add, sum, part});
  }
  return sum == no_index ? read(no_index) : sum;
}

}  // namespace memcontract
