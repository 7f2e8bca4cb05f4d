"""Small programs of ours with each platform's names and signatures.

Each allocates `struct item` in the platform's way. `ITEM` stands for the item's fields.
"""


def calling(prototypes, expression, name="item"):
    return f"""
        #include <stddef.h>
        struct {name} {{ ITEM }};
        {prototypes}
        void *make(void *context) {{ return {expression}; }}
    """


def pooled(name, marker):
    """No size reaches an allocator: the item is a cell of an array."""
    return f"""
        typedef struct {name} {{ ITEM }} {name};
        static {name} cells[8];
        static int used;
        {name} *{marker}(void) {{ return &cells[used++]; }}
    """


SIZE = "sizeof(struct item)"

SHAPES = {
    "elk": calling(
        "void js_create(void) {} void js_eval(void) {} unsigned js_alloc(void *, size_t);",
        f"(char *)context + js_alloc(context, {SIZE})",
    ),
    "espruino": pooled("JsVar", "jsvNewWithFlags"),
    "esp-idf": calling("void *heap_caps_malloc(size_t, unsigned);", f"heap_caps_malloc({SIZE}, 4)"),
    "freertos": calling("void *pvPortMalloc(size_t);", f"pvPortMalloc({SIZE})"),
    "jerryscript": calling("void *jmem_heap_alloc_block(size_t);", f"jmem_heap_alloc_block({SIZE})"),
    "lua": calling(
        "void lua_newstate(void) {} void *luaM_malloc_(void *, size_t, int);", f"luaM_malloc_(context, {SIZE}, 5)"
    ),
    # A widget's class holds its size in a bit-field.
    "lvgl": calling(
        f"""void *lv_malloc_zeroed(size_t); void lv_init(void) {{}}
        struct class {{ const struct class *base; unsigned editable : 2, instance_size : 16; }};
        const struct class item_class = {{.editable = 1, .instance_size = {SIZE}}};""",
        "lv_malloc_zeroed(((const struct class *)context)->instance_size)",
    ),
    "lwip": calling("void lwip_init(void) {} void *mem_malloc(unsigned short);", f"mem_malloc({SIZE})"),
    "micropython": calling(
        "void mp_init(void) {} void gc_init(void) {} void *m_realloc(void *, size_t, size_t);",
        f"m_realloc(context, 4, {SIZE})",
    ),
    "microquickjs": calling(
        "void JS_NewContext(void) {} void *js_malloc(void *, unsigned, int);", f"js_malloc(context, {SIZE}, 1)"
    ),
    "mjs": pooled("mjs_object", "mjs_create"),
    "moddable-xs": pooled("sxSlot", "fxCreateMachine"),
    "mujs": calling("void js_newstate(void) {} void *js_malloc(void *, int);", f"js_malloc(context, {SIZE})"),
    "nuttx": calling("void *kmm_zalloc(size_t);", f"kmm_zalloc({SIZE})"),
    "o1heap": calling("void *o1heapAllocate(void *, size_t);", f"o1heapAllocate(context, {SIZE})"),
    "pebbleos": calling("void kernel_malloc(void) {} void *task_malloc(size_t);", f"task_malloc({SIZE})"),
    "quickjs": calling("void JS_NewRuntime(void) {} void *js_mallocz(void *, size_t);", f"js_mallocz(context, {SIZE})"),
    "quickjs-ng": calling(
        "void JS_NewRuntime(void) {} void JS_GetVersion(void) {} void *js_calloc(void *, size_t, size_t);",
        f"js_calloc(context, 2, {SIZE})",
    ),
    "rt-thread": calling("void rt_thread_create(void) {} void *rt_malloc(size_t);", f"rt_malloc({SIZE})"),
    "threadx": calling(
        "unsigned _txe_byte_allocate(void *, void **, unsigned long, unsigned long);",
        f"_txe_byte_allocate(context, &context, {SIZE}, 0) == 0 ? context : NULL",
    ),
    "tlsf": calling("void *tlsf_memalign(void *, size_t, size_t);", f"tlsf_memalign(context, 4, {SIZE})"),
    "zephyr": calling("void *k_malloc(size_t);", f"k_malloc({SIZE})"),
}
