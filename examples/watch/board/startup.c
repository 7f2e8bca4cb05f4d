/* Starts the Cortex-M4 of QEMU's mps2-an386. Output and the exit status leave by semihosting. */
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, performance-no-int-to-ptr):
 * newlib's */
void* _sbrk(ptrdiff_t more) {
  static char* top = heap_start;
  if (more > heap_end - top) {
    errno = ENOMEM;
    return (void*)-1;
  }
  top += more;
  return top - more;
}
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, performance-no-int-to-ptr) */
