/* The board's heap and its start. */
#include <stddef.h>

#include "clock.h"

static _Alignas(8) char heap[160 * 1024];
static size_t heap_used;

/* Where the installer writes an app. */
static const char* const app_in_flash = (const char*)0x80000;

/* NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): newlib's name */
void* _sbrk(ptrdiff_t more) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  if (more < 0 || (size_t)more > sizeof heap - heap_used) return (void*)-1;
  heap_used += more;
  return heap + heap_used - more;
}

int main(void) {
  duk_context* context = runtime_start();
  return context == NULL || duk_peval_string(context, app_in_flash) != 0;
}
