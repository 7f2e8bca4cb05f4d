#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

struct sample {
  struct sample* next;
  float value;
};

struct range {
  int32_t bounds[20];
};

static volatile uint32_t ticks;
static const uint16_t sizes[] = {8, 16, 48};
void log_text(const char* text, ...);

struct sample* api_sample(float value) {
  ticks = 0;
  return __builtin_isnan(value) ? NULL : malloc(sizeof(struct sample));
}

void* api_scaled(float scale, int count) {
  return malloc((size_t)(__builtin_fabsf(-scale) * 4) + (scale != scale ? 0 : count));
}

void* api_rounded(double width) {
  return width >= 1 ? malloc((size_t)__builtin_ceil(width)) : NULL;
}

void* api_rotated(uint32_t bits) {
  __asm__ volatile("" ::: "memory");
  __asm__ volatile("nop");
  return malloc(__builtin_popcount(bits) + (__builtin_bswap32(bits) & 3));
}

void* api_range(struct range range, int count) {
  char scratch[count];
  log_text("range", scratch, range);
  return calloc(range.bounds[0], sizes[count % 3]);
}

void* api_buffer(void) {
  return malloc(24);
}

int api_login(const char* given, ...) {
  va_list more;
  va_start(more, given);
  const uint64_t attempts = va_arg(more, uint64_t);
  va_end(more);
  for (uint64_t i = 0; i < attempts; i++) {
    switch (given[i]) {
      case 'a':
        log_text(WIFI_PASS);
        break;
      case 'b':
        free(api_buffer());
        break;
      default:
        return -1;
    }
  }
  return 0;
}
