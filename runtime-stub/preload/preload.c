/* What `heap record --preload` loads into a Linux program. It records each call of the allocator with its
 * size, time and caller, in the process that memcontract started and not in that one's children.
 *
 * A free is recorded before it happens and an allocation after, so a reused address never appears early and
 * the allocator itself runs outside the lock. Only realloc(), which is both, runs inside. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "memcontract/ports.h"

#define EXPORT __attribute__((visibility("default")))
/* Any other model may allocate on first use. */
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

enum { TICKS_PER_SECOND = 1000000, TICKS_BETWEEN_WRITES = TICKS_PER_SECOND / 5 };

static struct {
  void* (*malloc)(size_t);
  void* (*calloc)(size_t, size_t);
  void* (*realloc)(void*, size_t);
  void* (*memalign)(size_t, size_t);
  void* (*aligned_alloc)(size_t, size_t);
  int (*posix_memalign)(void**, size_t, size_t);
  void* (*valloc)(size_t);
  void* (*pvalloc)(size_t);
  void (*free)(void*);
} real;

static struct {
  int descriptor;
  struct stat pipe;
  uint32_t now;
  uint32_t written_at;
  size_t count;
  uint8_t bytes[64 * 1024];
} output;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool begun;
static bool recording;
static pid_t recorded_process;
static PER_THREAD bool inside; /* the allocator may call itself, and a signal may come */
static PER_THREAD const void* new_site;

static void write_output(void) {
  /* The program may have closed the descriptor, and its number may now be one of the program's files. */
  const int saved = errno;
  int cancel;
  struct stat now;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
  if (fstat(output.descriptor, &now) == 0 && now.st_dev == output.pipe.st_dev &&
      now.st_ino == output.pipe.st_ino) {
    memcontract_posix_write(&output.descriptor, output.bytes, output.count);
  }
  pthread_setcancelstate(cancel, NULL);
  output.count = 0;
  output.written_at = output.now;
  errno = saved;
}

static void buffer_frame(void* unused, const uint8_t* bytes, size_t count) {
  (void)unused;
  if (output.count + count > sizeof output.bytes || output.now - output.written_at > TICKS_BETWEEN_WRITES) {
    write_output();
  }
  memcpy(output.bytes + output.count, bytes, count);
  output.count += count;
}

/* Eight bytes a step. Not zlib's, which would bring a library into the program. */
uint32_t memcontract_preload_crc32(const uint8_t* bytes, size_t count) {
  static uint32_t before_zeros[8][256];
  for (uint32_t byte = 1; byte < 256 && !before_zeros[7][255]; ++byte) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 64; ++bit)
      before_zeros[bit / 8][byte] = crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  }
  uint32_t crc = 0xffffffff;
  for (; count >= 8; count -= 8, bytes += 8) {
    const uint32_t before = crc;
    crc = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) crc ^= before_zeros[7 - i][(bytes[i] ^ (i < 4 ? before >> 8 * i : 0)) & 0xff];
  }
  for (size_t i = 0; i < count; ++i) crc = crc >> 8 ^ before_zeros[0][(crc ^ bytes[i]) & 0xff];
  return ~crc;
}

/* The coarse clock moves every few milliseconds. The fine one would cost as much as all the rest of an event.
 */
static uint32_t microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return output.now = (uint32_t)now.tv_sec * TICKS_PER_SECOND + (uint32_t)now.tv_nsec / 1000;
}

static bool is_recording(void) {
  return __atomic_load_n(&recording, __ATOMIC_RELAXED);
}

static void stop_recording(void) {
  __atomic_store_n(&recording, false, __ATOMIC_RELAXED);
}

/* Whether the program defines malloc, whose calls then never come here. */
static bool malloc_is_taken(void) {
  Dl_info first;
  Dl_info ours;
  void* symbol = NULL;
  return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, &symbol, RTLD_DL_SYMENT) && dladdr(&real, &ours) &&
         first.dli_fbase != ours.dli_fbase && symbol && ((const ElfW(Sym)*)symbol)->st_shndx != SHN_UNDEF;
}

static void begin(void) {
  static const memcontract_heap heap = {.name = "malloc"};
  static memcontract_config config = {.write = buffer_frame,
                                      .heaps = &heap,
                                      .heap_count = 1,
                                      .blocking = true,
                                      .clock = microseconds,
                                      .ticks_per_second = TICKS_PER_SECOND};
  begun = true;
#define FIND(name) *(void**)&real.name = dlsym(RTLD_NEXT, #name)
  FIND(free);
  FIND(malloc);
  FIND(calloc);
  FIND(realloc);
  FIND(memalign);
  FIND(aligned_alloc);
  FIND(posix_memalign);
  FIND(valloc);
  FIND(pvalloc);

  char* rest = getenv("MEMCONTRACT_PRELOAD"); /* descriptor:parent */
  if (!rest) return;
  output.descriptor = (int)strtol(rest, &rest, 10);
  if (*rest != ':' || strtol(rest + 1, NULL, 10) != getppid()) return;
  if (fstat(output.descriptor, &output.pipe) != 0 || !S_ISFIFO(output.pipe.st_mode)) return;
  recorded_process = getpid();
  output.written_at = microseconds();
  config.boot_id = (uint16_t)output.now;
  memcontract_posix_identify(&config);
  memcontract_start(&config);
  memcontract_posix_list_libraries();

  if (malloc_is_taken()) memcontract_fault("the program has a malloc of its own");
  recording = true;
}

