/* What random programs leave out, and the C library. It prints the same with any correct compiler and
 * library. */
#include <alloca.h>
#include <complex.h>
#include <ctype.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile double zero = 0, half = 0.5;
static volatile int three = 3;
static volatile uint64_t wide = 0x0123456789abcdef;

static void floats(void) {
  const double nan = zero / zero;
  printf("%d %d %d %d %d\n", nan != nan, nan < 1, !(nan >= 1), isnan(nan) != 0, signbit(-zero) != 0);
  printf("%g %g %g %g %g\n", fabs(-half), floor(-half), ceil(half), fmod(7, half * 4), copysign(2, -half));
  printf("%.17g %.15g %.15g %.15g\n", sqrt(half), pow(half, 2.5), sin(half), log(half));
  printf("%.9g %lld %.17g\n", (double)((float)half / 3), (long long)(half * 1e18), (double)wide);
  printf("%g\n", cimag((half + 2 * I) * (half + 3 * I)));
}

static void bits(void) {
  const uint32_t low = (uint32_t)wide;
  int product = 0;
  printf("%d %d %d %d\n", __builtin_clz(three), __builtin_ctzll(wide << 9), __builtin_popcount(low),
         __builtin_mul_overflow(three, 1 << 30, &product));
  printf("%llx %x\n", (unsigned long long)__builtin_bswap64(wide),
         (unsigned)(low << three | low >> (32 - three)));
  static int counter = 0;
  __atomic_fetch_add(&counter, three, __ATOMIC_SEQ_CST);
  printf("%d\n", counter);
}

static int dispatch(const char* code) {
  static const void* const labels[] = {&&stop, &&add, &&twice};
  int value = 0;
  goto* labels[*code++ - '0'];
add:
  value += 3;
  goto* labels[*code++ - '0'];
twice:
  value *= 2;
  goto* labels[*code++ - '0'];
stop:
  return value;
}

struct large {
  int items[40];
};

static struct large changed(struct large copy) {
  copy.items[39] += copy.items[0]++;
  return copy;
}

static double sum_of(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count-- > 0) sum += va_arg(list, int) + (double)va_arg(list, long long) + va_arg(list, double);
  va_end(list);
  return sum;
}

static void frames(void) {
  char* first = alloca(three * 100);
  memset(first, 'a', three * 100);
  for (int round = 0; round < 10000; round++) {
    volatile char row[three * 1000];
    row[round % 3000] = 'b';
  }
  const struct large original = {{1, [39] = 2}};
  const struct large result = changed(original);
  printf("%c %d %d %g\n", first[299], original.items[0], result.items[39],
         sum_of(2, 1, 2LL, 0.5, 3, 4LL, 0.25));
}

static jmp_buf outer;

static void descend(int depth) {
  jmp_buf inner;
  if (depth == 0) longjmp(outer, 7);
  if (setjmp(inner) == 0) longjmp(inner, 0);
  descend(depth - 1);
}

static void tables(void) {
  static const int large[20000] = {[0] = 1, [19999] = 5};
  static const char before = 1, aligned[3] __attribute__((aligned(256))) = {1};
  const char* volatile address = aligned;
  printf("%d %d %d\n", large[19996 + three], *(const volatile char*)&before, (int)((uintptr_t)address % 256));
}

static int by_value(const void* a, const void* b) {
  return *(const int*)a - *(const int*)b;
}

static void library(void) {
  char text[40];
  char* end = NULL;
  printf("%d %s\n", snprintf(text, three + 5, "%-5s|%+05d", "ab", three), text);
  printf("%#x %5.2f %e %g %c%% %.*s\n", 255, half, 12345.678, 1e-5, 'z', 2, "abc");
  printf("%.17g %ld", strtod("1.1e-7x", &end), strtol(" -0x1f", NULL, 0));
  printf(" %s %s %d %c\n", end, strstr("haystack", "st"), (int)strspn("aabc", "ab"), toupper('a' + three));
  int numbers[] = {5, -1, 9, 3, 0};
  qsort(numbers, 5, sizeof numbers[0], by_value);
  printf("%d %d %d\n", numbers[0], numbers[2], numbers[4]);
}

void program(const char* script) {
  (void)script;
  floats();
  bits();
  printf("%d\n", dispatch("121220"));
  frames();
  if (setjmp(outer) != 7) descend(three);
  tables();
  library();
}
