/* Duktape as its package ships it, with this firmware's options. */
#define DUK_COMPILING_DUKTAPE
#include <duk_config.h>

#if !WATCH_STRING_INDEX
#undef DUK_USE_HSTRING_ARRIDX
#endif

#include <duktape.c>

#include <adapters/duktape_adapter.c>
