"""How C firmware computes sizes, wraps its allocator and frees. Whatever the choices, some input runs every site."""

from idiom import Idiom, fields

ARITHMETIC = [
    Idiom(
        "division",
        {
            "encode.c": """
            static size_t groups(size_t bytes) { return $groups; }
            void api_encode(uint16_t n) { keep(malloc(groups(n) * $per_group + 1)); }
            """
        },
        sizes={"group": [8, 6, 5, 3, 2], "per_group": [1, 2, 4, 5]},
        spellings={
            "groups": [
                "(bytes + $group - 1) / $group",
                "bytes / $group + (bytes % $group != 0)",
                "bytes ? (bytes - 1) / $group + 1 : 0",
            ]
        },
    ),
    Idiom(
        "rounding",
        {
            "packet.c": """
            struct packet { $fields };
            void api_packet(uint16_t n) {
              size_t size = sizeof(struct packet) + n;
              keep(malloc($rounded));
            }
            """
        },
        sizes={"unit": [4, 8, 16, 32], "fields": fields("uint16_t length;")},
        spellings={
            "rounded": [
                "(size + $unit - 1) & ~(size_t)($unit - 1)",
                "(size + $unit - 1) / $unit * $unit",
                "size % $unit ? size + $unit - size % $unit : size",
            ]
        },
    ),
    Idiom(
        "min_and_max",
        {
            "window.c": """
            #define MIN(a, b) ((a) < (b) ? (a) : (b))
            #define MAX(a, b) ((a) > (b) ? (a) : (b))
            void api_window(uint16_t n) {
              size_t size = n;
              $clamp
              keep(malloc(size));
            }
            """
        },
        sizes={"least": [8, 16, 17, 48], "most": [64, 128, 255, 256, 1000]},
        spellings={
            "clamp": [
                "size = MIN(MAX(size, $least), $most);",
                "size = MAX($least, MIN($most, size));",
                "if (size < $least) size = $least; else if (size >= $most) size = $most;",
            ]
        },
    ),
    Idiom(
        "two_lengths",
        {
            "pair.c": """
            void api_pair(uint16_t n, uint8_t m) { $request }
            """
        },
        sizes={"key": [1, 2, 4], "value": [0, 1, 2, 3], "ends": [1, 2, 4]},
        spellings={
            "request": [
                "keep(malloc((size_t)n * $key + (size_t)m * $value + $ends));",
                "size_t size = $ends; size += $value * m; size += $key * n; keep(calloc(size, 1));",
            ]
        },
    ),
    Idiom(
        "rows",
        {
            "image.c": """
            static size_t stride(size_t width) { return (width * $bits + 8 * $align - 1) / (8 * $align) * $align; }
            void api_image(uint16_t n, uint8_t m) { keep($request); }
            """
        },
        sizes={"bits": [1, 2, 4, 8], "align": [1, 2, 4]},
        spellings={"request": ["malloc(stride(n) * m)", "malloc(m * stride(n))", "calloc(m, stride(n))"]},
    ),
    Idiom(
        "overflow_builtins",
        {
            "queue.c": """
            struct message { $fields };
            void api_queue(uint16_t n) {
              size_t count = (size_t)n + $spare, size;
              $product
              if (__builtin_add_overflow(size, $control, &size)) return;
              keep(malloc(size));
            }
            """
        },
        sizes={"fields": fields("uint16_t id;"), "spare": [0, 1, 2], "control": [8, 12, 20]},
        spellings={
            "product": [
                "if (__builtin_mul_overflow(count, sizeof(struct message), &size)) return;",
                "if (__builtin_umul_overflow(sizeof(struct message), count, &size)) return;",
                "if (count > SIZE_MAX / sizeof(struct message)) return; size = count * sizeof(struct message);",
            ]
        },
    ),
    Idiom(
        "capacity_loop",
        {
            "text.c": """
            void api_text(uint16_t n) {
              size_t capacity = $first;
              $loop
              keep(malloc(capacity));
            }
            """
        },
        flows={"first": [4, 16, 64], "factor": [2, 4]},
        spellings={
            "loop": [
                "while (capacity < n) capacity *= $factor;",
                "for (; n > capacity;) capacity = $factor * capacity;",
            ]
        },
    ),
]

