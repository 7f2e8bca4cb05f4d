#include "checker/extract/ram/linked_heaps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "contract/names.hpp"
#include "contract/source.hpp"

namespace memcontract::extract {
namespace {

struct NotFound {
  std::string why;
};

struct Placed {
  const Image* image;
  const ImageSymbol* symbol;
};

/// `FILE:NAME` picks one of several static variables.
bool is_called(const ImageSymbol& symbol, const std::string& wanted) {
  if (symbol.name == wanted) return true;
  if (symbol.is_function || symbol.size == 0) return false;
  const std::string name = source_name(symbol);
  return name == wanted || symbol.file + ':' + name == wanted;
}

std::string missing_symbol_text(std::span<const Image> images, const std::string& name) {
  std::vector<std::string> names;
  for (const Image& image : images) {
    for (const ImageSymbol& symbol : image.symbols) {
      if (!symbol.is_function) names.push_back(symbol.name);
    }
  }
  if (names.empty()) return "the ELF file has no symbols; check it before it is stripped";
  const auto close = contract::closest_name(name, names);
  return fmt::format("the ELF file has no symbol '{}'; {}", name,
                     close ? fmt::format("did you mean '{}'?", *close)
                           : "the linker drops one that nothing uses, also from PROVIDE()");
}

Placed find_symbol(std::span<const Image> images, const std::string& name) {
  std::vector<Placed> found;
  for (const Image& image : images) {
    for (const ImageSymbol& symbol : image.symbols) {
      if (is_called(symbol, name)) found.push_back({&image, &symbol});
    }
  }
  if (found.empty()) throw NotFound{missing_symbol_text(images, name)};
  // As in C, a static variable elsewhere hides nothing. newlib has one that is called heap_end.
  const auto is_static = [](const Placed& placed) { return !placed.symbol->file.empty(); };
  if (!std::ranges::all_of(found, is_static)) std::erase_if(found, is_static);
  const auto differs = [&](const Placed& other) {
    return other.symbol->value != found.front().symbol->value ||
           other.symbol->size != found.front().symbol->size;
  };
  const auto other = std::ranges::find_if(found, differs);
  if (other == found.end()) return found.front();
  const std::string& file = other->symbol->file;
  throw NotFound{fmt::format("{} symbols are called '{}'; {}", found.size(), name,
                             file.empty()
                                 ? "give each program a target of its own"
                                 : fmt::format("name one with its file, as in \"{}:{}\"", file, name))};
}

model::Heap between_symbols(std::span<const Image> images, const contract::HeapPromise& promise) {
  const Placed first = find_symbol(images, promise.place);
  if (!first.image->is_linked) throw NotFound{"`from` and `to` need the linked program, not an object file"};
  const Bytes start = first.symbol->value;
  if (promise.end.empty())
    return {.formula = fmt::format("the end of RAM - {:#x}", start), .address = start, .is_open_ended = true};
  Bytes end = find_symbol(images, promise.end).symbol->value;
  if (end < start) {
    throw NotFound{
        fmt::format("'{}' ({:#x}) lies below '{}' ({:#x})", promise.end, end, promise.place, start)};
  }
  for (const std::string& name : promise.less) end -= find_symbol(images, name).symbol->value;
  if (end < start) {
    throw NotFound{fmt::format("`less` takes away {} bytes more than there are; its symbols must be sizes",
                               start - end)};
  }
  return {.bytes = end - start, .address = start, .stack_reserve = stack_above(*first.image, end)};
}

model::Heap array_heap(std::span<const Image> images, const std::string& name) {
  const auto [image, symbol] = find_symbol(images, name);
  if (symbol->size == 0 || symbol->is_function)
    throw NotFound{fmt::format("'{}' is no array; for a linker's symbols, write `from` and `to`", name)};
  return {.bytes = symbol->size, .address = image->is_linked ? std::optional(symbol->value) : std::nullopt};
}

model::Heap section_heap(std::span<const Image> images, const std::string& name) {
  std::vector<model::Heap> found;
  std::vector<std::string> names;
  for (const Image& image : images) {
    for (const ImageSection& section : image.sections) {
      names.push_back(section.name);
      if (section.name != name) continue;
      found.push_back({.bytes = section.size,
                       .address = image.is_linked ? std::optional(section.address) : std::nullopt});
    }
  }
  if (found.size() == 1) return found.front();
  if (!found.empty()) throw NotFound{fmt::format("{} sections are called '{}'", found.size(), name)};
  const auto close = contract::closest_name(name, names);
  throw NotFound{fmt::format("the ELF file has no section '{}', or it is empty{}", name,
                             close ? fmt::format("; did you mean '{}'?", *close) : "")};
}

}  // namespace

std::optional<Bytes> stack_above(const Image& image, Bytes end) {
  constexpr Bytes largest_stack = 1 << 20;
  Bytes limit = end + largest_stack;
  for (const ImageSection& section : image.sections) {
    const bool is_stack = contract::lower_case(section.name).find("stack") != std::string::npos;
    if (section.address >= end && !is_stack) limit = std::min(limit, section.address);
  }
  std::optional<Bytes> reserve;
  for (const ImageSymbol& symbol : image.symbols) {
    if (symbol.size != 0 || symbol.value < end || symbol.value > limit) continue;
    if (contract::lower_case(symbol.name).find("stack") != std::string::npos)
      reserve = std::max(reserve.value_or(0), symbol.value - end);
  }
  return reserve;
}

bool is_leftover(std::span<const Image> images, const model::Heap& heap) {
  return heap.address && std::ranges::none_of(images, [&](const Image& image) {
           return !heap.is_open_ended &&
                  std::ranges::any_of(image.sections, [&](const ImageSection& section) {
                    return section.address <= *heap.address && *heap.address + heap.bytes <= section.end();
                  });
         });
}

std::variant<model::Heap, std::string> find_linked_heap(std::span<const Image> images,
                                                        const contract::HeapPromise& promise) {
  if (images.empty()) return "it is read from the linked program; give the target an `elf`";
  try {
    if (promise.source == contract::HeapSource::between_symbols) return between_symbols(images, promise);
    return promise.source == contract::HeapSource::symbol ? array_heap(images, promise.place)
                                                          : section_heap(images, promise.place);
  } catch (const NotFound& failure) {
    return failure.why;
  }
}

}  // namespace memcontract::extract
