/* The ring is a queue of slots, and records are written straight into the frame that the newest slot holds.
 * Draining adds the CRC and encodes in place, so an event is never copied:
 *
 *   slot: length, then the opening zero | COBS code | header | records | CRC | closing zero */
#include "memcontract/recorder.h"

#if MEMCONTRACT_RECORDING

#include "memcontract/platform.h"

#if UINTPTR_MAX > 0xffffffffu
typedef uint64_t word;
#define RECORDS MEMCONTRACT_FRAME_RECORDS64
#else
typedef uint32_t word;
#define RECORDS MEMCONTRACT_FRAME_RECORDS32
#endif

#ifdef __GNUC__
#define ALWAYS_INLINE __attribute__((always_inline)) inline
#define NEVER_INLINE __attribute__((noinline))
#else
#define ALWAYS_INLINE inline
#define NEVER_INLINE
#endif

enum {
  SLOTS = MEMCONTRACT_RING_SIZE / MEMCONTRACT_SLOT_SIZE,
  BITS = 8 * sizeof(word),
  FRAME = 2, /* where a frame starts in its slot */
  BODY = FRAME + MEMCONTRACT_WIRE_HEADER,
  LONGEST_RECORD = 1 + 3 + 5 + 4 * ((BITS + 6) / 7), /* tag, type, time, site, two addresses and a size */
  LAST_START = MEMCONTRACT_SLOT_SIZE - 1 - MEMCONTRACT_WIRE_CRC - LONGEST_RECORD,
  LONGEST_TEXT = LAST_START - BODY,
  LONGEST_NAME = 32,
  FRAMES_PER_HELLO = 128
};

#if MEMCONTRACT_SLOT_SIZE < 128 || MEMCONTRACT_SLOT_SIZE > 256 || \
    MEMCONTRACT_RING_SIZE / MEMCONTRACT_SLOT_SIZE < 2 || MEMCONTRACT_RING_SIZE / MEMCONTRACT_SLOT_SIZE > 255
#error "memcontract: the ring must hold 2 to 255 slots of 128 to 256 bytes"
#endif

enum { STOPPED, RUNNING, STOPPING };

static uint8_t ring[SLOTS][MEMCONTRACT_SLOT_SIZE];

/* The bytes come first, where short instructions reach them. */
static struct {
  uint8_t oldest;
  uint8_t used; /* slots, the open one included */
  uint8_t phase;
  uint8_t frames; /* written, which only the draining caller counts */
  bool draining;
  bool blocking;
  const memcontract_config* config;
  uint8_t* open; /* the slot being filled, or null */
  word address;  /* the last of each in that slot, which the next is written relative to */
  word site;
  uint32_t time;
  uint32_t index; /* of the next record; dropped ones count */
  uint32_t dropped;
} state;

static uint8_t* put(uint8_t* at, word value) {
  for (; value > 0x7f; value >>= 7) *at++ = (uint8_t)(value | 0x80);
  *at = (uint8_t)value;
  return at + 1;
}

static NEVER_INLINE uint8_t* put_change(uint8_t* at, word* last, word value) {
  const word change = value - *last;
  *last = value;
  return put(at, change << 1 ^ (0 - (change >> (BITS - 1))));
}

static uint8_t* put_address(uint8_t* at, word address) {
  return put_change(at, &state.address,
                    address >> MEMCONTRACT_WIRE_ROTATION | address << (BITS - MEMCONTRACT_WIRE_ROTATION));
}

static NEVER_INLINE uint8_t* put_u32(uint8_t* at, uint32_t value) {
  for (unsigned i = 0; i < 4; ++i, value >>= 8) *at++ = (uint8_t)value;
  return at;
}

static NEVER_INLINE uint8_t* put_bytes(uint8_t* at, const void* bytes, size_t count) {
  *at++ = (uint8_t)count;
  for (size_t i = 0; i < count; ++i) *at++ = ((const uint8_t*)bytes)[i];
  return at;
}

