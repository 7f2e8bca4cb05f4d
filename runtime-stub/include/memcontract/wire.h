/* The trace format's numbers, shared by the recorder and the host. See runtime-stub/trace-format.md. */
#ifndef MEMCONTRACT_WIRE_H
#define MEMCONTRACT_WIRE_H

#define MEMCONTRACT_TEXT_PREFIX "@mct"

enum {
  MEMCONTRACT_WIRE_MAJOR = 1,
  MEMCONTRACT_WIRE_MINOR = 0,
  MEMCONTRACT_WIRE_HEADER = 7, /* major:4 kind:4 | boot id:16 | index of the first record:32 */
  MEMCONTRACT_WIRE_CRC = 4,
  MEMCONTRACT_WIRE_FRAME = 253, /* at most, with header and CRC: COBS then adds exactly one byte */
  MEMCONTRACT_WIRE_HEAPS = 8,
  MEMCONTRACT_WIRE_ROTATION = 2 /* addresses are rotated right, since their low bits are seldom set */
};

enum memcontract_frame_kind {
  MEMCONTRACT_FRAME_START = 0,
  MEMCONTRACT_FRAME_HELLO = 1,
  MEMCONTRACT_FRAME_HEAP = 2,
  MEMCONTRACT_FRAME_RECORDS32 = 3,
  MEMCONTRACT_FRAME_RECORDS64 = 4,
  MEMCONTRACT_FRAME_END = 5,
  MEMCONTRACT_FRAME_FAILURE = 6 /* written by the host */
};

/* A record's first byte: heap:3 time:1 type:1 site:1 operation:2. */
enum memcontract_tag {
  MEMCONTRACT_TAG_ALLOCATE = 0,
  MEMCONTRACT_TAG_FREE = 1,
  MEMCONTRACT_TAG_RESIZE = 2,
  MEMCONTRACT_TAG_NOTE = 3,
  MEMCONTRACT_TAG_OPERATION = 3,
  MEMCONTRACT_TAG_SITE = 4,
  MEMCONTRACT_TAG_TYPE = 8,
  MEMCONTRACT_TAG_TIME = 16,
  MEMCONTRACT_TAG_HEAP_SHIFT = 5
};

/* A note holds one number and one text. */
enum memcontract_note_kind {
  MEMCONTRACT_NOTE_FAILED = 0,        /* number: the size that was refused */
  MEMCONTRACT_NOTE_BEGIN = 1,         /* text: the scenario */
  MEMCONTRACT_NOTE_END = 2,           /* closes the innermost scenario */
  MEMCONTRACT_NOTE_TYPE_NAME = 3,     /* text: the name of the record's type */
  MEMCONTRACT_NOTE_LABEL = 4,         /* number: a live block, which is of the record's type */
  MEMCONTRACT_NOTE_ALIGNMENT = 5,     /* number: what the heap's next request asks for */
  MEMCONTRACT_NOTE_POOLS_FLUSHED = 6, /* the allocator gave its cached blocks back to the heap */
  MEMCONTRACT_NOTE_CHECK_DUE = 7,     /* the heap's events count only if CHECKED follows */
  MEMCONTRACT_NOTE_CHECKED = 8,
  MEMCONTRACT_NOTE_FAULT = 9,      /* text, or without one the number: why the trace cannot be trusted */
  MEMCONTRACT_NOTE_MODULE = 10,    /* number: a library's load bias; text: its path */
  MEMCONTRACT_NOTE_MODULE_END = 11 /* number: the address after that library; text: its build id in hex */
};

/* The recorder has no flash to spare for the text of its own faults. */
enum memcontract_fault_number {
  MEMCONTRACT_FAULT_OUT_OF_RANGE = 1 /* a heap or type that no record can hold */
};

#endif
