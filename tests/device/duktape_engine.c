#define DUK_COMPILING_DUKTAPE
#include <duk_config.h>

#ifdef NO_STRING_INDEX
#undef DUK_USE_HSTRING_ARRIDX
#endif

#include <duktape.c>

#include <adapters/duktape_adapter.c>

/* Duktape's own count. */
unsigned duktape_strings(memcontract_duktape* adapter) {
  return ((duk_heap*)adapter->engine)->st_count;
}
