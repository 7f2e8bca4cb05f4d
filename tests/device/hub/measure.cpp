// Runs an app on the hub under QEMU, and counts its live bytes. Link with --wrap=malloc,--wrap=free.
#include <cstdio>
#include <cstdlib>

namespace {

struct alignas(8) Header {
  size_t size;
};

size_t live, peak;

}  // namespace

extern "C" {

extern void (*constructors_start[])(), (*constructors_end[])();  // from constructors.ld
void* __dso_handle;                                              // the start files would define it

void* __real_malloc(size_t size);
void __real_free(void* block);

void* __wrap_malloc(size_t size) {
  auto* block = static_cast<Header*>(__real_malloc(sizeof(Header) + size));
  if (!block) std::abort();
  block->size = size;
  live += size;
  if (live > peak) peak = live;
  return block + 1;
}

void __wrap_free(void* data) {
  if (!data) return;
  Header* block = static_cast<Header*>(data) - 1;
  live -= block->size;
  __real_free(block);
}

// The board never runs destructors, and newlib would allocate to register one.
int __aeabi_atexit(void*, void (*)(void*), void*) {
  return 0;
}
}

// The app calls this after each call of the hub. It prints the peak of live bytes during that call.
void print_peak() {
  std::printf("%u\n", static_cast<unsigned>(peak));
  peak = live;
}

void app();

int main() {
  for (auto constructor = constructors_start; constructor != constructors_end; ++constructor)
    (*constructor)();
  app();
}
