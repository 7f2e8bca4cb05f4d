/* Duktape, with the clock's settings. */
#define DUK_COMPILING_DUKTAPE
#include <duk_config.h>

/* An object with this many properties gets a hash table. */
#undef DUK_USE_HOBJECT_HASH_PROP_LIMIT
#define DUK_USE_HOBJECT_HASH_PROP_LIMIT 8

#include <duktape.c>
