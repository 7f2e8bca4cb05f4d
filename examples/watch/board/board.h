#ifndef WATCH_BOARD_H
#define WATCH_BOARD_H

#include <stddef.h>
#include <stdint.h>

/* The linker's --build-id=sha1, after the 16 bytes of its note's header. */
extern const uint8_t build_id_note[];
enum { BUILD_ID_OFFSET = 16, BUILD_ID_SIZE = 20 };

/* Lets the heap grow by `size` more bytes, or as far as RAM goes if that is less, and gives how far. */
size_t board_limit_heap(size_t size);

/* What QEMU was given with -append, after the program's own name. */
char* board_command_line(void);

#endif
