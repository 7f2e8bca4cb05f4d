/* The recorder's setting for the test programs: QEMU's Cortex-M4, or else standard output on the host. */
#ifndef BOARD_H
#define BOARD_H

#include <memcontract/ports.h>

#ifndef TEXT
#define TEXT 0
#endif
#ifndef BLOCKING
#define BLOCKING 1
#endif
#ifndef MODEL
#define MODEL NULL
#endif

#ifdef __arm__

#define REGISTER(address) (*(volatile uint32_t*)(address))
extern char heap_start[], heap_end[];
extern const uint8_t build_id_note[];

static inline memcontract_config* board_config(void) {
  static memcontract_heap heap = {.name = "main", .model = MODEL};
  static memcontract_config config = {.heaps = &heap, .heap_count = 1, .text = TEXT, .blocking = BLOCKING};
  heap.base = heap_start;
  heap.size = (size_t)(heap_end - heap_start);
  config.build_id = build_id_note + 16;
  config.build_id_size = 20;
#ifdef UART
  static memcontract_uart uart = {.data = &REGISTER(0x40004000), .status = &REGISTER(0x40004004), .mask = 1};
  REGISTER(0x40004010) = 16; /* baud divider */
  REGISTER(0x40004008) = 1;  /* transmit */
  config.write = memcontract_uart_write;
  config.port = &uart;
#else
  static memcontract_semihosting host;
  config.write = memcontract_semihosting_write;
  config.port = &host;
#endif
  return &config;
}

#else

static inline memcontract_config* board_config(void) {
  static const memcontract_heap heap = {.name = "main", .model = MODEL};
  static int output = 1;
  static memcontract_config config = {.write = memcontract_posix_write,
                                      .port = &output,
                                      .heaps = &heap,
                                      .heap_count = 1,
                                      .text = TEXT,
                                      .blocking = BLOCKING};
  memcontract_posix_identify(&config);
  return &config;
}

#endif
#endif
