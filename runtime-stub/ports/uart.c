#include "memcontract/ports.h"

#if MEMCONTRACT_RECORDING

void memcontract_uart_write(void* uart, const uint8_t* bytes, size_t count) {
  const memcontract_uart* port = (const memcontract_uart*)uart;
  for (size_t i = 0; i < count; ++i) {
    while ((*port->status & port->mask) != port->ready) continue;
    *port->data = bytes[i];
  }
}

#endif
