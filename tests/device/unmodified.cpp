// An ordinary program for --preload. Its argument picks what it does.
#include <malloc.h>
#include <mcheck.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

namespace {

void* volatile kept;

[[gnu::noinline]] void make_things() {
  kept = new char[70001];
  kept = std::calloc(7, 10001);
  void* aligned = nullptr;
  if (posix_memalign(&aligned, 64, 70003) == 0) kept = aligned;
  kept = std::realloc(std::malloc(5), 70005);
  kept = std::malloc(std::size_t{1} << 62);
  kept = std::malloc(30'000'000);  // mapped far from the rest
  std::free(kept);
}

void churn() {
  for (std::size_t i = 0; i < 5000; ++i) {
    void* volatile block = std::malloc(16);
    std::free(std::realloc(block, 100 + i % 5000));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view job = argc > 1 ? argv[1] : "";
  if (job == "mtrace") mtrace();
  make_things();
  if (job == "mtrace") muntrace();
  if (job == "threads") {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) thread = std::jthread(churn);
  }
  if (job == "children") {
    if (fork() == 0) {
      make_things();
      std::exit(0);
    }
    wait(nullptr);
    if (std::system("true") != 0) return 1;
  }
  if (job == "throw") {
    try {
      kept = new char[std::size_t{1} << 61];
    } catch (const std::bad_alloc&) {
      std::puts("caught");
    }
  }
  if (job == "close") closefrom(3);
  if (job == "abort") std::abort();
  std::puts("done");
  std::fflush(stdout);
  if (job == "_exit") _exit(0);
}
