#include "memcontract/ports.h"

#if MEMCONTRACT_RECORDING

enum { SYS_OPEN = 1, SYS_WRITE = 5, MODE_WRITE_BINARY = 5 };

static int call_host(int operation, uintptr_t first, uintptr_t second, uintptr_t third) {
  const uintptr_t arguments[] = {first, second, third};
  register int result __asm__("r0") = operation;
  register const uintptr_t* block __asm__("r1") = arguments;
  __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block), "m"(arguments) : "memory");
  return result;
}

void memcontract_semihosting_write(void* semihosting, const uint8_t* bytes, size_t count) {
  memcontract_semihosting* port = (memcontract_semihosting*)semihosting;
  if (port->handle == 0) {
    const char* file = port->file ? port->file : ":tt";
    size_t length = 0;
    while (((const volatile char*)file)[length]) ++length; /* volatile, or the loop becomes strlen() */
    port->handle = call_host(SYS_OPEN, (uintptr_t)file, MODE_WRITE_BINARY, length);
  }
  /* The host answers with what it left unwritten. QEMU can take nothing while a pipe is full. */
  while (port->handle > 0 && count > 0) {
    const size_t left = (size_t)call_host(SYS_WRITE, (uintptr_t)port->handle, (uintptr_t)bytes, count);
    if (left > count) return;
    bytes += count - left;
    count = left;
  }
}

#endif
