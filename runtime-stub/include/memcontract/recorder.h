/* Records what an allocator does, for `memcontract heap`. Freestanding C99; it never allocates.
 *
 * Recording appends a few bytes to a ring under a short lock, so any thread or interrupt may do it.
 * Checksums, encoding and output happen in memcontract_drain(). When the ring is full, the event is dropped
 * and counted, or in blocking mode the caller drains the ring first, and no task preempts it; see platform.h.
 * Calls outside start..stop do nothing.
 *
 * Record inside the allocator's own lock. Otherwise a reused address can appear before its free. */
#ifndef MEMCONTRACT_RECORDER_H
#define MEMCONTRACT_RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire.h"

#ifdef MEMCONTRACT_CONFIG
#include MEMCONTRACT_CONFIG
#endif

/* With 0, every call below vanishes unevaluated, and the recorder and its ports compile to nothing. */
#ifndef MEMCONTRACT_RECORDING
#define MEMCONTRACT_RECORDING 1
#endif
/* Bytes of RAM for events that wait to be written: 2 to 255 slots. */
#ifndef MEMCONTRACT_RING_SIZE
#define MEMCONTRACT_RING_SIZE 512
#endif
/* The ring's share for one frame: 128 to 256. At 128, a text is cut to 80 bytes (60 with 64-bit pointers). */
#ifndef MEMCONTRACT_SLOT_SIZE
#define MEMCONTRACT_SLOT_SIZE 128
#endif

/* The call site to record: where the function that uses this was called from. */
#ifndef MEMCONTRACT_CALLER
#ifdef __GNUC__
#define MEMCONTRACT_CALLER __builtin_return_address(0)
#else
#define MEMCONTRACT_CALLER NULL
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Types are numbered from 1 to 65,535, and 0 is none. A higher one, or a heap above 7, is a fault. The engine
 * adapters use these. */
enum {
  MEMCONTRACT_DUKTAPE_TYPES = 96,
  MEMCONTRACT_XS_TYPES = 122,
  MEMCONTRACT_JERRYSCRIPT_TYPES = 124,
  MEMCONTRACT_ADAPTER_TYPES_END = 128
};

typedef struct memcontract_heap {
  const char* name;  /* up to 32 bytes; may be null */
  const char* model; /* the allocator as the contract calls it, such as "newlib-nano"; may be null */
  const void* base;  /* where the heap starts, or null: high water then counts from the lowest block */
  size_t size;       /* 0 if unknown */
  bool rounded;      /* the hook sees whole blocks and not requests, as FreeRTOS's traceMALLOC does */
} memcontract_heap;

typedef struct memcontract_config {
  /* Writes one whole frame, and returns when it is done with the bytes. It must not allocate or record. */
  void (*write)(void* port, const uint8_t* bytes, size_t count);
  void* port;
  const memcontract_heap* heaps; /* an event names its heap by its place in this array */
  uint8_t heap_count;            /* up to 8 */
  bool text;                     /* lines of Base64 instead of binary, for a port that carries only text */
  bool blocking;                 /* lose nothing, at the price of output inside the allocator: for CI */
  uint8_t build_id_size;         /* up to 32 */
  const uint8_t* build_id;       /* of the linker's --build-id, which `--elf` needs; may be null */
  uintptr_t load_bias;           /* what was added to the ELF file's addresses, if the program was moved */
  uint32_t (*clock)(void);       /* called under the lock; it may wrap. Null records no times */
  uint32_t ticks_per_second;
  uint16_t boot_id; /* best different at each boot, so that frames of two boots never pass for one run */
} memcontract_config;

#if MEMCONTRACT_RECORDING

/* Begins a trace and writes its first frames. The configuration must outlive the trace. Nothing else may be
 * draining. */
void memcontract_start(const memcontract_config* config);

/* Writes all that waits, and the end: a trace without one is never complete. False if another thread is
 * draining; call it again then. */
bool memcontract_stop(void);

/* Write the frames that are full; flush also writes the part-filled one, and suits an idle hook. Both give
 * false at once if another call is at it. Not for interrupts, unless the port is. */
bool memcontract_drain(void);
bool memcontract_flush(void);

/* A null block is a failed request, unless the size is 0. Type and site may be 0. */
void memcontract_allocated(unsigned heap, const void* block, size_t size, unsigned type, const void* site);

/* A null block records nothing. */
void memcontract_freed(unsigned heap, const void* block);

/* Takes whatever realloc() can do: a null `old` allocates, and a null `block` is a free if the size is 0 and
 * else a failed request. The block keeps its type. */
void memcontract_resized(unsigned heap, const void* old, const void* block, size_t size, const void* site);

/* Any other record; wire.h lists the kinds. The text is copied, and may be null. */
void memcontract_note(unsigned heap, unsigned kind, unsigned type, uintptr_t number, const char* text);

#else

#ifdef __GNUC__
__attribute__((always_inline))
#endif
static inline bool
memcontract_stop(void) {
  return true;
}
#define memcontract_drain() memcontract_stop()
#define memcontract_flush() memcontract_stop()
#define MEMCONTRACT_UNUSED(a, b, c, d, e) \
  ((void)sizeof((uintptr_t)(a) + (uintptr_t)(b) + (uintptr_t)(c) + (uintptr_t)(d) + (uintptr_t)(e)))
#define memcontract_start(config) ((void)sizeof(*(config)))
#define memcontract_allocated(heap, block, size, type, site) MEMCONTRACT_UNUSED(heap, block, size, type, site)
#define memcontract_freed(heap, block) MEMCONTRACT_UNUSED(heap, block, 0, 0, 0)
#define memcontract_resized(heap, old, block, size, site) MEMCONTRACT_UNUSED(heap, old, block, size, site)
#define memcontract_note(heap, kind, type, number, text) MEMCONTRACT_UNUSED(heap, kind, type, number, text)

#endif

/* Scenarios get figures of their own in a report. They may nest. */
#define memcontract_begin(name) memcontract_note(0, MEMCONTRACT_NOTE_BEGIN, 0, 0, name)
#define memcontract_end() memcontract_note(0, MEMCONTRACT_NOTE_END, 0, 0, NULL)

/* Names a type, once after each start. Use the C name, with `[]` after it for an array. */
#define memcontract_name_type(type, name) memcontract_note(0, MEMCONTRACT_NOTE_TYPE_NAME, type, 0, name)

/* Gives a named type to a block that was recorded without one, at most 16,384 events ago. */
#define memcontract_label(heap, block, type) \
  memcontract_note(heap, MEMCONTRACT_NOTE_LABEL, type, (uintptr_t)(block), NULL)

/* Says that the trace cannot be trusted, and why. It is then never complete. */
#define memcontract_fault(why) memcontract_note(0, MEMCONTRACT_NOTE_FAULT, 0, 0, why)

#ifdef __cplusplus
}
#endif

#endif
