/* Ways out for a trace. Each function is a `write` for memcontract_config, with its struct as `port`. A port
 * that fails loses frames, which the host notices. */
#ifndef MEMCONTRACT_PORTS_H
#define MEMCONTRACT_PORTS_H

#include "recorder.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ports/uart.c: polls a memory-mapped UART that is already set up. */
typedef struct memcontract_uart {
  volatile uint32_t* data;
  const volatile uint32_t* status;
  uint32_t mask; /* a byte may be written when (*status & mask) == ready */
  uint32_t ready;
} memcontract_uart;

/* ports/semihosting.c: Cortex-M under QEMU or a debugger. With neither, the first write faults. */
typedef struct memcontract_semihosting {
  const char* file; /* on the host; null is its standard output */
  int handle;       /* start it at 0 */
} memcontract_semihosting;

#if MEMCONTRACT_RECORDING

void memcontract_uart_write(void* uart, const uint8_t* bytes, size_t count);
void memcontract_semihosting_write(void* semihosting, const uint8_t* bytes, size_t count);

/* ports/posix.c: `port` points to an int, the file descriptor. It leaves errno as it was. */
void memcontract_posix_write(void* descriptor, const uint8_t* bytes, size_t count);

#else

#define memcontract_uart_write NULL
#define memcontract_semihosting_write NULL
#define memcontract_posix_write NULL

#endif

#if MEMCONTRACT_RECORDING && defined(__linux__)
/* ports/posix.c: fills in the running program's build id and load bias. */
void memcontract_posix_identify(memcontract_config* config);
/* Records where each shared library is loaded, so that call sites in them can be named. */
void memcontract_posix_list_libraries(void);
#else
#define memcontract_posix_identify(config) ((void)sizeof(*(config)))
#define memcontract_posix_list_libraries() ((void)0)
#endif

#ifdef __cplusplus
}
#endif

#endif
