// libclang's cursors, made convenient: a tree with random access, and text and places as plain values.
#pragma once

#include <clang-c/Index.h>

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "checker/extract/code/unit_code.hpp"
#include "checker/extract/source_paths.hpp"

namespace memcontract {

std::string take_text(CXString text);
inline std::string spelling(CXCursor cursor) {
  return take_text(clang_getCursorSpelling(cursor));
}

template <class Visit>
void for_children(CXCursor parent, Visit visit) {
  const auto call = [](CXCursor child, CXCursor /*parent*/, CXClientData data) {
    (*static_cast<Visit*>(data))(child);
    return CXChildVisit_Continue;
  };
  clang_visitChildren(parent, call, &visit);
}

struct CursorHash {
  std::size_t operator()(CXCursor cursor) const { return clang_hashCursor(cursor); }
};
struct CursorEqual {
  bool operator()(CXCursor a, CXCursor b) const { return clang_equalCursors(a, b) != 0; }
};
template <class T>
using CursorMap = std::unordered_map<CXCursor, T, CursorHash, CursorEqual>;

CXType canonical_type(CXCursor cursor);
bool is_integer(CXType canonical);
bool is_record(CXCursor cursor);
bool is_function(CXCursor cursor);
/// The type with arrays taken off.
CXType element_of(CXType type);
std::optional<std::int64_t> constant_value(CXCursor expression);
/// With its namespaces and classes; empty for a record that has neither tag nor typedef.
std::string qualified_name(CXCursor declaration);

/// A declaration and all below it. Nodes are numbered in source order, a parent before its children.
class SyntaxTree {
 public:
  explicit SyntaxTree(CXCursor root) { add(root, no_index); }

  [[nodiscard]] Index size() const { return nodes_.size(); }
  [[nodiscard]] CXCursor cursor(Index node) const { return nodes_[node].cursor; }
  [[nodiscard]] CXCursorKind kind(Index node) const {
    return node == no_index ? CXCursor_InvalidCode : nodes_[node].cursor.kind;
  }
  [[nodiscard]] Index parent(Index node) const { return nodes_[node].parent; }
  /// One past the node's last descendant.
  [[nodiscard]] Index end(Index node) const { return nodes_[node].end; }
  [[nodiscard]] bool contains(Index outer, Index node) const { return outer <= node && node < end(outer); }
  [[nodiscard]] std::vector<Index> children(Index node) const;
  /// no_index if there are fewer.
  [[nodiscard]] Index child(Index node, Index number) const;
  [[nodiscard]] Index last_child(Index node) const;
  /// The expression inside any parentheses and casts.
  [[nodiscard]] Index unwrap(Index node) const;

 private:
  struct Node {
    CXCursor cursor;
    Index parent;
    Index end;
  };
  void add(CXCursor cursor, Index parent);

  std::vector<Node> nodes_;
};

struct SourcePlace {
  const SourcePath* path;
  unsigned line;
  unsigned offset;
};

/// The files of one translation unit.
class SourceFiles {
 public:
  SourceFiles(CXTranslationUnit unit, std::string folder, SourcePaths& paths)
      : unit_(unit),
        folder_(std::move(folder)),
        paths_(paths),
        main_(&paths.find(folder_, take_text(clang_getTranslationUnitSpelling(unit)))) {}

  /// Inside a macro, where it was used.
  SourcePlace place(CXSourceLocation location);
  SourcePlace place(CXCursor cursor) { return place(clang_getCursorLocation(cursor)); }
  bool is_main(CXSourceLocation location) { return place(location).path == main_; }
  /// The rest of the file from where a token was written: inside a macro, its definition or argument.
  std::string_view written_at(CXSourceLocation location);

 private:
  CXTranslationUnit unit_;
  std::string folder_;
  SourcePaths& paths_;
  const SourcePath* main_;
  std::unordered_map<CXFile, const SourcePath*> names_;
  std::unordered_map<CXFile, std::string_view> texts_;
};

}  // namespace memcontract
