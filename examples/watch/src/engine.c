/* Duktape as its package ships it, with this firmware's options. */
#define DUK_COMPILING_DUKTAPE
#include <duk_config.h>

#if !WATCH_STRING_INDEX
#undef DUK_USE_HSTRING_ARRIDX
#endif

#if WATCH_FASTER_LOOKUP
#undef DUK_USE_HOBJECT_HASH_PROP_LIMIT
#define DUK_USE_HOBJECT_HASH_PROP_LIMIT 4
#endif

#include <duktape.c>

#include <adapters/duktape_adapter.c>
