/* What the shipped drivers share.
 *
 * They declare what they call and include no header of their engine, because today's driver runs every
 * release's code, whose headers are gone. So two builds never differ by their drivers.
 */
#pragma once

#include <memcontract/driver.h>

typedef memcontract_size size_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;

void* malloc(size_t size);
void* memmove(void* to, const void* from, size_t length);

/* The name under which every script runs. Engines keep it, so its length counts. */
#define SCRIPT_NAME "app"

enum { longest_result = 1024, roomy_heap = 1 << 20 };

#define HAS(function) memcontract_has((const void*)(function))

/* A member of one of the engine's structs, as in MEMBER(char*, context, "JSContext.heap_free"). */
#define MEMBER(Type, object, member) (*(Type*)((char*)(object) + memcontract_offset(member)))

static inline void* set_aside(size_t bytes) {
  memcontract_set_aside(1);
  void* block = malloc(bytes);
  memcontract_set_aside(0);
  return block;
}
