// The heaps that are read from code: what an allocator can hand out, and the size that a call is told. One
// that cannot be established has a formula or a reason, and never a guessed size.
#pragma once

#include <variant>

#include "checker/code/analysis.hpp"

namespace memcontract::extract {

/// A heap, or why there is none.
using MeasuredHeap = std::variant<model::Heap, std::string>;

class CodeHeaps {
 public:
  /// `linked` is by symbol, and `link` may be null.
  CodeHeaps(code::Analysis& analysis, const std::vector<bool>& linked, const model::Link* link)
      : analysis_(analysis), linked_(linked), link_(link) {}

  /// The entry must be one that `is_in_code()`.
  MeasuredHeap measure(const contract::HeapPromise& promise);
  /// How far into its arena a function says that it reaches, where it passes on a start and an end.
  std::vector<Bytes> extents_told(const std::string& arena_function);

 private:
  /// One value of an argument.
  struct Size {
    std::optional<Bytes> bytes;
    std::string formula;  ///< without those
    std::optional<Bytes> address;
    code::CodeRef call;  ///< that decides it
  };

  MeasuredHeap largest_block(const std::string& function);
  MeasuredHeap passed_size(const contract::HeapPromise& promise);
  [[nodiscard]] std::vector<code::CodeRef> linked_calls(support::Index function) const;
  /// Null if the call lacks such arguments.
  code::Term size_given(code::CodeRef call, const contract::HeapArguments& which);
  /// The term with all that the link and the variables' only values say.
  code::Term settled(code::Term term);
  void add_sizes(code::Term size, code::Term start, code::CodeRef call, int depth, std::vector<Size>& sizes);
  std::variant<Size, std::string> run_up_to(code::CodeRef call, const contract::HeapPromise& promise);

  code::Analysis& analysis_;
  const std::vector<bool>& linked_;
  const model::Link* link_;
};

}  // namespace memcontract::extract
