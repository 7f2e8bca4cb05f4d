/* Starts the Cortex-M4 of QEMU's mps2-an386. Output and the exit status leave by semihosting. */
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "board.h"

/* From the linker script. */
extern char data_image[], data_start[], data_end[], bss_start[], bss_end[];
extern char heap_start[], heap_end[], stack_top[];

void initialise_monitor_handles(void);
int main(void);

void reset(void) {
  memcpy(data_start, data_image, (size_t)(data_end - data_start));
  memset(bss_start, 0, (size_t)(bss_end - bss_start));
  initialise_monitor_handles();
  exit(main());
}

static void fault(void) {
  static const char message[] = "watch: hard fault\n";
  write(STDERR_FILENO, message, sizeof message - 1);
  _exit(EXIT_FAILURE);
}

__attribute__((used, section(".vectors"))) static const struct {
  char* stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};

static char* heap_top = heap_start;
static char* heap_limit = heap_end;

size_t board_limit_heap(size_t size) {
  if (size < (size_t)(heap_end - heap_top)) heap_limit = heap_top + size;
  return (size_t)(heap_limit - heap_top);
}

char* board_command_line(void) {
  enum { SYS_GET_CMDLINE = 0x15 };
  static char line[1024];
  uintptr_t block[] = {(uintptr_t)line, sizeof line};
  __asm__ volatile("mov r0, %0\n mov r1, %1\n bkpt 0xab"
                   :
                   : "r"(SYS_GET_CMDLINE), "r"(block)
                   : "r0", "r1", "memory");
  char* name_end = strstr(line, ".elf");
  return name_end ? name_end + strlen(".elf") : line;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, performance-no-int-to-ptr):
 * newlib's */
void* _sbrk(ptrdiff_t more) {
  if (more > heap_limit - heap_top) {
    errno = ENOMEM;
    return (void*)-1;
  }
  heap_top += more;
  return heap_top - more;
}
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, performance-no-int-to-ptr) */
