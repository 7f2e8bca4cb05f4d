/* The heap that an app pays for. The engine allocates from it too. */
#ifndef WATCH_APP_HEAP_H
#define WATCH_APP_HEAP_H

#include <stddef.h>

/* Zeroed memory, or NULL. */
void* app_alloc(size_t size);
void app_free(void* block);

/* Bytes taken, with the allocator's headers. */
size_t app_heap_used(void);

#endif
