#include "checker/extract/code/sites.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

namespace memcontract {
namespace {

// Past these, a wrapper's own site stands for its callers.
constexpr std::size_t deepest_wrapper = 12;
constexpr std::size_t most_sizes_per_wrapper = 32;

/// Calls that lead to a root allocator, the outermost first.
struct Chain {
  std::vector<CodeRef> calls;
  const RootAllocator* root;
  std::vector<Allocation> listed;  ///< sizes that the wrappers on the way already show
};

CodeRef caller_of(const Program& program, CodeRef call) {
  return {call.unit, program.call(call).function};
}

/// Whether a call of a wrapper tells anything that the wrapper's own sites do not.
bool says_more(const Allocation& site, const SizeForm& form, const std::vector<Allocation>& listed) {
  return std::ranges::none_of(listed, [&](const Allocation& inner) {
    const auto known_type = [&](const FormUse& use) {
      return !use.outer || std::ranges::count(inner.uses, use.type->ref(), &TypeUse::type) > 0;
    };
    const auto shape = [](const Allocation& a) {
      return std::tie(a.known, a.fixed, a.per_item, a.round_to, a.strides);
    };
    return shape(inner) == shape(site) && std::ranges::all_of(form.uses, known_type);
  });
}

class SiteFinder {
 public:
  SiteFinder(const Program& program, const RootAllocators& roots, Snapshot& snapshot)
      : program_(program),
        roots_(roots),
        root_calls_(roots.calls_in(program)),
        evaluator_(program),
        snapshot_(snapshot) {}

  Sites run() {
    for (const auto& [call, root] : root_calls_) {
      if (takes_sizes(call, *root)) pending_.push_back({{call}, root});
    }
    for (; !pending_.empty(); pending_.pop_front()) follow(pending_.front());
    for (const auto& [unit, index] : evaluator_.unconfirmed()) {
      const UnitCode& code = program_.unit(unit);
      const SeenType& type = code.types[index];
      snapshot_.problems.push_back(
          {std::string(code.name(type.file)), static_cast<int>(type.line),
           fmt::format("the compiler did not describe '{}', which is allocated", code.name(type.name))});
    }
    return {std::move(root_calls_), std::move(through_wrappers_)};
  }

 private:
  bool takes_sizes(CodeRef ref, const RootAllocator& root) {
    const UnitCode& code = program_.unit(ref.unit);
    const CallSite& call = program_.call(ref);
    for (const int number : {root.size, root.count}) {
      if (number == 0 || code.argument(call, number - 1) != no_index) continue;
      if (root.arguments == 0) {
        snapshot_.problems.push_back(
            {std::string(code.name(call.file)), static_cast<int>(call.line),
             fmt::format("argument {} of {} is not an integer; correct `allocators` in the contract", number,
                         root.name)});
      }
      return false;
    }
    return true;
  }

  SizeForms evaluate(const Chain& chain) {
    std::deque<Frame> frames{{chain.calls.front().unit}};
    for (std::size_t i = 0; i + 1 < chain.calls.size(); ++i) {
      frames.push_back(frames.back().enter(chain.calls[i].index, caller_of(program_, chain.calls[i + 1])));
      frames.back().is_site = i == 0;
    }
    SizeForms forms =
        requested_size(program_, evaluator_, frames.back(), chain.calls.back().index, *chain.root);
    // What a wrapper asks for whatever it is passed is its own site.
    if (chain.calls.size() > 1) std::erase_if(forms, [](const SizeForm& form) { return !form.from_site; });
    return forms;
  }

