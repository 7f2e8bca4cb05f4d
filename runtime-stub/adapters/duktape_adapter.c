/* Duktape tells its allocator only a size, and every request comes from the same few functions. So a block is
 * labelled a moment later, once the engine has linked it in, by finding what points to it. That search runs
 * only when Duktape allocates: while it frees, its lists may be half rebuilt. It records no call site, which
 * would nearly always be duk_heap_mem_alloc() or its slow path. */
#include "memcontract/duktape.h"

#ifndef DUK_INTERNAL_H_INCLUDED
#error "memcontract: include this file after duktape.c; see memcontract/duktape.h"
#endif

#if MEMCONTRACT_RECORDING

/* A name with a space is no C type: a property table is several arrays in one block. */
#define MEMCONTRACT_DUK_TYPES(X)             \
  X(HEAP, "duk_heap")                        \
  X(STRING, "duk_hstring")                   \
  X(EXTERNAL_STRING, "duk_hstring_external") \
  X(OBJECT, "duk_hobject")                   \
  X(ARRAY, "duk_harray")                     \
  X(FUNCTION, "duk_hcompfunc")               \
  X(NATIVE_FUNCTION, "duk_hnatfunc")         \
  X(BOUND_FUNCTION, "duk_hboundfunc")        \
  X(THREAD, "duk_hthread")                   \
  X(BUFFER_OBJECT, "duk_hbufobj")            \
  X(PROXY, "duk_hproxy")                     \
  X(SCOPE, "duk_hdecenv")                    \
  X(OBJECT_SCOPE, "duk_hobjenv")             \
  X(FIXED_BUFFER, "duk_hbuffer_fixed")       \
  X(DYNAMIC_BUFFER, "duk_hbuffer_dynamic")   \
  X(EXTERNAL_BUFFER, "duk_hbuffer_external") \
  X(ACTIVATION, "duk_activation")            \
  X(CATCHER, "duk_catcher")                  \
  X(VALUES, "duk_tval[]")                    \
  X(PROPERTIES, "property table")            \
  X(BUFFER_DATA, "buffer data")              \
  X(STRING_TABLE, "string table")

#define MEMCONTRACT_DUK_NUMBER(id, name) MEMCONTRACT_DUK_##id,
#define MEMCONTRACT_DUK_NAME(id, name) name,
enum {
  MEMCONTRACT_DUK_BEFORE = MEMCONTRACT_DUKTAPE_TYPES - 1,
  MEMCONTRACT_DUK_TYPES(MEMCONTRACT_DUK_NUMBER)
};

#if defined(DUK_USE_STRTAB_PTRCOMP)
#define MEMCONTRACT_DUK_TABLE(heap) (heap)->strtable16
#define MEMCONTRACT_DUK_BUCKET(heap, i) \
  (duk_hstring*)DUK_USE_HEAPPTR_DEC16((heap)->heap_udata, (heap)->strtable16[i])
#else
#define MEMCONTRACT_DUK_TABLE(heap) (heap)->strtable
#define MEMCONTRACT_DUK_BUCKET(heap, i) (heap)->strtable[i]
#endif

static unsigned memcontract_duk_sized(unsigned type, size_t type_size, size_t size) {
  return size == type_size ? type : 0;
}