static size_t length_of(const char* text, size_t most) {
  size_t length = 0;
  while (text && length < most && text[length]) ++length;
  return length;
}

static NEVER_INLINE uint8_t* put_name(uint8_t* at, const char* name) {
  return put_bytes(at, name, length_of(name, LONGEST_NAME));
}

static uint8_t* put_header(uint8_t* slot, unsigned kind, uint32_t index) {
  put_u32(slot + FRAME, MEMCONTRACT_WIRE_MAJOR << 4 | kind | (uint32_t)state.config->boot_id << 8);
  return put_u32(slot + FRAME + 3, index);
}

/* ---- Output ---- */

static uint8_t base64_digit(unsigned value) {
  if (value < 26) return (uint8_t)('A' + value);
  if (value < 52) return (uint8_t)('a' + value - 26);
  if (value < 62) return (uint8_t)('0' + value - 52);
  return (uint8_t)('+' + (value - 62) * ('/' - '+'));
}

/* There is a zero at `end`. */
static void send_text(const uint8_t* from, const uint8_t* end) {
  uint8_t line[4 + (MEMCONTRACT_SLOT_SIZE - 1) / 3 * 4 + 1];
  uint8_t* at = put_u32(line, '@' | (uint32_t)'m' << 8 | (uint32_t)'c' << 16 | (uint32_t)'t' << 24);
  for (unsigned bit = 0; from + bit / 8 < end; bit += 6) {
    *at++ = base64_digit(((unsigned)from[bit / 8] << 8 | from[bit / 8 + 1]) >> (10 - bit % 8) & 63);
  }
  while ((at - line) & 3) *at++ = '=';
  *at++ = '\n';
  state.config->write(state.config->port, line, (size_t)(at - line));
}

#ifndef MEMCONTRACT_CRC32
#define MEMCONTRACT_CRC32 crc32_of
static uint32_t crc32_of(const uint8_t* bytes, size_t count) {
  static const uint32_t of_two_bits[4] = {0x00000000, 0x76dc4190, 0xedb88320, 0x9b64c2b0};
  uint32_t crc = 0xffffffff;
  for (const uint8_t* end = bytes + count; bytes != end;) {
    crc ^= *bytes++;
    for (unsigned i = 0; i < 4; ++i) crc = crc >> 2 ^ of_two_bits[crc & 3];
  }
  return ~crc;
}
#endif

static void send(uint8_t* slot, uint8_t* end) {
  end = put_u32(end, MEMCONTRACT_CRC32(slot + FRAME, (size_t)(end - (slot + FRAME))));
  slot[0] = slot[1] = *end = 0;
  if (state.config->text) {
    send_text(slot + FRAME, end);
    return;
  }
  /* COBS: each zero becomes the distance to the next. */
  uint8_t* zero = end;
  for (uint8_t* at = end - 1; at > slot; --at) {
    if (*at) continue;
    *at = (uint8_t)(zero - at);
    zero = at;
  }
  state.config->write(state.config->port, slot, (size_t)(end + 1 - slot));
}

/* The start, the end and the hello that repeats all say the same. */
static void send_hello(unsigned kind, uint32_t index, uint32_t dropped) {
  const memcontract_config* config = state.config;
  uint8_t slot[BODY + 2 + 2 * ((BITS + 6) / 7) + 2 * (1 + LONGEST_NAME) + MEMCONTRACT_WIRE_CRC + 1];
  uint8_t* at = put_header(slot, kind, index);
  *at++ = MEMCONTRACT_WIRE_MINOR;
  *at++ = sizeof(void*);
  *at++ = config->heap_count;
  at = put(put(put(at, dropped), config->ticks_per_second), config->load_bias);
  send(slot,
       put_bytes(at, config->build_id, config->build_id_size <= LONGEST_NAME ? config->build_id_size : 0));

  if (kind == MEMCONTRACT_FRAME_END) return;
  const memcontract_heap* heap = config->heaps;
  for (unsigned i = 0; i < config->heap_count; ++i, ++heap) {
    at = put_header(slot, MEMCONTRACT_FRAME_HEAP, index);
    *at++ = (uint8_t)i;
    *at++ = heap->rounded;
    at = put(put(at, (uintptr_t)heap->base), heap->size);
    send(slot, put_name(put_name(at, heap->model), heap->name));
  }
}

