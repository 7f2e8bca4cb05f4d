/* Records every sys_heap of Zephyr to its console; CONFIG_MEMCONTRACT_RECORDER builds it. k_malloc(), each
 * k_heap and Zephyr's own malloc() all end in a sys_heap, under their lock. The linker's hooks there see
 * requests, where a heap listener sees only whole blocks. The outer functions are hooked just to learn their
 * caller.
 *
 * It starts by itself and writes text, with interrupts locked. Call memcontract_stop() at the end. Each retry
 * of a waiting k_heap_alloc() counts as a failed request. */
#include <zephyr/drivers/uart.h>
#include <zephyr/init.h>
#include <zephyr/kernel.h>

#include "memcontract/recorder.h"

#if __has_include(<zephyr/version.h>)
#include <zephyr/version.h>
#else
#include <version.h>
#endif

enum {
  LARGEST_SMALL_HEAP = 0x7fff * 8, /* a larger one has larger headers */
  MOST_CALLERS = 8                 /* at once; any more are named by the outer function */
};

static struct sys_heap* known_heaps[MEMCONTRACT_WIRE_HEAPS];
static memcontract_heap descriptions[MEMCONTRACT_WIRE_HEAPS];
static bool started;
static bool missed_events;

/* A thread may sleep between the outer function and the heap, so each has its own. */
typedef struct {
  const void* context;
  const void* site;
} zephyr_caller;
static zephyr_caller callers[MOST_CALLERS];

static const struct device* console(void) {
  return DEVICE_DT_GET(DT_CHOSEN(zephyr_console));
}

static void write_to_console(void* port, const uint8_t* bytes, size_t count) {
  (void)port;
  for (size_t i = 0; i < count; ++i) uart_poll_out(console(), bytes[i]);
}

static memcontract_config config = {
    .write = write_to_console, .heaps = descriptions, .text = true, .blocking = true};

/* From zephyr/build_id.ld: a header of 16 bytes, and the id. */
extern const uint8_t memcontract_build_id_note[], memcontract_build_id_end[];

/* A trace describes its heaps at its start, so it starts as late as it can: at the first event, or before
 * main(). */
static bool start_once(void) {
  enum { NOTE_HEADER = 16 };
  const unsigned key = irq_lock();
  if (!started && device_is_ready(console())) {
    const uintptr_t note_size = (uintptr_t)memcontract_build_id_end - (uintptr_t)memcontract_build_id_note;
    if (note_size > NOTE_HEADER) {
      config.build_id = memcontract_build_id_note + NOTE_HEADER;
      config.build_id_size = (uint8_t)(note_size - NOTE_HEADER);
    }
    memcontract_start(&config);
    if (missed_events) memcontract_fault("a heap was used before the console was ready");
    started = true;
  }
  if (!started) missed_events = true;
  irq_unlock(key);
  return started;
}

/* A ninth heap gets a number that the recorder reports as a fault. */
static unsigned number_of(struct sys_heap* heap) {
  const unsigned key = irq_lock();
  unsigned number = 0;
  while (number < MEMCONTRACT_WIRE_HEAPS && known_heaps[number] && known_heaps[number] != heap) ++number;
  if (number < MEMCONTRACT_WIRE_HEAPS) known_heaps[number] = heap;
  irq_unlock(key);
  return number;
}

static const void* current_context(void) {
  return k_is_in_isr() || k_is_pre_kernel() ? (const void*)callers : k_current_get();
}

static zephyr_caller* caller_in(const void* context) {
  for (unsigned i = 0; i < MOST_CALLERS; ++i) {
    if (callers[i].context == context) return &callers[i];
  }
  return NULL;
}

/* Null if a function further out has told already, or there is no room. */
static zephyr_caller* enter(const void* site) {
  const void* context = current_context();
  const unsigned key = irq_lock();
  zephyr_caller* caller = caller_in(context) ? NULL : caller_in(NULL);
  if (caller) *caller = (zephyr_caller){context, site};
  irq_unlock(key);
  return caller;
}

static void* leave(zephyr_caller* caller, void* block) {
  if (caller) caller->context = NULL;
  return block;
}

