/* Duktape with no clock, no chance and no use of addresses, so that it does the same wherever it runs. */
#define DUK_COMPILING_DUKTAPE
#include <duk_config.h>

#undef DUK_USE_DATE_GET_NOW
#define DUK_USE_DATE_GET_NOW(context) 1.7e12
#undef DUK_USE_GET_RANDOM_DOUBLE
#define DUK_USE_GET_RANDOM_DOUBLE(data) 0.3

#include <duktape.c>