CONSTANTS = [
    Idiom(
        "const_struct",
        {
            "port.h": """
            struct port_config { int baud; size_t receive, transmit; };
            extern const struct port_config console;
            """,
            "board.c": """
            #include "port.h"
            const struct port_config console = $values;
            """,
            "port.c": """
            #include "port.h"
            static void $open(const struct port_config *config) {
              keep(malloc(config->receive));
              keep(malloc(config->transmit));
            }
            void api_console(void) { $open(&console); }
            """,
        },
        sizes={"receive": [32, 64, 65, 256], "transmit": [16, 24, 128]},
        spellings={
            "values": ["{9600, $receive, $transmit}", "{.transmit = $transmit, .receive = $receive, .baud = 115200}"],
            "open": ["open_port", "start_port"],
        },
    ),
    Idiom(
        "const_table",
        {
            "pools.c": """
            static const struct pool_class { uint8_t id; uint16_t size; } classes[] = {{1, $small}, {2, $medium}, {3, 512}};
            void api_pooled(int mode) {
              if (mode < 0 || mode > 2) return;
              $request
            }
            """
        },
        sizes={"small": [8, 12, 16, 40], "medium": [48, 64, 100]},
        spellings={
            "request": [
                "keep(malloc(classes[mode].size));",
                "const struct pool_class *row = classes + mode; keep(malloc(row->size));",
                "keep(malloc(mode == 0 ? $small : mode == 1 ? $medium : 512));",
            ]
        },
    ),
    Idiom(
        "global",
        {
            "log.c": """
            $definition
            void api_log(void) { keep(malloc(line_size * $lines)); }
            """
        },
        sizes={"line": [40, 80, 81, 120], "lines": [1, 2, 4]},
        spellings={
            "definition": [
                "static size_t line_size = $line;",
                "static const size_t line_size = $line;",
                "enum { line_size = $line };",
                "#define line_size $line",
            ]
        },
    ),
    Idiom(
        "field",
        {
            "slab.h": """
            struct slab { $members };
            void slab_init(struct slab *slab, size_t each);
            void *slab_take(struct slab *slab);
            """,
            "slab.c": """
            #include "slab.h"
            void slab_init(struct slab *slab, size_t each) { slab->each = each; slab->taken = 0; }
            void *slab_take(struct slab *slab) { slab->taken++; return malloc(slab->each); }
            """,
            "events.c": """
            #include "slab.h"
            struct event { $fields };
            void api_event(void) {
              $storage struct slab events;
              slab_init(&events, sizeof(struct event) + $payload);
              keep(slab_take(&events));
            }
            """,
        },
        sizes={"fields": fields("uint16_t code;"), "payload": [0, 4, 5, 32]},
        spellings={"members": ["size_t each; int taken;", "int taken; size_t each;"], "storage": ["static", "auto"]},
    ),
]

WRAPPERS = [
    Idiom(
        "wrapper_header",
        {
            "tracked.c": """
            struct tracking { $fields };
            void *tracked_alloc(size_t size) {
              struct tracking *block = malloc($total);
              if (!block) return NULL;
              block->size = size;
              return block + 1;
            }
            void tracked_free(void *data) { if (data) free((struct tracking *)data - 1); }
            """,
            "note.c": """
            void *tracked_alloc(size_t size);
            void tracked_free(void *data);
            void api_note(uint16_t n) {
              void *draft = tracked_alloc($draft);
              keep(tracked_alloc(n));
              $release
            }
            """,
        },
        sizes={"fields": fields("uint32_t size;"), "guard": [0, 4, 8], "draft": [16, 24, 64]},
        flows={"release": ["tracked_free(draft);", "keep(draft);"]},
        spellings={"total": ["sizeof *block + size + $guard", "$guard + size + sizeof(struct tracking)"]},
    ),
    Idiom(
        "extern_inline",
        {
            "cells.c": """
            $linkage void *cell_alloc(size_t size) { return malloc(size); }
            extern inline void *object_alloc(size_t size) { return cell_alloc(size + $tag); }
            """,
            "promise.c": """
            void *object_alloc(size_t size);
            typedef struct { $fields } $promise;
            void api_promise(void) { keep(object_alloc(sizeof($promise))); }
            """,
        },
        sizes={"fields": fields("void *value; void *reactions;"), "tag": [0, 4]},
        spellings={
            "linkage": ["extern inline", "extern inline __attribute__((always_inline))", "static inline"],
            "promise": ["promise_t", "promise_object_t"],
        },
    ),
]