  void follow(const Chain& chain) {
    const CodeRef call = chain.calls.front();
    const CodeRef function = caller_of(program_, call);
    const UnitCode& code = program_.unit(call.unit);
    const std::string_view function_name = code.name(program_.function(function).name);
    const SizeForms forms = evaluate(chain);

    // The inside of an allocator is not followed outwards: its callers are sites already.
    std::vector<CodeRef> callers = std::ranges::any_of(forms, &SizeForm::from_parameter)
                                       ? program_.callers(function)
                                       : std::vector<CodeRef>{};
    const auto root_callers =
        std::erase_if(callers, [&](CodeRef caller) { return root_calls_.contains(caller); });
    const bool is_root = root_callers > 0 || (callers.empty() && roots_.named(function_name) != nullptr);
    std::erase_if(callers, [&](CodeRef caller) { return std::ranges::count(chain.calls, caller) > 0; });
    std::vector<SizeForms>& seen = wrappers_[{function, chain.root}];
    const bool repeated = std::ranges::count(seen, forms) > 0;
    const bool wraps = !callers.empty() && chain.calls.size() < deepest_wrapper &&
                       (repeated || seen.size() < most_sizes_per_wrapper);

    std::vector<Allocation> listed = chain.listed;
    bool worth_following = false;
    for (const SizeForm& form : forms) {
      const bool passed_on = form.from_parameter && form.is_bare() && form.uses.empty() && (wraps || is_root);
      // A length that is mixed with run-time values twice over says little about the callers beyond.
      worth_following = worth_following ||
                        (form.from_parameter && (passed_on || chain.listed.empty() || form.source.empty()));
      if (passed_on) continue;
      Allocation site = describe_size(form);
      if (!says_more(site, form, chain.listed)) continue;
      if (form.from_parameter) listed.push_back(site);
      if (chain.calls.size() > 1) through_wrappers_.emplace(call, std::pair(site, chain.root));
      site.file = code.name(program_.call(call).file);
      site.line = static_cast<int>(program_.call(call).line);
      site.function = function_name;
      site.allocator = chain.root->name;
      if (chain.calls.size() > 1) site.via = code.name(program_.call(call).name);
      snapshot_.allocations.push_back(std::move(site));
    }
    if (!wraps || repeated || !worth_following) return;
    seen.push_back(forms);
    for (const CodeRef caller : callers) {
      Chain& outer = pending_.emplace_back(Chain{{caller}, chain.root, listed});
      outer.calls.insert(outer.calls.end(), chain.calls.begin(), chain.calls.end());
    }
  }

  const Program& program_;
  const RootAllocators& roots_;
  std::map<CodeRef, const RootAllocator*> root_calls_;
  decltype(Sites::through_wrappers) through_wrappers_;
  Evaluator evaluator_;
  Snapshot& snapshot_;
  std::deque<Chain> pending_;
  std::map<std::pair<CodeRef, const RootAllocator*>, std::vector<SizeForms>> wrappers_;
};

}  // namespace

SizeForms requested_size(const Program& program, Evaluator& evaluator, Frame& frame, Index call,
                         const RootAllocator& root) {
  const UnitCode& code = program.unit(frame.unit);
  const Digest identity = Hasher().add(frame.identity).add(root.name).add(call).digest();
  if (root.size == 0) return {{.fixed = 1, .strides = {{identity, 1}}, .source = "a string's length"}};
  const auto argument = [&](int number) {
    return evaluator.evaluate(frame, code.argument(code.calls[call], number - 1));
  };
  SizeForms forms = root.count == 0
                        ? argument(root.size)
                        : Evaluator::apply(Op::multiply, argument(root.count), argument(root.size), identity);
  // Zero and negative values are initial values and error codes, as is SIZE_MAX.
  SizeForms real = forms;
  std::erase_if(real, [](const SizeForm& form) {
    return form.is_constant() && (form.fixed <= 0 || form.fixed >= 0x7fffffff);
  });
  return real.empty() ? SizeForms{forms.front()} : real;
}

Allocation describe_size(SizeForm form) {
  Allocation site;
  site.known = !form.irreducible && (!form.is_bare() || form.source.empty());
  if (site.known) {
    site.per_item = form.per_item();
    // `(n - 1) * 8` asks for the same sizes as `n * 8`.
    if (form.fixed < 0)
      form.fixed = site.per_item == 0 ? 0 : (form.fixed % site.per_item + site.per_item) % site.per_item;
    site.fixed = form.fixed;
    site.round_to = form.round_to;
    for (const auto& [variable, stride] : form.strides) {
      if (form.strides.size() > 1) site.strides.push_back(stride);
    }
    std::ranges::sort(site.strides);
  } else if (form.irreducible) {
    site.reason = "a type's size goes through arithmetic that has no linear form";
  } else {
    site.reason = fmt::format("the size is {}, known only at run time", form.source);
  }
  const auto rank = [](const FormUse& use) {
    return std::tuple(use.direct, use.outer, use.fixed > 0 || use.per_item == 0);
  };
  const auto main = std::ranges::max_element(form.uses, {}, rank);
  if (main != form.uses.end() && (main->direct || (!site.known && form.uses.size() == 1)))
    site.type = main->type->name;
  for (const FormUse& use : form.uses) {
    site.uses.push_back({use.type->ref(), std::string(use.member), site.known ? use.fixed : 0,
                         site.known ? use.per_item : 0, use.sized_by == SizedBy::promise,
                         use.sized_by == SizedBy::exact});
  }
  std::ranges::sort(site.uses);
  site.uses.erase(std::unique(site.uses.begin(), site.uses.end()), site.uses.end());
  return site;
}

Sites find_sites(const Program& program, const RootAllocators& roots, Snapshot& snapshot) {
  return SiteFinder(program, roots, snapshot).run();
}

}  // namespace memcontract