static void end(void) {
  /* A vfork() child shares this memory. A signal handler may have interrupted a record. */
  if (!is_recording() || inside || getpid() != recorded_process) return;
  inside = true;
  pthread_mutex_lock(&lock);
  stop_recording();
  pthread_mutex_unlock(&lock);
  /* Outside the lock, since another thread may allocate while it holds the loader's. */
  memcontract_posix_list_libraries();
  memcontract_stop();
  write_output();
  inside = false;
}

static void end_at_exit(int status, void* unused) {
  (void)status;
  (void)unused;
  end();
}

__attribute__((constructor)) static void load(void) {
  if (!begun) begin();
  if (!is_recording()) return;
  pthread_atfork(NULL, NULL, stop_recording);
  /* Registered before the C library's own handler, so it runs after every destructor. */
  on_exit(end_at_exit, NULL);
  (void)at_quick_exit(end);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the C and C++ libraries' names */
EXPORT void _exit(int status) {
  end();
  for (;;) syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status) {
  _exit(status);
}

/* True if this call is to be recorded; leave() must follow then. */
static bool enter(void) {
  if (!begun) begin();
  if (inside || !is_recording()) return false;
  return inside = true;
}

static void* leave(void* block, size_t size, size_t alignment, const void* site) {
  pthread_mutex_lock(&lock);
  if (is_recording()) {
    if (alignment) memcontract_note(0, MEMCONTRACT_NOTE_ALIGNMENT, 0, alignment, NULL);
    memcontract_allocated(0, block, size, 0, new_site ? new_site : site);
  }
  pthread_mutex_unlock(&lock);
  new_site = NULL;
  inside = false;
  return block;
}

/* While the real functions are being looked up, the loader's own requests fail, which it can bear. */
#define ALLOCATE(function, arguments, size, alignment)          \
  const bool counts = enter();                                  \
  void* block = real.function ? real.function arguments : NULL; \
  return counts ? leave(block, size, alignment, MEMCONTRACT_CALLER) : block

static size_t product(size_t count, size_t size) {
  return __builtin_mul_overflow(count, size, &size) ? SIZE_MAX : size;
}

EXPORT void* malloc(size_t size) {
  ALLOCATE(malloc, (size), size, 0);
}

EXPORT void* calloc(size_t count, size_t size) {
  ALLOCATE(calloc, (count, size), product(count, size), 0);
}

EXPORT void* memalign(size_t alignment, size_t size) {
  ALLOCATE(memalign, (alignment, size), size, alignment);
}

EXPORT void* aligned_alloc(size_t alignment, size_t size) {
  ALLOCATE(aligned_alloc, (alignment, size), size, alignment);
}

EXPORT void* valloc(size_t size) {
  ALLOCATE(valloc, (size), size, (size_t)getpagesize());
}

EXPORT void* pvalloc(size_t size) {
  ALLOCATE(pvalloc, (size), size, (size_t)getpagesize());
}

EXPORT int posix_memalign(void** block, size_t alignment, size_t size) {
  const bool counts = enter();
  const int error = real.posix_memalign(block, alignment, size);
  if (counts)
    leave(error ? NULL : *block, error == EINVAL ? 0 : size, error ? 0 : alignment, MEMCONTRACT_CALLER);
  return error;
}

static void* resize(void* old, size_t size, const void* site) {
  if (!enter()) return real.realloc(old, size);
  pthread_mutex_lock(&lock);
  void* block = real.realloc(old, size);
  if (is_recording()) memcontract_resized(0, old, block, size, site);
  pthread_mutex_unlock(&lock);
  inside = false;
  return block;
}

EXPORT void* realloc(void* old, size_t size) {
  return resize(old, size, MEMCONTRACT_CALLER);
}

EXPORT void* reallocarray(void* old, size_t count, size_t size) {
  return resize(old, product(count, size), MEMCONTRACT_CALLER);
}

EXPORT void free(void* block) {
  if (!block) return;
  const bool counts = enter();
  if (counts) {
    pthread_mutex_lock(&lock);
    if (is_recording()) memcontract_freed(0, block);
    pthread_mutex_unlock(&lock);
  }
  real.free(block);
  if (counts) inside = false;
}

/* operator new and new[] only note their caller. */
#define NEW(name)                                                 \
  EXPORT void* name(size_t size) {                                \
    static void* found;                                           \
    void* (*next)(size_t);                                        \
    *(void**)&next = __atomic_load_n(&found, __ATOMIC_RELAXED);   \
    if (!next) {                                                  \
      *(void**)&next = next_new(#name, MEMCONTRACT_CALLER);       \
      __atomic_store_n(&found, *(void**)&next, __ATOMIC_RELAXED); \
    }                                                             \
    if (!new_site) new_site = MEMCONTRACT_CALLER;                 \
    void* block = next(size);                                     \
    new_site = NULL;                                              \
    return block;                                                 \
  }

/* A C++ library that dlopen() loaded privately is found only through the library that uses it. */
static void* next_new(const char* name, const void* caller) {
  void* next = dlsym(RTLD_NEXT, name);
  Dl_info module;
  if (!next && dladdr(caller, &module)) next = dlsym(dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
  return next;
}

#if __SIZEOF_SIZE_T__ == 8
NEW(_Znwm)
NEW(_Znam)
#else
NEW(_Znwj)
NEW(_Znaj)
#endif
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */
