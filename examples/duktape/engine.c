/* Duktape as its package ships it. With FASTER_ARRAYS, a full array grows by a half and not by an eighth: no struct
 * grows, and no request is larger for the same count of items. */
#define DUK_COMPILING_DUKTAPE
#include <duk_config.h>

#ifdef FASTER_ARRAYS
#undef DUK_USE_HOBJECT_ARRAY_MINGROW_DIVISOR
#define DUK_USE_HOBJECT_ARRAY_MINGROW_DIVISOR 2
#endif

#include <duktape.c>
