#include "checker/extract/scan/flow.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "checker/extract/scan/loop_counts.hpp"

namespace memcontract {
namespace {

class FlowReader {
 public:
  FlowReader(const SyntaxTree& tree, const std::vector<std::pair<Index, Index>>& calls,
             ExpressionReader& expressions, CodeWriter& writer)
      : tree_(tree), calls_(calls), expressions_(expressions), writer_(writer), code_(writer.code) {}

  void read() {
    find_backward_jumps();
    walk(0);
  }

 private:
  /// Where `break` and `continue` go, and where a switch's cases come from.
  struct Exits {
    Index start = no_index;
    Index breaks = no_index;
    Index continues = no_index;
  };

  /// Code between a label and a later jump to it is a loop of unknown count. So is all that such a loop
  /// touches.
  void find_backward_jumps() {
    std::map<std::string, Index> labels;
    for (Index node = 0; node < tree_.size(); ++node) {
      const CXCursorKind kind = tree_.kind(node);
      if (kind == CXCursor_LabelStmt) labels[spelling(tree_.cursor(node))] = node;
      if (kind == CXCursor_IndirectGotoStmt) repeated_.emplace_back(0, tree_.size());
      if (kind != CXCursor_LabelRef) continue;
      if (const auto label = labels.find(spelling(tree_.cursor(node))); label != labels.end()) {
        Index end = node;
        for (Index at = node; at != no_index && at > label->second; at = tree_.parent(at)) {
          if (is_loop(tree_, at)) end = tree_.end(at);
        }
        repeated_.emplace_back(label->second, end);
      }
    }
  }

  /// A step of no_index is the function's start. Costs only add up, so it also stands for "not reached".
  Index join(Index a, Index b) {
    if (a == no_index || a == b) return b;
    if (b == no_index) return a;
    code_.steps.push_back({.before = a, .other = b});
    return code_.steps.size() - 1;
  }

  void add_call(Index node, Index call) {
    Index loop = loop_;
    const auto jumps_back = std::ranges::find_if(
        repeated_, [&](const auto& span) { return span.first <= node && node < span.second; });
    if (jumps_back != repeated_.end()) {
      code_.loops.push_back(
          {.outer = loop_, .line = writer_.files.place(tree_.cursor(jumps_back->first)).line});
      loop = code_.loops.size() - 1;
    }
    code_.steps.push_back({.call = call, .before = last_, .loop = loop});
    last_ = code_.steps.size() - 1;
  }

  [[nodiscard]] bool has_calls(Index node) const {
    const auto next = std::ranges::lower_bound(calls_, std::pair(node, Index{0}));
    return next != calls_.end() && next->first < tree_.end(node);
  }

  /// Whether code elsewhere can jump into the middle of a node.
  [[nodiscard]] bool has_side_entrance(Index node) const {
    for (Index at = node; at < tree_.end(node); ++at) {
      const CXCursorKind kind = tree_.kind(at);
      if (kind == CXCursor_LabelStmt && (!repeated_.empty() || jumps_.contains(spelling(tree_.cursor(at)))))
        return true;
      if (kind != CXCursor_CaseStmt && kind != CXCursor_DefaultStmt) continue;
      Index owner = at;
      while (owner > node && tree_.kind(owner) != CXCursor_SwitchStmt) owner = tree_.parent(owner);
      if (tree_.kind(owner) != CXCursor_SwitchStmt) return true;
    }
    return false;
  }

  void walk_children(Index node) {
    for (Index child = node + 1; child < tree_.end(node); child = tree_.end(child)) walk(child);
  }

  void walk(Index node) {
    switch (tree_.kind(node)) {
      case CXCursor_IfStmt:
      case CXCursor_ConditionalOperator:
        return walk_branches(node);
      case CXCursor_SwitchStmt:
        return walk_switch(node);
      case CXCursor_ForStmt:
      case CXCursor_WhileStmt:
      case CXCursor_DoStmt:
      case CXCursor_CXXForRangeStmt:
        return walk_loop(node);
      case CXCursor_CaseStmt:
      case CXCursor_DefaultStmt:
        if (switch_ != nullptr) last_ = join(last_, switch_->start);
        return walk_children(node);
      case CXCursor_BreakStmt:
        if (breakable_ != nullptr)
          breakable_->breaks = join(breakable_->breaks, std::exchange(last_, no_index));
        return;
      case CXCursor_ContinueStmt:
        if (continuable_ != nullptr)
          continuable_->continues = join(continuable_->continues, std::exchange(last_, no_index));
        return;
      case CXCursor_ReturnStmt:
        walk_children(node);
        if (straight_ == 0) last_ = no_index;
        return;
      case CXCursor_GotoStmt: {
        // After a jump back, anything further on may follow too, which falling through stands for.
        Index& arriving = jumps_.try_emplace(spelling(tree_.cursor(node + 1)), no_index).first->second;
        arriving = join(arriving, last_);
        if (repeated_.empty()) last_ = no_index;
        return;
      }
      case CXCursor_LabelStmt:
        if (const auto arriving = jumps_.extract(spelling(tree_.cursor(node))))
          last_ = join(last_, arriving.mapped());
        return walk_children(node);
      case CXCursor_LambdaExpr:
      case CXCursor_CXXTryStmt:
        // A return in these does not end the function for certain.
        ++straight_;
        walk_children(node);
        --straight_;
        return;
      default:
        walk_children(node);
        if (const auto call = std::ranges::lower_bound(calls_, std::pair(node, Index{0}));
            call != calls_.end() && call->first == node) {
          add_call(node, call->second);
        }
    }
  }