LIFETIMES = [
    Idiom(
        "dropped_free",
        {
            "parse.c": """
            static void discard(void *block) { free(block); }
            void api_parse(int mode) {
              void *tokens = malloc($tokens);
              if (mode == 3) { $on_error return; }
              $finish
            }
            """
        },
        sizes={"tokens": [32, 48, 200]},
        flows={
            "on_error": ["$free(tokens);", "keep(tokens);"],
            "finish": [
                "$free(tokens); keep(malloc(20));",
                "keep(malloc(20)); $free(tokens);",
                "keep(malloc(20)); keep(tokens);",
            ],
        },
        spellings={"free": ["free", "discard"]},
    ),
    Idiom(
        "scratch_buffer",
        {
            "flash.c": """
            static void with_scratch(size_t size) { void *scratch = malloc(size); keep(scratch); free(scratch); }
            void api_flash(void) {
              $loop with_scratch($page);
              void *digest = malloc($digest);
              keep(digest);
              free(digest);
            }
            """
        },
        sizes={"page": [64, 128, 256], "digest": [16, 32, 64, 160]},
        flows={"pages": [1, 2, 3, 9]},
        spellings={"loop": ["for (int page = 0; page < $pages; page++)", "for (int left = $pages; left--;)"]},
    ),
    Idiom(
        "growth_factor",
        {
            "samples.c": """
            static struct { $item *items; size_t count, capacity; } samples;
            void api_sample(void) {
              if ($full) {
                size_t capacity = samples.capacity ? samples.capacity * $factor + $step : $first;
                $item *items = realloc(samples.items, capacity * sizeof *items);
                if (!items) return;
                samples.items = items;
                samples.capacity = capacity;
              }
              samples.items[samples.count++] = 1;
            }
            """
        },
        sizes={"factor": [2, 3, 4], "step": [0, 2, 8], "first": [1, 2, 4], "item": ["uint8_t", "uint16_t", "uint32_t"]},
        spellings={"full": ["samples.count == samples.capacity", "!(samples.capacity > samples.count)"]},
    ),
    Idiom(
        "merged_blocks",
        {
            "record.c": """
            struct record { char *text; uint32_t id; };
            void api_record(uint16_t n) {
              size_t length = (size_t)n + $slack;
              $blocks
            }
            """
        },
        sizes={"slack": [1, 4, 16]},
        flows={
            "blocks": [
                "keep(malloc(sizeof(uint32_t) + length));",
                "$merged",
                "struct record *made = malloc(sizeof *made); if (made) made->text = malloc(length); keep(made);",
                "keep(malloc(sizeof(struct record) + sizeof(uint32_t) + length));",
            ]
        },
        spellings={"merged": ["keep(malloc(sizeof(struct record) + length));", "keep(calloc(1, length + 8));"]},
    ),
]

CALLS = [
    Idiom(
        "constant_flag",
        {
            "socket.c": """
            enum { BUFFERED = 1, SECURE = 2 };
            static void open_socket(unsigned flags) {
              keep(malloc(24));
              if (flags & BUFFERED) keep(malloc($buffer));
              if ($secure) keep(malloc(300));
            }
            void api_socket(void) { open_socket($flags); }
            void api_secure_socket(void) { open_socket(BUFFERED | SECURE); }
            """
        },
        sizes={"buffer": [64, 96, 128]},
        flows={"flags": ["0", "BUFFERED", "SECURE", "BUFFERED | SECURE"]},
        spellings={"secure": ["flags & SECURE", "(flags >> 1) % 2 == 1"]},
    ),
    Idiom(
        "constant_callback",
        {
            "visit.c": """
            void visit(int count, void (*visitor)(int)) { for (int i = 0; i < count; i++) $call; }
            """,
            "visitors.c": """
            void visit(int count, void (*visitor)(int));
            static void skip(int item) {}
            static void mark(int item) { keep(malloc(4)); }
            static void copy(int item) { keep(malloc($copy)); }
            void api_visit(void) { visit($count, $visitor); }
            void api_visit_all(void) { visit(1, skip); visit(1, mark); visit(1, copy); }
            """,
        },
        sizes={"copy": [16, 20, 64]},
        flows={"visitor": ["skip", "mark", "copy"], "count": [1, 2, 3]},
        spellings={"call": ["visitor(i)", "(*visitor)(count - 1 - i)"]},
    ),
    Idiom(
        "ops_table",
        {
            "bus.h": """
            struct bus_ops { $members };
            extern const struct bus_ops spi_ops, usb_ops;
            """,
            "drivers.c": """
            #include "bus.h"
            static void *spi_open(size_t size) { return malloc(size + $spi); }
            static void *usb_open(size_t size) { return malloc(size * $usb + 64); }
            static void bus_close(void *handle) { free(handle); }
            const struct bus_ops spi_ops = {.open = spi_open, .close = bus_close};
            const struct bus_ops usb_ops = {.open = usb_open, .close = bus_close};
            """,
            "bus.c": """
            #include "bus.h"
            static void transfer(const struct bus_ops *ops, size_t size) { void *handle = ops->open(size); $close }
            void api_transfer(uint16_t n) { transfer(&$bus, n); }
            void api_probe(int mode) { transfer(mode ? &usb_ops : &spi_ops, 8); }
            """,
        },
        sizes={"spi": [2, 4, 16], "usb": [1, 2, 3]},
        flows={"bus": ["spi_ops", "usb_ops"], "close": ["ops->close(handle);", "keep(handle);"]},
        spellings={
            "members": [
                "void *(*open)(size_t); void (*close)(void *);",
                "void (*close)(void *); void *(*open)(size_t);",
            ]
        },
    ),
]

C_IDIOMS = ARITHMETIC + CONSTANTS + WRAPPERS + LIFETIMES + CALLS