static ALWAYS_INLINE bool send_slots(bool part_filled_too) {
  unsigned saved = MEMCONTRACT_LOCK();
  if (state.draining) {
    MEMCONTRACT_UNLOCK(saved);
    return false;
  }
  state.draining = true;
  const bool last = state.phase == STOPPING;
  if (part_filled_too || last) state.open = NULL;
  /* Only what waits now, or busy interrupts could keep the caller here for ever. */
  for (unsigned count = state.used - (state.open ? 1u : 0u); count > 0; --count) {
    uint8_t* slot = ring[state.oldest];
    const uint32_t dropped = state.dropped;
    MEMCONTRACT_UNLOCK(saved);
    if (++state.frames % FRAMES_PER_HELLO == 0) {
      const uint8_t* index = slot + FRAME + 3;
      send_hello(MEMCONTRACT_FRAME_HELLO,
                 index[0] | (uint32_t)index[1] << 8 | (uint32_t)index[2] << 16 | (uint32_t)index[3] << 24,
                 dropped);
    }
    send(slot, slot + slot[0]);
    saved = MEMCONTRACT_LOCK();
    state.oldest = (uint8_t)((state.oldest + 1u) % SLOTS);
    --state.used;
  }
  if (last) {
    state.phase = STOPPED;
    MEMCONTRACT_UNLOCK(saved);
    send_hello(MEMCONTRACT_FRAME_END, state.index, state.dropped);
    saved = MEMCONTRACT_LOCK();
  }
  state.draining = false;
  MEMCONTRACT_UNLOCK(saved);
  return true;
}

/* A task that preempted the writer could fill the ring, and inside an allocator's lock it cannot wait for the
 * writer to go on. So in blocking mode the writer is not preempted. */
static bool send_waiting(bool part_filled_too) {
  const bool holds_tasks = state.blocking;
  unsigned held = 0;
  if (holds_tasks) held = MEMCONTRACT_HOLD_TASKS();
  const bool sent = send_slots(part_filled_too);
  if (holds_tasks) MEMCONTRACT_RELEASE_TASKS(held);
  return sent;
}

bool memcontract_drain(void) {
  return send_waiting(false);
}

bool memcontract_flush(void) {
  return send_waiting(true);
}

static void change_phase(unsigned from, unsigned to) {
  const unsigned saved = MEMCONTRACT_LOCK();
  if (state.phase == from) state.phase = (uint8_t)to;
  MEMCONTRACT_UNLOCK(saved);
}

void memcontract_start(const memcontract_config* config) {
  const unsigned saved = MEMCONTRACT_LOCK();
  state.config = config;
  state.open = NULL;
  state.index = state.dropped = 0;
  state.oldest = state.used = state.frames = 0;
  state.phase = STOPPED;
  state.draining = false;
  state.blocking = config->blocking;
  MEMCONTRACT_UNLOCK(saved);
  send_hello(MEMCONTRACT_FRAME_START, 0, 0);
  change_phase(STOPPED, RUNNING);
}

bool memcontract_stop(void) {
  change_phase(RUNNING, STOPPING);
  return send_waiting(true);
}

/* ---- Recording ---- */

/* Fewer arguments make for less code, so `tag` also holds a note's kind. A note has its text in `block` and
 * its number in `size`. The arguments are in the order of memcontract_allocated(). */
#define NOTE(kind) (MEMCONTRACT_TAG_NOTE | (kind) << 8)