static void* record(struct sys_heap* heap, void* old, void* block, size_t alignment, size_t size,
                    const void* site) {
  if (!(old || block || size) || !start_once()) return block;
  const unsigned number = number_of(heap);
  const zephyr_caller* caller = caller_in(current_context());
  /* k_malloc() puts the size of its prefix in a lower bit. */
  while (alignment & (alignment - 1)) alignment &= alignment - 1;
  if (size && alignment > sizeof(void*))
    memcontract_note(number, MEMCONTRACT_NOTE_ALIGNMENT, 0, alignment, NULL);
  memcontract_resized(number, old, block, size, caller ? caller->site : site);
  return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses): the
 * linker's names. Not every version has each function, and the linker drops the hooks that nothing calls. */
#define HOOK(result, name, parameters) \
  result __real_##name parameters;     \
  __attribute__((noinline)) result __wrap_##name parameters

#define OUTER_HOOK(name, parameters, arguments)        \
  HOOK(void*, name, parameters) {                      \
    zephyr_caller* caller = enter(MEMCONTRACT_CALLER); \
    return leave(caller, __real_##name arguments);     \
  }

HOOK(void, sys_heap_init, (struct sys_heap * heap, void* memory, size_t size)) {
  __real_sys_heap_init(heap, memory, size);
  const unsigned number = number_of(heap);
  if (started || number >= MEMCONTRACT_WIRE_HEAPS) return;
  const bool is_big = IS_ENABLED(CONFIG_SYS_HEAP_BIG_ONLY) || sizeof(void*) > 4 || size > LARGEST_SMALL_HEAP;
  descriptions[number] =
      (memcontract_heap){.model = is_big ? "zephyr-big" : "zephyr", .base = memory, .size = size};
  if (number >= config.heap_count) config.heap_count = (uint8_t)(number + 1);
}

HOOK(void*, sys_heap_alloc, (struct sys_heap * heap, size_t size)) {
  return record(heap, NULL, __real_sys_heap_alloc(heap, size), 0, size, MEMCONTRACT_CALLER);
}

HOOK(void*, sys_heap_noalign_alloc, (struct sys_heap * heap, size_t unused, size_t size)) {
  return record(heap, NULL, __real_sys_heap_noalign_alloc(heap, unused, size), 0, size, MEMCONTRACT_CALLER);
}

HOOK(void*, sys_heap_aligned_alloc, (struct sys_heap * heap, size_t alignment, size_t size)) {
  return record(heap, NULL, __real_sys_heap_aligned_alloc(heap, alignment, size), alignment, size,
                MEMCONTRACT_CALLER);
}

HOOK(void*, sys_heap_aligned_realloc, (struct sys_heap * heap, void* old, size_t alignment, size_t size)) {
  void* block = __real_sys_heap_aligned_realloc(heap, old, alignment, size);
  return record(heap, old, block, alignment, size, MEMCONTRACT_CALLER);
}

#ifndef sys_heap_realloc /* at first a macro for the above */
HOOK(void*, sys_heap_realloc, (struct sys_heap * heap, void* old, size_t size)) {
  return record(heap, old, __real_sys_heap_realloc(heap, old, size), 0, size, MEMCONTRACT_CALLER);
}
#endif

HOOK(void, sys_heap_free, (struct sys_heap * heap, void* block)) {
  __real_sys_heap_free(heap, block);
  record(heap, block, NULL, 0, 0, NULL);
}

OUTER_HOOK(k_malloc, (size_t size), (size))
OUTER_HOOK(k_calloc, (size_t count, size_t size), (count, size))
OUTER_HOOK(k_realloc, (void* old, size_t size), (old, size))
OUTER_HOOK(k_aligned_alloc, (size_t alignment, size_t size), (alignment, size))
OUTER_HOOK(k_heap_alloc, (struct k_heap * heap, size_t size, k_timeout_t timeout), (heap, size, timeout))
OUTER_HOOK(k_heap_aligned_alloc, (struct k_heap * heap, size_t alignment, size_t size, k_timeout_t timeout),
           (heap, alignment, size, timeout))
#ifdef MEMCONTRACT_ZEPHYR_MALLOC
OUTER_HOOK(malloc, (size_t size), (size))
OUTER_HOOK(calloc, (size_t count, size_t size), (count, size))
OUTER_HOOK(realloc, (void* old, size_t size), (old, size))
#endif
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses) */

/* Kernels before 3.4 pass a device. */
#if KERNEL_VERSION_NUMBER < 0x030400
static int start_before_main(const struct device* unused) {
  (void)unused;
#else
static int start_before_main(void) {
#endif
  start_once();
  return 0;
}

SYS_INIT(start_before_main, APPLICATION, 99);
