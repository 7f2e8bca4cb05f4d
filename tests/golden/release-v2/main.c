#include <stddef.h>
#include <stdlib.h>
#include <string.h>

struct port {
  struct port* next;
  unsigned short length;
  char name[];
};

struct driver {
  size_t buffer;
  void* (*allocate)(size_t);
};

static const struct driver uart = {.buffer = 64, .allocate = malloc};
static struct port* ports;

void* api_open(void) {
  return uart.allocate(uart.buffer);
}

struct port* api_add(const char* name, int kind) {
  const size_t length = kind == 3 ? 0 : strlen(name);
  struct port* port = calloc(1, offsetof(struct port, name) + length + 1);
  port->next = ports;
  memcpy(port->name, name, length);
  return ports = port;
}

int api_checksum(int rounds) {
  int sum = 0;
  for (int i = 0; i < rounds % 4; i++) {
    char* scratch = calloc(16, 1);
    sum += scratch[i];
    free(scratch);
  }
  return sum;
}
