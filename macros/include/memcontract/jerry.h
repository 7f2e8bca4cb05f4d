/* The struct macro under the name that Pebble proposed for JerryScript: JERRY_TYPEDEF_STRUCT(c_type, ...). */
#ifndef MEMCONTRACT_JERRY_H
#define MEMCONTRACT_JERRY_H

#include "memcontract.h"

/* An alias and not a wrapper, so that a c_type which is also a macro's name still finds its budget. */
#define JERRY_TYPEDEF_STRUCT MEMCONTRACT_TYPEDEF_STRUCT

#endif