/* The type that an object's or a buffer's header gives, if the block is of that type's size. */
static unsigned memcontract_duk_header_type(duk_heaphdr* header, size_t size) {
#define MEMCONTRACT_DUK_IF(test, id, type) \
  if (test) return memcontract_duk_sized(MEMCONTRACT_DUK_##id, sizeof(type), size)
  if (size >= sizeof(duk_hbuffer) && DUK_HEAPHDR_GET_TYPE(header) == DUK_HTYPE_BUFFER) {
    duk_hbuffer* buffer = (duk_hbuffer*)header;
    MEMCONTRACT_DUK_IF(DUK_HBUFFER_HAS_EXTERNAL(buffer), EXTERNAL_BUFFER, duk_hbuffer_external);
    MEMCONTRACT_DUK_IF(DUK_HBUFFER_HAS_DYNAMIC(buffer), DYNAMIC_BUFFER, duk_hbuffer_dynamic);
    return memcontract_duk_sized(MEMCONTRACT_DUK_FIXED_BUFFER,
                                 sizeof(duk_hbuffer_fixed) + DUK_HBUFFER_GET_SIZE(buffer), size);
  }
  if (size < sizeof(duk_hobject) || DUK_HEAPHDR_GET_TYPE(header) != DUK_HTYPE_OBJECT) return 0;
  duk_hobject* object = (duk_hobject*)header;
  MEMCONTRACT_DUK_IF(DUK_HOBJECT_IS_ARRAY(object), ARRAY, duk_harray);
  MEMCONTRACT_DUK_IF(DUK_HOBJECT_IS_COMPFUNC(object), FUNCTION, duk_hcompfunc);
  MEMCONTRACT_DUK_IF(DUK_HOBJECT_IS_NATFUNC(object), NATIVE_FUNCTION, duk_hnatfunc);
  MEMCONTRACT_DUK_IF(DUK_HOBJECT_IS_BOUNDFUNC(object), BOUND_FUNCTION, duk_hboundfunc);
  MEMCONTRACT_DUK_IF(DUK_HOBJECT_IS_THREAD(object), THREAD, duk_hthread);
  MEMCONTRACT_DUK_IF(DUK_HOBJECT_IS_DECENV(object), SCOPE, duk_hdecenv);
  MEMCONTRACT_DUK_IF(DUK_HOBJECT_IS_OBJENV(object), OBJECT_SCOPE, duk_hobjenv);
#if defined(DUK_USE_BUFFEROBJECT_SUPPORT)
  MEMCONTRACT_DUK_IF(DUK_HOBJECT_IS_BUFOBJ(object), BUFFER_OBJECT, duk_hbufobj);
#endif
#if defined(DUK_USE_ES6_PROXY)
  MEMCONTRACT_DUK_IF(DUK_HOBJECT_IS_PROXY(object), PROXY, duk_hproxy);
#endif
  return memcontract_duk_sized(MEMCONTRACT_DUK_OBJECT, sizeof(duk_hobject), size);
#undef MEMCONTRACT_DUK_IF
}

static bool memcontract_duk_is_string(duk_heap* heap, duk_hstring* string, size_t size) {
  return size > sizeof(duk_hstring) && DUK_HEAPHDR_GET_TYPE((duk_heaphdr*)string) == DUK_HTYPE_STRING &&
         DUK_HSTRING_GET_BYTELEN(string) == size - sizeof(duk_hstring) - 1 &&
         DUK_HSTRING_GET_HASH(string) ==
             duk_heap_hashstring(heap, (const duk_uint8_t*)(string + 1), DUK_HSTRING_GET_BYTELEN(string));
}

static unsigned memcontract_duk_interned_type(duk_heap* heap, duk_hstring* string, size_t size) {
  if (size < sizeof(duk_hstring) || !MEMCONTRACT_DUK_TABLE(heap)) return 0;
  duk_hstring* entry = MEMCONTRACT_DUK_BUCKET(heap, DUK_HSTRING_GET_HASH(string) & heap->st_mask);
  while (entry && entry != string) entry = entry->hdr.h_next;
  if (!entry) return 0;
  return DUK_HSTRING_HAS_EXTDATA(string) ? MEMCONTRACT_DUK_EXTERNAL_STRING : MEMCONTRACT_DUK_STRING;
}

/* What a block is to one object or buffer. */
static unsigned memcontract_duk_part_type(duk_heap* heap, duk_heaphdr* owner, const void* block,
                                          size_t size) {
  (void)heap;
  if (block == owner) return memcontract_duk_header_type(owner, size);
  if (DUK_HEAPHDR_GET_TYPE(owner) == DUK_HTYPE_BUFFER) {
    duk_hbuffer* buffer = (duk_hbuffer*)owner;
    return DUK_HBUFFER_HAS_DYNAMIC(buffer) && !DUK_HBUFFER_HAS_EXTERNAL(buffer) &&
                   block == DUK_HBUFFER_DYNAMIC_GET_DATA_PTR(heap, (duk_hbuffer_dynamic*)buffer)
               ? MEMCONTRACT_DUK_BUFFER_DATA
               : 0;
  }
  duk_hobject* object = (duk_hobject*)owner;
  if (block == DUK_HOBJECT_GET_PROPS(heap, object)) {
    const bool has_only_items = DUK_HOBJECT_GET_ESIZE(object) == 0 && DUK_HOBJECT_GET_HSIZE(object) == 0;
    return has_only_items ? MEMCONTRACT_DUK_VALUES : MEMCONTRACT_DUK_PROPERTIES;
  }
  if (DUK_HOBJECT_IS_BOUNDFUNC(object) && block == ((duk_hboundfunc*)object)->args)
    return MEMCONTRACT_DUK_VALUES;
  if (!DUK_HOBJECT_IS_THREAD(object)) return 0;
  duk_hthread* thread = (duk_hthread*)object;
  if (block == thread->valstack) return MEMCONTRACT_DUK_VALUES;
  for (duk_activation* call = thread->callstack_curr; call; call = call->parent) {
    if (block == call) return MEMCONTRACT_DUK_ACTIVATION;
    for (duk_catcher* catcher = call->cat; catcher; catcher = catcher->parent) {
      if (block == catcher) return MEMCONTRACT_DUK_CATCHER;
    }
  }
  return 0;
}

static unsigned memcontract_duk_linked_type(duk_heap* heap, void* block, size_t size) {
  if (block == heap) return MEMCONTRACT_DUK_HEAP;
  if (block == MEMCONTRACT_DUK_TABLE(heap)) return MEMCONTRACT_DUK_STRING_TABLE;
  unsigned type = memcontract_duk_interned_type(heap, (duk_hstring*)block, size);
#if defined(DUK_USE_CACHE_ACTIVATION)
  for (duk_activation* call = heap->activation_free; call; call = call->parent) {
    if (block == call) return MEMCONTRACT_DUK_ACTIVATION;
  }
#endif
#if defined(DUK_USE_CACHE_CATCHER)
  for (duk_catcher* catcher = heap->catcher_free; catcher; catcher = catcher->parent) {
    if (block == catcher) return MEMCONTRACT_DUK_CATCHER;
  }
#endif
  /* Newest first, and a new block's owner is seldom old. */
  for (duk_heaphdr* owner = heap->heap_allocated; owner && !type; owner = DUK_HEAPHDR_GET_NEXT(heap, owner)) {
    type = memcontract_duk_part_type(heap, owner, block, size);
  }
  return type;
}

void memcontract_duktape_finish(memcontract_duktape* adapter) {
  for (unsigned i = 0; adapter->engine && i < MEMCONTRACT_DUKTAPE_UNLABELLED; ++i) {
    void* block = adapter->unlabelled[i].block;
    if (!block) continue;
    const unsigned type =
        memcontract_duk_linked_type((duk_heap*)adapter->engine, block, adapter->unlabelled[i].size);
    if (!type) continue;
    memcontract_label(adapter->allocator.heap, block, type);
    adapter->unlabelled[i].block = NULL;
  }
}

/* A block that dies before the next allocation is already unlinked, so only its own header can tell. */
static void memcontract_duk_label_dying(memcontract_duktape* adapter, void* block) {
  for (unsigned i = 0; block && i < MEMCONTRACT_DUKTAPE_UNLABELLED; ++i) {
    if (adapter->unlabelled[i].block != block) continue;
    const size_t size = adapter->unlabelled[i].size;
    const unsigned type = memcontract_duk_is_string((duk_heap*)adapter->engine, (duk_hstring*)block, size)
                              ? MEMCONTRACT_DUK_STRING
                              : memcontract_duk_header_type((duk_heaphdr*)block, size);
    if (type) memcontract_label(adapter->allocator.heap, block, type);
    adapter->unlabelled[i].block = NULL;
  }
}

/* A block's start is read as a header, and Duktape may not have written there yet, or ever. */
static void memcontract_duk_clear(void* block, size_t from, size_t to) {
  if (from < to) duk_memzero((duk_uint8_t*)block + from, to - from);
}

static void memcontract_duk_label_later(memcontract_duktape* adapter, void* old, void* block, size_t size) {
  for (unsigned i = 0; old && i < MEMCONTRACT_DUKTAPE_UNLABELLED; ++i) {
    if (adapter->unlabelled[i].block != old) continue;
    memcontract_duk_clear(block, adapter->unlabelled[i].size, size);
    adapter->unlabelled[i].block = block;
    adapter->unlabelled[i].size = size;
  }
  if (old) return;
  memcontract_duk_clear(block, 0, size);
  for (unsigned i = MEMCONTRACT_DUKTAPE_UNLABELLED - 1; i > 0; --i)
    adapter->unlabelled[i] = adapter->unlabelled[i - 1];
  adapter->unlabelled[0].block = block;
  adapter->unlabelled[0].size = size;
}

static void memcontract_duk_name_types(void) {
  static const char* const names[] = {MEMCONTRACT_DUK_TYPES(MEMCONTRACT_DUK_NAME)};
  for (unsigned i = 0; i < sizeof names / sizeof *names; ++i) {
    memcontract_name_type(MEMCONTRACT_DUKTAPE_TYPES + i, names[i]);
  }
}

#else

void memcontract_duktape_finish(memcontract_duktape* adapter) {
  (void)adapter;
}
#define memcontract_duk_label_dying(adapter, block) ((void)0)
#define memcontract_duk_label_later(adapter, old, block, size) ((void)0)
#define memcontract_duk_name_types() ((void)0)

#endif

static void memcontract_duk_free(void* data, void* block) {
  memcontract_duktape* adapter = (memcontract_duktape*)data;
  memcontract_duk_label_dying(adapter, block);
  if (block == adapter->engine) adapter->engine = NULL;
  memcontract_allocator_call(&adapter->allocator, block, 0, NULL);
}

static void* memcontract_duk_resize(void* data, void* old, duk_size_t size) {
  memcontract_duktape* adapter = (memcontract_duktape*)data;
  if (size == 0) {
    if (old) memcontract_duk_free(data, old);
    return NULL;
  }
  memcontract_duktape_finish(adapter);
  void* block = memcontract_allocator_call(&adapter->allocator, old, size, NULL);
  if (!block) return NULL;
  if (!adapter->engine) adapter->engine = block; /* the heap's own struct comes first */
  memcontract_duk_label_later(adapter, old, block, size);
#if defined(DUK_USE_VOLUNTARY_GC)
  /* Duktape then collects by itself before the next request, at a point where that is safe. */
  if (adapter->running && adapter->collect_every && ++adapter->since_collection >= adapter->collect_every) {
    adapter->since_collection = 0;
    ((duk_heap*)adapter->engine)->ms_trigger_counter = 0;
  }
#endif
  return block;
}

static void* memcontract_duk_allocate(void* data, duk_size_t size) {
  return memcontract_duk_resize(data, NULL, size);
}

duk_context* memcontract_duktape_create(memcontract_duktape* adapter, duk_fatal_function fatal) {
  adapter->engine = NULL;
  adapter->running = false;
  adapter->since_collection = 0;
  for (unsigned i = 0; i < MEMCONTRACT_DUKTAPE_UNLABELLED; ++i) adapter->unlabelled[i].block = NULL;
  memcontract_duk_name_types();
#if !defined(DUK_USE_VOLUNTARY_GC)
  if (adapter->collect_every) memcontract_fault("collect_every needs DUK_USE_VOLUNTARY_GC");
#endif
  duk_context* context =
      duk_create_heap(memcontract_duk_allocate, memcontract_duk_resize, memcontract_duk_free, adapter, fatal);
  adapter->running = true;
  if (context && adapter->collect_every) duk_gc(context, 0);
  return context;
}
