"""Requests that are no larger, and take other memory. The verdicts are true by construction, and model-labelled."""

import pytest

DECLARATIONS = """
struct k_heap { int state; } first_heap, second_heap;
void *pvPortMalloc(size_t), *heap_caps_malloc(size_t, unsigned), *k_heap_alloc(struct k_heap *, size_t, int);
void *app_malloc(size_t), *app_zalloc(size_t), *kernel_malloc(size_t);
enum { WORDS = 0x2, BYTES = 0x4, DMA = 0x8, USUAL = 0x1000 };
unsigned wanted_caps(void);
void *a, *b;
"""
OWN_HEAP = "char pool[999], *top = pool;\nvoid *pvPortMalloc(size_t n) { return (top += n) - n; }\n"
OWN = "allocators: {app_malloc: {size: 1}, app_zalloc: {size: 1}, kernel_malloc: {size: 1}}"
MOVED = ["error heap-changed f"]
DOUBTED = ["warning unproved-change f"]


def verdicts(firmware, template, was, now, code):
    firmware.release("1.0", DECLARATIONS + template.replace("@", was))
    firmware.source(DECLARATIONS + template.replace("@", now))
    return firmware.verdicts(code=code)


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        ("malloc(64)", "pvPortMalloc(64)", MOVED),
        ("pvPortMalloc(64)", "malloc(32)", MOVED),
        ("malloc(64)", "calloc(1, 64)", []),
        ("k_heap_alloc(&first_heap, 64, 0)", "k_heap_alloc(&second_heap, 64, 0)", MOVED),
        ("k_heap_alloc(&first_heap, 64, 0)", "k_heap_alloc(&first_heap, 64, 1)", []),
        ("heap_caps_malloc(64, BYTES)", "heap_caps_malloc(64, BYTES | DMA)", MOVED),
        ("heap_caps_malloc(64, BYTES | DMA)", "heap_caps_malloc(64, BYTES)", []),
        ("heap_caps_malloc(64, USUAL)", "heap_caps_malloc(64, BYTES | WORDS)", []),
        ("heap_caps_malloc(64, WORDS)", "heap_caps_malloc(64, BYTES)", MOVED),
        ("heap_caps_malloc(64, BYTES)", "heap_caps_malloc(64, wanted_caps())", DOUBTED),
        ("heap_caps_malloc(64, BYTES | 0x400)", "malloc(64)", MOVED),
        ("app_malloc(64)", "app_zalloc(64)", []),
        ("kernel_malloc(64)", "app_malloc(64)", DOUBTED),
        ("malloc(64), b = pvPortMalloc(64)", "pvPortMalloc(64), b = malloc(64)", []),
        ("malloc(64), b = pvPortMalloc(64)", "pvPortMalloc(64)", []),
    ],
)
def test_a_site_is_held_to_its_memory(firmware, was, now, expected):
    firmware.contract(OWN)
    assert verdicts(firmware, OWN_HEAP + "void f(void) { a = @; }", was, now, code=int(expected == MOVED)) == expected


def test_allocators_that_say_their_heap_are_told_apart(firmware):
    firmware.contract("allocators: {app_malloc: {size: 1, from: app}, kernel_malloc: {size: 1, from: kernel}}")
    assert verdicts(firmware, "void f(void) { a = @(64); }", "kernel_malloc", "app_malloc", code=1) == MOVED
    firmware.run("accept", "--reason", "Apps own it now.")
    assert firmware.verdicts(code=0) == ["note heap-changed f"]


def test_an_allocator_without_source_may_be_built_on_another(firmware):
    assert verdicts(firmware, "void f(void) { a = @(64); }", "malloc", "pvPortMalloc", code=0) == DOUBTED


def test_an_allocator_that_is_built_on_another_shares_its_heap(firmware):
    template = "void *pvPortMalloc(size_t n) { return malloc(n); }\nvoid f(void) { a = @(64); }"
    assert verdicts(firmware, template, "malloc", "pvPortMalloc", code=0) == []


@pytest.mark.parametrize(
    ("template", "was", "now"),
    [
        (
            "void *f(size_t n) { return @(n); }\nvoid g(void) { a = f(8); }\nvoid h(void) { b = f(9); }",
            "malloc",
            "pvPortMalloc",
        ),
        (
            "void *f(size_t n, int c) { return heap_caps_malloc(n, c | @); }\n"
            "void g(void) { a = f(8, BYTES); }\nvoid h(void) { b = f(9, BYTES); }",
            "0",
            "DMA",
        ),
        ("void *buffer(int c) { return heap_caps_malloc(64, c); }\nvoid f(void) { a = buffer(@); }", "BYTES", "DMA"),
    ],
    ids=["in a wrapper", "flags that a wrapper adds", "flags that a wrapper is given"],
)
def test_one_line_is_one_finding(firmware, template, was, now):
    assert verdicts(firmware, OWN_HEAP + template, was, now, code=1) == MOVED
