// Exceptions, destructors, virtual calls and containers.
#include <cstdio>
#include <memory>
#include <vector>

namespace {

struct Base {
  virtual ~Base() = default;
  [[nodiscard]] virtual int code() const { return 1; }
};
struct Other {
  int padding = 9;
  virtual ~Other() = default;
};
struct Derived : Other, Base {
  [[nodiscard]] int code() const override { return padding; }
};
struct Guard {
  int depth;
  ~Guard() { std::printf("leaves %d\n", depth); }
};

const std::vector<int> made_at_start = {1, 2, 3};

void descend(int depth) {
  const Guard guard{depth};
  const auto block = std::make_unique<int[]>(10);
  if (depth == 0) throw Derived();
  try {
    descend(depth - 1);
  } catch (int) {
    std::puts("wrong handler");
  } catch (...) {
    std::puts("passes it on");
    throw;
  }
}

}  // namespace

extern "C" void program(const char* /*script*/) {
  try {
    descend(2);
  } catch (const Base& error) {
    std::printf("caught %d\n", error.code());
  }
  try {
    throw made_at_start.back();
  } catch (int value) {
    std::printf("caught %d\n", value);
  }
}
