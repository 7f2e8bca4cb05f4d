/* picolibc's malloc for churn.c, on a heap of HEAP_SIZE bytes. It supplies what board.h takes from the
 * watch's linker script, since picolibc brings its own. */
#include <stdint.h>
#include <stdlib.h>

#define MODEL "picolibc"
#define heap_open() heap_start
#define heap_take(size) malloc(size)
#define heap_give(block, size) free(block)
#define heap_change(block, was, size) realloc(block, size)

char heap_start[HEAP_SIZE] __attribute__((aligned(8)));
char heap_end[1];
const uint8_t build_id_note[36];

void* sbrk(ptrdiff_t more) {
  static size_t used;
  if ((size_t)more > HEAP_SIZE - used) return (void*)-1;
  used += (size_t)more;
  return heap_start + used - more;
}
