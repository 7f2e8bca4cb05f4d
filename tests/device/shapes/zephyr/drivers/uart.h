/* Zephyr's console, which here is standard output. */
#ifndef SHAPE_ZEPHYR_DRIVERS_UART_H
#define SHAPE_ZEPHYR_DRIVERS_UART_H

#include <stdbool.h>

struct device {
  bool ready;
};
extern struct device console_device;
#define DEVICE_DT_GET(node) (&console_device)

bool device_is_ready(const struct device* device);
void uart_poll_out(const struct device* device, unsigned char byte);

#endif
