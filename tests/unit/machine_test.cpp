#include "checker/machine/machine.hpp"

#include <doctest/doctest.h>

#include "checker/code/encoding.hpp"
#include "checker/machine/shadow.hpp"
#include "contract/platform.hpp"

namespace memcontract::machine {
namespace {

using code::Op;
using support::Index;

/// Writes a program's functions, instruction by instruction. All values are as wide as a pointer.
class Listing {
 public:
  explicit Listing(int pointer_bits = 32) { program_.pointer_bits = pointer_bits; }

  /// Its parameters are its first values.
  Index function(const std::string& name, const std::vector<code::Parameter>& parameters = {}) {
    current_ = symbol(name);
    own().linkage = code::Linkage::external;
    own().parameters = parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Index parameter = add(Op::parameter, {}, i);
      own().instructions[parameter].is_pointer = !parameters[i].pointee.empty();
    }
    block();
    return current_;
  }

  void table(const std::string& name, const std::string& bytes) {
    program_.symbols.push_back({.kind = code::SymbolKind::variable,
                                .linkage = code::Linkage::local,
                                .link_name = name,
                                .name = name,
                                .size = static_cast<Index>(bytes.size()),
                                .is_constant = true,
                                .bytes = bytes});
  }

  void block() { own().blocks.push_back({.first = static_cast<Index>(own().instructions.size())}); }

  Index add(Op op, const std::vector<Index>& operands = {}, std::uint64_t value = 0, int bits = 0) {
    const bool is_test = op == Op::equal || op == Op::less || op == Op::raised;
    if (bits == 0 && op != Op::store && !code::ends_block(op)) bits = is_test ? 1 : program_.pointer_bits;
    own().instructions.push_back({.op = op,
                                  .bits = static_cast<std::uint8_t>(bits),
                                  .first_operand = static_cast<Index>(own().operand_list.size()),
                                  .operand_count = static_cast<Index>(operands.size()),
                                  .value = value});
    own().operand_list.insert(own().operand_list.end(), operands.begin(), operands.end());
    return own().instructions.size() - 1;
  }

  Index number(std::uint64_t value) { return add(Op::constant, {}, value); }
  Index address(const std::string& name) { return add(Op::address, {}, symbol(name)); }
  Index call(const std::string& name, std::vector<Index> arguments = {}) {
    arguments.insert(arguments.begin(), address(name));
    return add(Op::call, arguments);
  }
  void branch(Index condition, Index if_true, Index if_false) {
    add(Op::branch, {condition, if_false, add(Op::constant, {}, 1, 1), if_true});
  }

  [[nodiscard]] code::Program program() const {
    code::validate(program_);
    return program_;
  }

 private:
  code::Symbol& own() { return program_.symbols[current_]; }

  Index symbol(const std::string& name) {
    const auto found = std::ranges::find(program_.symbols, name, &code::Symbol::name);
    if (found != program_.symbols.end()) return found - program_.symbols.begin();
    program_.symbols.push_back({.link_name = name, .name = name});
    return program_.symbols.size() - 1;
  }