  void walk_branches(Index node) {
    const std::vector<Index> parts = tree_.children(node);
    // C++ may put a declaration before the test; then the parts cannot be told apart, and all of them count.
    if (parts.size() < 2 || parts.size() > 3 || clang_isExpression(tree_.kind(parts[0])) == 0) {
      ++straight_;
      const Index start = last_;
      for (const Index part : parts) {
        const Index before = last_;
        walk(part);
        last_ = join(last_, before);
      }
      last_ = join(last_, start);
      --straight_;
      return;
    }
    walk(parts[0]);
    const Index start = last_;
    const Index test = has_calls(node) && !has_side_entrance(node) ? expressions_.read(parts[0]) : no_index;
    const bool settled = test != no_index && writer_.is_constant(test);
    const bool taken = settled && code_.expressions[test].value != 0;
    Index end = no_index;
    if (!settled || taken) {
      walk(parts[1]);
      end = std::exchange(last_, start);
    }
    if (taken) last_ = no_index;
    if (!taken && parts.size() == 3) walk(parts[2]);
    last_ = join(end, last_);
  }

  void walk_switch(Index node) {
    const Index body = tree_.last_child(node);
    for (Index part = node + 1; part < body; part = tree_.end(part)) walk(part);
    Exits exits{last_};
    Exits* const outer_switch = std::exchange(switch_, &exits);
    Exits* const outer_breakable = std::exchange(breakable_, &exits);
    walk(body);
    switch_ = outer_switch;
    breakable_ = outer_breakable;
    last_ = join(join(last_, exits.breaks), exits.start);
  }

  void walk_loop(Index node) {
    std::vector<Index> parts = tree_.children(node);
    if (tree_.kind(node) == CXCursor_ForStmt && parts.size() == 4) {
      walk(parts[0]);
      parts = {parts[1], parts[3], parts[2]};
    }
    const Index outer_loop = loop_;
    if (has_calls(node) && is_loop(tree_, node)) {
      Loop loop = has_side_entrance(node) ? Loop{} : count_loop(tree_, node, expressions_, writer_);
      // A call in the test runs once more than the body.
      if (tree_.kind(node) != CXCursor_DoStmt && has_calls(parts[0])) loop = {};
      loop.outer = loop_;
      loop.line = writer_.files.place(tree_.cursor(node)).line;
      code_.loops.push_back(loop);
      loop_ = code_.loops.size() - 1;
    }
    Exits exits{last_};
    Exits* const outer_continuable = std::exchange(continuable_, &exits);
    Exits* const outer_breakable = std::exchange(breakable_, &exits);
    const auto jumps_before = jumps_;
    const Index body = tree_.kind(node) == CXCursor_DoStmt ? node + 1 : tree_.last_child(node);
    for (const Index part : parts) {
      walk(part);
      if (part == body) last_ = join(last_, exits.continues);
    }
    continuable_ = outer_continuable;
    breakable_ = outer_breakable;
    // A jump out of the loop may come after full rounds.
    for (auto& [label, arriving] : jumps_) {
      const auto before = jumps_before.find(label);
      if (loop_ != outer_loop && (before == jumps_before.end() || before->second != arriving))
        arriving = join(arriving, last_);
    }
    last_ = join(join(last_, exits.breaks), exits.start);
    loop_ = outer_loop;
  }

  const SyntaxTree& tree_;
  const std::vector<std::pair<Index, Index>>& calls_;
  ExpressionReader& expressions_;
  CodeWriter& writer_;
  UnitCode& code_;
  std::vector<std::pair<Index, Index>> repeated_;  ///< spans of nodes that a backward jump repeats
  std::map<std::string, Index> jumps_;             ///< the steps that arrive at each label still ahead
  Index last_ = no_index;
  Index loop_ = no_index;
  int straight_ = 0;
  Exits* switch_ = nullptr;
  Exits* breakable_ = nullptr;
  Exits* continuable_ = nullptr;
};

}  // namespace

void read_flow(const SyntaxTree& tree, const std::vector<std::pair<Index, Index>>& calls,
               ExpressionReader& expressions, CodeWriter& writer) {
  if (!calls.empty()) FlowReader(tree, calls, expressions, writer).read();
}

}  // namespace memcontract
