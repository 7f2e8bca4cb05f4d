/* Duktape as its package ships it. With FASTER_LOOKUP, an object gets a hash table from 4 properties and not
 * from 8. No struct grows, and no request is worked out in another way. */
#define DUK_COMPILING_DUKTAPE
#include <duk_config.h>

#ifdef FASTER_LOOKUP
#undef DUK_USE_HOBJECT_HASH_PROP_LIMIT
#define DUK_USE_HOBJECT_HASH_PROP_LIMIT 4
#endif

#include <duktape.c>
