// What a session provides to the code that it runs: the heap, and the services of <memcontract/driver.h>.
#include <fmt/format.h>

#include <algorithm>

#include "checker/apps/session.hpp"

namespace memcontract::apps {

using machine::Arguments;
using machine::Machine;

support::Index Session::running_site(Address type) {
  constexpr Word longest_type = 100;
  constexpr std::size_t deepest_wrapper = 16;
  const std::size_t depth = std::min(machine_.depth(), deepest_wrapper);
  machine_.spend(depth / 4);
  for (std::size_t outward = 0; outward < depth; ++outward) {
    const code::CodeRef call = machine_.caller(outward);
    const auto [entry, is_new] =
        sites_.try_emplace({Word{call.symbol} << 32 | call.instruction, type}, support::no_index);
    if (is_new && !engine_.passes_on(call)) {
      entry.value() = places_.size();
      SitePlace& place = places_.emplace_back(engine_.place_of(call));
      if (type != 0) place.type = machine_.memory.text(type, longest_type);
    }
    if (entry->second != support::no_index) return entry->second;
  }
  return 0;
}

Word Session::serve(const code::RootAllocator& root, const contract::HeapModel& model, Arguments arguments) {
  constexpr Word steps_for_a_request = 40;
  const auto argument = [&](int position) {
    return position > 0 && position <= std::ssize(arguments) ? arguments[position - 1] : 0;
  };
  machine::Memory& memory = machine_.memory;
  machine_.spend(steps_for_a_request);
  if (root.frees == code::any_argument) {
    const auto last = std::find_if(arguments.rbegin(), arguments.rend(),
                                   [&](Word given) { return meter_.size_of(given).has_value(); });
    if (last != arguments.rend()) meter_.release(*last);
    return 0;
  }
  Request request = {.size = argument(root.size), .alignment = argument(root.alignment)};
  const std::string copied(
      root.string == 0
          ? ""
          : memory.text(argument(root.string), root.longest != 0 ? argument(root.longest) : ~Word{0}));
  if (root.string != 0) request.size = copied.size() + 1;
  if (root.count != 0 && __builtin_mul_overflow(request.size, argument(root.count), &request.size))
    request.size = ~Word{0};
  if (!root.allocates() || (argument(root.frees) != 0 && request.size == 0)) {
    meter_.release(argument(root.frees));
    return 0;
  }
  if (!root.internal && !is_setting_aside_) {
    request.model = &model;
    request.site = running_site();
  }
  const Address block = meter_.resize(memory, argument(root.frees), request);
  if (block != 0) {
    machine_.spend(request.size / 16);
    std::ranges::copy(copied, memory.at(block, copied.size()));
  }
  if (root.output == 0) return block;
  constexpr Word no_memory = 12;
  memory.write(argument(root.output), engine_.image().pointer_bytes(), block);
  return block != 0 ? 0 : no_memory;
}

Word Session::look_up(Word name, const std::function<Word(std::string_view)>& find) {
  constexpr Word longest_name = 256;
  constexpr std::size_t most_names = 1024;
  const std::string_view text = machine_.memory.text(name, longest_name);
  if (const auto known = looked_up_.find(text); known != looked_up_.end()) return known->second;
  if (looked_up_.size() == most_names) throw machine::Stop("asks for too many types and members");
  return looked_up_[std::string(text)] = find(text);
}

machine::Primitive Session::driver_service(std::string_view name) {
  const code::Program& program = engine_.image().program;
  const auto doing = [](auto action) {
    return [action](Machine& machine, Arguments x) {
      machine.spend(20);
      action(x);
      return Word{0};
    };
  };
  const auto address = [](Word value) { return static_cast<Address>(value); };
  if (name == "has") {
    return [this](Machine&, Arguments x) -> Word {
      const support::Index function = engine_.image().function_at(x[0]);
      return function != support::no_index && engine_.symbol(function).is_defined();
    };
  }
  if (name == "sizeof") {
    return [this, &program](Machine&, Arguments x) {
      return look_up(x[0], [&](std::string_view type) -> Word {
        const auto found = std::ranges::find_if(program.sizes, [&](const code::TypeSize& size) {
          return size.type.name == type && size.member.empty();
        });
        return found == program.sizes.end() ? 0 : found->value;
      });
    };
  }
  if (name == "offset") {
    return [this, &program](Machine&, Arguments x) {
      return look_up(x[0], [&](std::string_view member) {
        const auto found = std::ranges::find(program.places, member, &code::Place::name);
        return found == program.places.end() ? ~Word{0} : found->offset;
      });
    };
  }
  if (name == "heap_size") return [this](Machine&, Arguments) { return static_cast<Word>(options_.heap); };
  if (name == "should_collect") {
    return [this](Machine&, Arguments x) -> Word {
      const bool is_forced = options_.collection == Collection::forced;
      const Bytes room = (is_forced ? meter_.peak() : meter_.limit()) - meter_.live();
      return is_measuring_ && (is_forced || meter_.limit() != 0) && x[0] > static_cast<Word>(room);
    };
  }
  if (name == "took") {
    return doing([=, this](Arguments x) {
      if (!is_setting_aside_) meter_.took(address(x[0]), x[1], running_site(address(x[2])));
    });
  }
  if (name == "gave") return doing([=, this](Arguments x) { meter_.gave(address(x[0]), x[1]); });
  if (name == "expect_size")
    return doing([=, this](Arguments x) { meter_.expect_size(address(x[0]), x[1]); });
  if (name == "moved") {
    return doing([=, this](Arguments x) {
      machine_.spend(x[2] / 4);
      meter_.moved(address(x[0]), address(x[1]), x[2]);
    });
  }
  if (name == "set_aside") return doing([this](Arguments x) { is_setting_aside_ = x[0] != 0; });
  if (name == "out_of_memory") return doing([this](Arguments) { meter_.note_failure(0); });
  if (name == "write") {
    return doing([this](Arguments x) {
      constexpr std::size_t longest_output = 64 << 10;
      output_.append(machine_.memory.at(x[0], x[1]), std::min<Word>(x[1], longest_output - output_.size()));
    });
  }
  return {};
}

machine::Primitive Session::find_primitive(const code::Symbol& function) {
  constexpr std::string_view service_prefix = "memcontract_";
  if (function.link_name.starts_with(service_prefix))
    return driver_service(std::string_view(function.link_name).substr(service_prefix.size()));
  if (function.link_name == "malloc_usable_size")
    return [this](Machine&, Arguments x) { return meter_.size_of(x[0]).value_or(0); };
  const code::RootAllocator* root = engine_.served_allocator(function);
  if (root == nullptr) return {};
  return [this, root, model = root->prices(engine_.heap())](Machine&, Arguments x) {
    return serve(*root, model, x);
  };
}

}  // namespace memcontract::apps
