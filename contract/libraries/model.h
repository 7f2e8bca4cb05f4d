/* What the models of libraries share.
 *
 * A model stands in for a function that a firmware calls and has no source for. It does to the heap what the
 * real one does, and otherwise only as much as its callers can tell. Models are compiled for the firmware's
 * target and include nothing else, and a function of the firmware's own always replaces one.
 */
#pragma once

typedef __SIZE_TYPE__ size_t;
typedef __UINT32_TYPE__ uint32_t;

typedef __builtin_va_list va_list;
#define va_start __builtin_va_start
#define va_arg __builtin_va_arg
#define va_end __builtin_va_end

/* A control block whose size depends on the library's configuration, as so many pointers. */
#define WORDS(count) ((count) * sizeof(void*))

/* The checker itself provides these. */
void* malloc(size_t size);
void* memmove(void* to, const void* from, size_t length);
void* memset(void* to, int byte, size_t length);
size_t strlen(const char* text);
/* Runs a function that the library would run later, such as a task's. */
void memcontract_run(void (*function)(void*), void* argument);
