#include "checker/setup/heap_search.hpp"

#include <algorithm>

#include "checker/extract/code_heaps.hpp"
#include "checker/extract/ram/linked_heaps.hpp"
#include "checker/setup/heap_names.hpp"
#include "checker/setup/heap_patterns.hpp"

namespace memcontract::setup {
namespace {

bool overlaps(const model::Heap& a, const model::Heap& b) {
  const auto end_of = [](const model::Heap& heap) { return *heap.address + std::max<Bytes>(heap.bytes, 1); };
  return a.address && b.address && *a.address < end_of(b) && *b.address < end_of(a);
}

enum class Search { no_heap, found_before, added };

class HeapFinder {
 public:
  HeapFinder(const model::Snapshot& snapshot, std::span<const extract::Image> images, const LinkedCode* code)
      : snapshot_(snapshot), images_(images), code_(code) {}

  std::vector<FoundHeap> run(const std::vector<contract::Platform>& platforms) {
    for (const contract::Platform& platform : platforms) {
      for (const contract::HeapPromise& promise : with_patterns_matched(platform.heaps, images_))
        add_known(promise);
    }
    if (code_ != nullptr) add_heaps_of_allocators();
    const bool has_c_heap = std::ranges::any_of(images_, has_break) && uses_c_library();
    const bool is_established = has_c_heap && add_break();

    for (const contract::HeapPromise& array : arrays_named_as_heaps(images_)) add(array);
    const bool needs_names =
        code_ == nullptr || (has_c_heap ? !is_established : found_.empty() && has_unread_allocator());
    for (const contract::HeapPromise& region : regions_named_as_heaps(images_)) {
      const bool is_second_system =
          region.name == "system" && std::ranges::count(found_, region.name, name_of) > 0;
      if (is_second_system || add(region, smallest_heap) != Search::added) continue;
      const bool is_used = needs_names || (found_.size() == 1 && is_named_by_code(region.place));
      if (!is_used) found_.back().doubt = "no app is known to allocate from it";
    }
    return std::move(found_);
  }

 private:
  static const std::string& name_of(const FoundHeap& heap) { return heap.promise.name; }

  Search add(contract::HeapPromise promise, Bytes least = 1) {
    if (promise.needs_run() || (promise.is_in_code() && code_ == nullptr)) return Search::no_heap;
    const extract::MeasuredHeap measured =
        promise.is_in_elf()
            ? extract::find_linked_heap(images_, promise)
            : extract::CodeHeaps(code_->analysis, code_->linked, code_->link).measure(promise);
    const auto* heap = std::get_if<model::Heap>(&measured);
    const std::string& caller = promise.arguments.caller;
    if (heap == nullptr && !caller.empty() && is_named_by_code(caller))
      found_.push_back({.promise = promise, .doubt = std::get<std::string>(measured)});
    if (heap == nullptr || (heap->formula.empty() && heap->bytes < least)) return Search::no_heap;
    const auto is_same = [&](const FoundHeap& other) {
      const bool are_alternatives =
          !promise.arguments.given.empty() && !other.promise.arguments.given.empty();
      return !are_alternatives && (overlaps(other.heap, *heap) || other.promise.place == promise.place);
    };
    if (std::ranges::any_of(found_, is_same)) return Search::found_before;
    if (std::ranges::count(found_, promise.name, name_of) > 0) promise.name = promise.place;
    const bool is_leftover =
        promise.source != contract::HeapSource::argument && extract::is_leftover(images_, *heap);
    found_.push_back({std::move(promise), *heap, is_leftover});
    return Search::added;
  }

  void add_known(contract::HeapPromise promise) {
    // Of the name that a platform's array has in one configuration, another has only a pointer.
    constexpr Bytes smallest_array = 9;
    const auto is_its_item = [&](const model::Type& type) { return type.is_called(promise.item); };
    if (std::ranges::none_of(snapshot_.types, is_its_item)) promise.item.clear();
    if (promise.source != contract::HeapSource::request) {
      add(std::move(promise), smallest_array);
    } else if (code_ != nullptr && std::ranges::count(found_, promise.name, name_of) == 0 &&
               allocates(promise.place)) {
      found_.push_back({std::move(promise)});
    }
  }

  [[nodiscard]] bool allocates(const std::string& function) const {
    return std::ranges::any_of(code_->analysis.sites.all, [&](const code::Site& site) {
      return code_->linked[site.call.symbol] &&
             code_->analysis.program.symbols[site.call.symbol].name == function;
    });
  }

  /// The allocators that take from no other.
  [[nodiscard]] std::vector<const code::RootAllocator*> sources() const {
    std::vector<const code::RootAllocator*> roots;
    for (const auto& [name, root] : code_->routes.in_use()) {
      if (code_->routes.next(*root) == nullptr) roots.push_back(root);
    }
    return roots;
  }

  void add_heaps_of_allocators() {
    const code::Program& program = code_->analysis.program;
    for (const code::RootAllocator* root : sources()) {
      const support::Index function = code_->routes.code_of(*root);
      if (function == support::no_index) continue;
      const auto parameters = std::span(program.symbols[function].instructions)
                                  .first(program.symbols[function].parameters.size());
      const bool takes_only_size =
          std::ranges::count(parameters, false, &code::Instruction::is_pointer) == 1 && root->frees == 0 &&
          root->string == 0;
      if (takes_only_size)
        add({.name = root->from.empty() ? root->name : root->from,
             .source = contract::HeapSource::served,
             .place = root->name},
            smallest_heap);
    }
  }

  bool add_break() {
    return std::ranges::any_of(std::array{"_sbrk_r", "_sbrk", "sbrk"}, [&](const char* function) {
      return add({.name = "system", .source = contract::HeapSource::served, .place = function}) !=
             Search::no_heap;
    });
  }

  /// Apps call malloc() themselves where the firmware has no heap for them, unless that is its own.
  [[nodiscard]] bool uses_c_library() const {
    if (code_ == nullptr) return true;
    const auto is_of_c_library = [&](const code::RootAllocator* root) {
      return root->from == code::c_library_heap;
    };
    const code::RootAllocator* malloc = code_->analysis.roots.named("malloc", std::nullopt);
    return std::ranges::any_of(sources(), is_of_c_library) ||
           (found_.empty() && malloc != nullptr && code_->routes.code_of(*malloc) == support::no_index);
  }

  [[nodiscard]] bool has_unread_allocator() const {
    const std::vector<const code::RootAllocator*> roots = sources();
    return roots.empty() || std::ranges::any_of(roots, [&](const code::RootAllocator* root) {
             return code_->routes.code_of(*root) == support::no_index;
           });
  }

  [[nodiscard]] bool is_named_by_code(const std::string& symbol) const {
    const std::vector<code::Symbol>& symbols = code_->analysis.program.symbols;
    return std::ranges::any_of(symbols, [&](const code::Symbol& each) {
      return each.name == symbol && code_->linked[&each - symbols.data()];
    });
  }

  const model::Snapshot& snapshot_;
  std::span<const extract::Image> images_;
  const LinkedCode* code_;
  std::vector<FoundHeap> found_;
};

}  // namespace

std::vector<FoundHeap> search_heaps(const model::Snapshot& snapshot, std::span<const extract::Image> images,
                                    const std::vector<contract::Platform>& platforms,
                                    const LinkedCode* code) {
  return HeapFinder(snapshot, images, code).run(platforms);
}

}  // namespace memcontract::setup
