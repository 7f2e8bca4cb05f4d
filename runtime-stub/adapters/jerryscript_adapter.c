/* The hooks nest. A free inside an allocation is the collector's, and counts. An allocation inside one is a
 * pool asking the heap, and a free inside a flush is a pool giving back what was freed before: those do not.
 */
#include "memcontract/jerryscript.h"

#if JERRY_API_MAJOR_VERSION < 3
#define jerry_heap_gc jerry_gc
#define jerry_heap_stats jerry_get_memory_stats
#endif

/* A replay must know which blocks go back to a pool. A new chunk came from the heap though the pool has some,
 * because the collector filled the pool after it was found empty. */
enum { POOL_CHUNK = MEMCONTRACT_JERRYSCRIPT_TYPES, NEW_POOL_CHUNK };

static struct {
  memcontract_jerryscript settings;
  memcontract_budget seen;
  unsigned since_collection;
  unsigned allocating;
  void* last_pooled;
  bool flushing;
  bool running;
} jerry;

static void count(size_t freed, size_t allocated) {
  freed = (freed + 7) & ~(size_t)7;
  allocated = (allocated + 7) & ~(size_t)7;
  memcontract_budget_change(&jerry.seen, freed, allocated);
  memcontract_budget_change(jerry.settings.budget, freed, allocated);
}

static void enter(bool grows) {
  if (jerry.allocating++ || !grows || !jerry.running || !jerry.settings.collect_every) return;
  if (++jerry.since_collection < jerry.settings.collect_every) return;
  jerry.since_collection = 0;
  jerry_heap_gc((jerry_gc_mode_t)0); /* low pressure, which 2.0 calls low severity */
}

static void* leave(void* block, size_t size, unsigned type, const void* site) {
  if (--jerry.allocating) return block;
  memcontract_allocated(jerry.settings.heap, block, size, type, site);
  if (block) count(0, size);
  return block;
}

static void freed(void* block, size_t size) {
  if (jerry.flushing) return;
  memcontract_freed(jerry.settings.heap, block);
  count(size, 0);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names */
void* __real_jmem_heap_alloc_block(size_t size);
void* __real_jmem_heap_alloc_block_null_on_error(size_t size);
void* __real_jmem_heap_realloc_block(void* old, size_t old_size, size_t size)
    __attribute__((weak)); /* from 2.1 */
void __real_jmem_heap_free_block(void* block, size_t size);
void* __real_jmem_pools_alloc(size_t size);
void __real_jmem_pools_free(void* block, size_t size);
void __real_jmem_pools_collect_empty(void);

#define WRAPPER __attribute__((used, noinline))

WRAPPER void* __wrap_jmem_heap_alloc_block(size_t size) {
  enter(true);
  return leave(__real_jmem_heap_alloc_block(size), size, 0, MEMCONTRACT_CALLER);
}

WRAPPER void* __wrap_jmem_heap_alloc_block_null_on_error(size_t size) {
  enter(true);
  return leave(__real_jmem_heap_alloc_block_null_on_error(size), size, 0, MEMCONTRACT_CALLER);
}

WRAPPER void* __wrap_jmem_pools_alloc(size_t size) {
  enter(true);
  jerry.last_pooled = NULL;
  void* block = __real_jmem_pools_alloc(size);
  const bool passed_over = jerry.last_pooled && jerry.last_pooled != block;
  return leave(block, size, passed_over ? NEW_POOL_CHUNK : POOL_CHUNK, MEMCONTRACT_CALLER);
}

WRAPPER void* __wrap_jmem_heap_realloc_block(void* old, size_t old_size, size_t size) {
  /* The engine does not expect a collection unless the block needs more room. */
  enter((size + 7) / 8 > (old_size + 7) / 8);
  void* block = __real_jmem_heap_realloc_block(old, old_size, size);
  --jerry.allocating;
  memcontract_resized(jerry.settings.heap, old, block, size, MEMCONTRACT_CALLER);
  if (block) count(old_size, size);
  return block;
}

WRAPPER void __wrap_jmem_heap_free_block(void* block, size_t size) {
  freed(block, size);
  __real_jmem_heap_free_block(block, size);
}

WRAPPER void __wrap_jmem_pools_free(void* block, size_t size) {
  freed(block, size);
  jerry.last_pooled = block;
  __real_jmem_pools_free(block, size);
}

WRAPPER void __wrap_jmem_pools_collect_empty(void) {
  jerry.flushing = true;
  __real_jmem_pools_collect_empty();
  jerry.flushing = false;
  memcontract_note(jerry.settings.heap, MEMCONTRACT_NOTE_POOLS_FLUSHED, 0, 0, NULL);
}
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */

void memcontract_jerryscript_init(const memcontract_jerryscript* settings, jerry_init_flag_t flags) {
  jerry.settings = *settings;
  jerry.seen.live = jerry.seen.peak = 0;
  jerry.since_collection = jerry.allocating = 0;
  jerry.running = false;
  memcontract_name_type(POOL_CHUNK, "pool chunk");
  memcontract_name_type(NEW_POOL_CHUNK, "new pool chunk");
  memcontract_note(settings->heap, MEMCONTRACT_NOTE_CHECK_DUE, 0, 0, NULL);
  jerry_init(flags);
  jerry.running = true;
}

bool memcontract_jerryscript_check(void) {
  jerry_heap_stats_t engine;
  jerry.running = false;
  memcontract_note(jerry.settings.heap, MEMCONTRACT_NOTE_CHECKED, 0, 0, NULL);
  if (!jerry_heap_stats(&engine)) {
    memcontract_fault("the hooks cannot be checked without JERRY_MEM_STATS");
    return false;
  }
  const bool sound =
      engine.allocated_bytes == jerry.seen.live && engine.peak_allocated_bytes == jerry.seen.peak;
  if (!sound) memcontract_fault("the hooks miss events, as with LTO or a single-file build");
  return sound;
}