static void record(unsigned heap, const void* block, word size, uint32_t type, const void* site, unsigned tag,
                   const void* old) {
  if (heap >= MEMCONTRACT_WIRE_HEAPS || type > UINT16_MAX) {
    tag = NOTE(MEMCONTRACT_NOTE_FAULT);
    size = MEMCONTRACT_FAULT_OUT_OF_RANGE;
    block = NULL;
    type = 0;
  }
  const unsigned operation = tag & MEMCONTRACT_TAG_OPERATION;
  const size_t length = operation == MEMCONTRACT_TAG_NOTE ? length_of((const char*)block, LONGEST_TEXT) : 0;
  bool may_block = true;
  unsigned saved;
  uint8_t* slot;
  for (;;) {
    saved = MEMCONTRACT_LOCK();
    if (state.phase != RUNNING) goto unlock;
    slot = state.open;
    if (slot && slot[0] + length <= LAST_START) break;
    if (state.used < SLOTS) {
      slot = state.open = ring[(state.oldest + (unsigned)state.used++) % SLOTS];
      put_header(slot, RECORDS, state.index);
      slot[0] = BODY;
      state.address = state.site = state.time = 0;
      break;
    }
    state.open = NULL; /* a frame's records are consecutive, so a drop closes it */
    if (!may_block || !state.blocking || MEMCONTRACT_IN_INTERRUPT()) {
      if (state.dropped != 0xffffffff) ++state.dropped;
      goto count;
    }
    MEMCONTRACT_UNLOCK(saved);
    may_block = send_waiting(false) || MEMCONTRACT_WAIT();
  }

  uint8_t* const start = slot + slot[0];
  uint8_t* at = start + 1;
  if (site) {
    tag |= MEMCONTRACT_TAG_SITE;
    at = put_change(at, &state.site, (uintptr_t)site);
  }
  if (type) {
    tag |= MEMCONTRACT_TAG_TYPE;
    at = put(at, type);
  }
  if (state.config->clock) {
    const uint32_t now = state.config->clock();
    tag |= MEMCONTRACT_TAG_TIME;
    at = put(at, (uint32_t)(now - state.time));
    state.time = now;
  }
  *start = (uint8_t)(tag | heap << MEMCONTRACT_TAG_HEAP_SHIFT);
  if (operation == MEMCONTRACT_TAG_NOTE) {
    *at = (uint8_t)(tag >> 8);
    at = put_bytes(put(at + 1, size), block, length);
  } else {
    if (old) at = put_address(at, (uintptr_t)old);
    at = put_address(at, (uintptr_t)block);
    if (operation != MEMCONTRACT_TAG_FREE) at = put(at, size);
  }
  slot[0] = (uint8_t)(at - slot);
count:
  ++state.index;
unlock:
  MEMCONTRACT_UNLOCK(saved);
}

static ALWAYS_INLINE unsigned request_tag(const void* block) {
  return block ? MEMCONTRACT_TAG_ALLOCATE : NOTE(MEMCONTRACT_NOTE_FAILED);
}

void memcontract_allocated(unsigned heap, const void* block, size_t size, unsigned type, const void* site) {
  if (block || size) record(heap, block, size, type, site, request_tag(block), NULL);
}

void memcontract_freed(unsigned heap, const void* block) {
  if (block) record(heap, block, 0, 0, NULL, MEMCONTRACT_TAG_FREE, NULL);
}

void memcontract_resized(unsigned heap, const void* old, const void* block, size_t size, const void* site) {
  if (block || size) {
    record(heap, block, size, 0, site, old && block ? MEMCONTRACT_TAG_RESIZE : request_tag(block), old);
  } else {
    memcontract_freed(heap, old);
  }
}

void memcontract_note(unsigned heap, unsigned kind, unsigned type, uintptr_t number, const char* text) {
  record(heap, text, number, type, NULL, NOTE(kind), NULL);
}

#endif