  code::Program program_;
  Index current_ = 0;
};

Word run_plainly(const Listing& listing, Index function, std::vector<Word> arguments) {
  const Image image(listing.program(), {function}, [](const code::Symbol&) { return false; });
  return Machine(image, [](const code::Symbol&) { return Primitive(); }).call(function, arguments, 10'000);
}

/// A traced run in which each input has the value of its place in a list, or else its usual one.
class TracedRun : HeapMeter {
 public:
  TracedRun(const Listing& listing, std::vector<Word> given)
      : program_(listing.program()),
        graph_(program_, roots_, {}),
        build_(graph_, {}, identities(), {PlaceIdentity()}),
        machine_(build_.image, nullptr),
        shadow_({build_, machine_, inputs, addresses_, valuation(std::move(given))}, 10'000, *this, trace) {}

  /// Each argument is an input.
  Value call(Index function) {
    const code::Symbol& symbol = program_.symbols[function];
    Values arguments;
    for (Index i = 0; i < symbol.parameters.size(); ++i) {
      const code::Instruction& x = symbol.instructions[i];
      const auto describe = [&] {
        return Input{.label = symbol.parameters[i].name, .is_pointer = x.is_pointer};
      };
      arguments.push_back(shadow_.trail.input(inputs.find(i, x.bits, describe), x.bits));
    }
    return shadow_.call(function, arguments, Shadow::Role::api);
  }

  code::Valuation valuation(std::vector<Word> given) {
    return code::Valuation([this, given](code::Term input) {
      return input->value < given.size() ? given[input->value] : inputs[input->value].usual;
    });
  }

  code::Terms terms;
  Inputs inputs{terms};
  Trace trace;
  Values requests;
  std::vector<Index> freed;

 private:
  Index took(const code::RootAllocator&, const Value& size) override {
    requests.push_back(size);
    return requests.size() - 1;
  }
  void gave_back(Index request) override { freed.push_back(request); }
  void gave_back_foreign(const code::RootAllocator&, const Value&) override {
    freed.push_back(support::no_index);
  }

  [[nodiscard]] std::vector<SymbolIdentity> identities() const {
    std::vector<SymbolIdentity> all(program_.symbols.size());
    for (Index index = 0; index < all.size(); ++index) all[index].number = index;
    return all;
  }

  code::Program program_;
  code::RootAllocators roots_{contract::known_allocators({})};
  code::CallGraph graph_;
  TracedBuild build_;
  Machine machine_;
  SymbolAddresses addresses_;
  Shadow shadow_;
};

TEST_CASE("a plain run and a traced one give the same numbers") {
  // for (i = 0, sum = 0; i < n; i++) sum += i * n; return sum;
  Listing code;
  const Index function = code.function("sum", {{"n"}});
  const Index zero = code.number(0);
  const Index one = code.number(1);
  code.add(Op::jump, {1});
  code.block();
  const Index next_i = 9;
  const Index next_sum = 11;
  const Index i = code.add(Op::phi, {0, zero, 2, next_i});
  const Index sum = code.add(Op::phi, {0, zero, 2, next_sum});
  code.branch(code.add(Op::less, {i, 0}), 2, 3);
  code.block();
  REQUIRE(code.add(Op::add, {i, one}) == next_i);
  REQUIRE(code.add(Op::add, {sum, code.add(Op::multiply, {i, 0})}) == next_sum);
  code.add(Op::jump, {1});
  code.block();
  code.add(Op::leave, {sum});

  CHECK(run_plainly(code, function, {4}) == (0 + 1 + 2 + 3) * 4);
  TracedRun run(code, {4});
  const Value result = run.call(function);
  CHECK(result.number == (0 + 1 + 2 + 3) * 4);
  CHECK(result.term == run.terms.multiply(run.terms.constant(32, 6), run.inputs[0].term));
  CHECK(run.trace.decisions.size() == 5);

  CHECK_THROWS_AS(run_plainly(code, function, {1'000'000}), Stop);
  CHECK_THROWS_AS(TracedRun(code, {1'000'000}).call(function), Stop);
}

TEST_CASE("a term goes through memory and copies, on any width of pointer") {
  for (const int bits : {16, 32, 64}) {
    // size_t local = n + 1, *block = malloc(8); memmove(block, &local, sizeof local); malloc(*block);
    // free(block);
    Listing code(bits);
    const Index function = code.function("api", {{"n"}});
    const Index local = code.add(Op::stack_slot, {}, bits / 8);
    code.add(Op::store, {local, code.add(Op::add, {0, code.number(1)})});
    const Index block = code.call("malloc", {code.number(8)});
    code.call("memmove", {block, local, code.number(bits / 8)});
    code.call("malloc", {code.add(Op::load, {block})});
    const Index second_byte = code.add(Op::load, {code.add(Op::add, {block, code.number(1)})}, 0, 8);
    code.call("free", {block});
    code.add(Op::leave, {second_byte});

    TracedRun run(code, {0x1233});
    const Value result = run.call(function);
    CHECK(result.number == 0x12);
    CHECK(run.valuation({0x55ff})(result.term) == 0x56);
    REQUIRE(run.requests.size() == 2);
    CHECK(run.requests[1].number == 0x1234);
    CHECK(run.requests[1].term == run.terms.add(run.inputs[0].term, run.terms.constant(bits, 1)));
    CHECK(run.freed == std::vector<Index>{0});
    CHECK(!run.requests[1].is_loose);
  }
}

TEST_CASE("an app's memory becomes inputs as it is read") {
  Listing code;
  const Index function = code.function("api", {{"text", "char"}});
  code.call("malloc", {code.call("strlen", {0})});
  code.add(Op::leave, {code.add(Op::load, {0}, 0, 8)});

  TracedRun run(code, {0x100, 70'000});
  CHECK(run.call(function).number == 'a');
  CHECK(run.requests.at(0).number == 70'000);
  CHECK(run.inputs[run.requests[0].term->value].label == "strlen(text)");
  CHECK(TracedRun(code, {0x100, 0}).call(function).number == 0);
  CHECK_THROWS_AS(TracedRun(code, {0}).call(function), Crash);
}

TEST_CASE("a function changes only its own copy of an argument") {
  Listing code;
  code.function("clear", {{.name = "copy", .copied_bytes = 4}});
  code.add(Op::store, {0, code.number(0)});
  code.add(Op::leave);
  const Index function = code.function("api", {{"n"}});
  const Index local = code.add(Op::stack_slot, {}, 4);
  code.add(Op::store, {local, 0});
  code.call("clear", {local});
  code.add(Op::leave, {code.add(Op::load, {local})});

  CHECK(run_plainly(code, function, {7}) == 7);
  TracedRun run(code, {7});
  const Value result = run.call(function);
  CHECK(result.term == run.inputs[0].term);
}

TEST_CASE("longjmp returns to its setjmp, or leaves the run") {
  Listing code;
  const Index jumper = code.function("fail", {{"buffer", "jmp_buf"}, {"value"}});
  code.call("longjmp", {0, 1});
  code.add(Op::unreachable);
  const Index function = code.function("api", {{"n"}});
  const Index buffer = code.add(Op::stack_slot, {}, 64);
  const Index result = code.call("setjmp", {buffer});
  code.branch(code.add(Op::equal, {result, code.number(0)}), 1, 2);
  code.block();
  code.call("fail", {buffer, 0});
  code.add(Op::unreachable);
  code.block();
  code.add(Op::leave, {result});

  // C turns a value of 0 into 1.
  for (const auto& [given, returned] : {std::pair<Word, Word>{5, 5}, {0, 1}}) {
    CHECK(run_plainly(code, function, {given}) == returned);
    CHECK(TracedRun(code, {given}).call(function).number == returned);
  }
  CHECK_THROWS_AS(TracedRun(code, {}).call(jumper), Escape);
}

TEST_CASE("a long table is a term of its index") {
  std::string bytes(300, '\1');
  bytes[250] = 9;
  Listing code;
  code.table("widths", bytes);
  const Index function = code.function("api", {{"row"}});
  code.add(Op::leave, {code.add(Op::load, {code.add(Op::add, {code.address("widths"), 0})}, 0, 8)});

  TracedRun run(code, {3});
  const Value width = run.call(function);
  CHECK(!width.is_loose);
  for (const Word row : {0, 249, 250, 251, 299}) CHECK(run.valuation({row})(width.term) == Word(bytes[row]));
  CHECK_THROWS_AS(TracedRun(code, {300}).call(function), Crash);
}

TEST_CASE("what a shadow cannot follow is loose, or leaves a gap") {
  Listing code;
  const Index real = code.function("real", {{"x"}});
  code.add(Op::leave, {code.call("ceilf", {0})});
  const Index wide = code.function("wide");
  code.add(Op::leave, {code.add(Op::opaque)});
  const Index twice = code.function("twice");
  const Index block = code.call("malloc", {code.number(4)});
  code.call("free", {block});
  code.call("free", {block});
  code.add(Op::leave);

  TracedRun run(code, {std::bit_cast<std::uint32_t>(1.25F)});
  const Value rounded = run.call(real);
  CHECK(rounded.number == std::bit_cast<std::uint32_t>(2.0F));
  CHECK(rounded.is_loose);
  CHECK(run.inputs[0].is_real);
  CHECK(run.trace.gap.empty());
  run.call(wide);
  CHECK(run.trace.gap.starts_with("wide() has an operation that is not stored"));
  CHECK_THROWS_AS(run.call(twice), Crash);
}

}  // namespace
}  // namespace memcontract::machine
