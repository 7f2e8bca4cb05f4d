#include <stdlib.h>

#define COUNT 2

struct port {
  int number;
  char* name;
};

struct port* spare[COUNT];

void open_all(struct port** out) {
  struct port* made[COUNT];
  for (int i = 0; i < COUNT; i++) made[i] = malloc(sizeof(struct port));
  *out = made[0];
}
