/* The heap that an app pays for, and its trace. The engine allocates from it too. */
#ifndef WATCH_APP_HEAP_H
#define WATCH_APP_HEAP_H

#include <stddef.h>

/* Gives the app `size` bytes, and starts recording. Nothing but the app may use malloc() afterwards. */
void app_heap_open(size_t size);
void app_heap_close(void);

/* Zeroed memory, or NULL. */
void* app_alloc(size_t size);
void app_free(void* block);

#endif
