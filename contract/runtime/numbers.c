/* What maths needs no rounding for, random numbers and sorting. */
#include "runtime.h"

double rint(double x);
double round(double x);
double trunc(double x);
double ldexp(double x, int exponent);

#define TO_INTEGER(Integer, name, rounding) \
  Integer name(double x) {                  \
    return (Integer)rounding(x);            \
  }                                         \
  Integer name##f(float x) {                \
    return (Integer)rounding(x);            \
  }
TO_INTEGER(long, lrint, rint)
TO_INTEGER(long long, llrint, rint)
TO_INTEGER(long, lround, round)
TO_INTEGER(long long, llround, round)

long labs(long number) {
  return number < 0 ? -number : number;
}

long long llabs(long long number) {
  return number < 0 ? -number : number;
}

double modf(double x, double* whole) {
  *whole = trunc(x);
  return __builtin_copysign(__builtin_isinf(x) ? 0 : x - *whole, x);
}

double frexp(double x, int* exponent) {
  *exponent = 0;
  if (x == 0 || !__builtin_isfinite(x)) return x;
  const int scale = __builtin_isnormal(x) ? 0 : 64;
  const union {
    double real;
    unsigned long long bits;
  } scaled = {ldexp(x, scale)};
  *exponent = (int)(scaled.bits >> 52 & 0x7ff) - 1022 - scale;
  return ldexp(x, -*exponent);
}

int ilogb(double x) {
  int exponent = 0;
  frexp(x, &exponent);
  return x == 0 ? -__INT_MAX__ : __builtin_isfinite(x) ? exponent - 1 : __INT_MAX__;
}

double nextafter(double from, double to) {
  if (from == to || __builtin_isnan(from) || __builtin_isnan(to)) return from == to ? to : from + to;
  if (from == 0) return __builtin_copysign(__DBL_DENORM_MIN__, to);
  union {
    double real;
    long long bits;
  } next = {from};
  next.bits += (from < to) == (from > 0) ? 1 : -1;
  return next.real;
}

double nan(const char* payload) {
  (void)payload;
  return __builtin_nan("");
}

int isnan(double x) {
  return __builtin_isnan(x);
}

int isinf(double x) {
  return __builtin_isinf(x);
}

int finite(double x) {
  return __builtin_isfinite(x);
}

/* newlib and glibc number the classes alike. */
int classify(double x) LINKED_AS("__fpclassifyd");
int classify(double x) {
  return __builtin_fpclassify(0, 1, 4, 3, 2, x);
}

int glibc_classify(double x) LINKED_AS("__fpclassify") __attribute__((alias("__fpclassifyd")));
int newlib_isnan(double x) LINKED_AS("__isnand") __attribute__((alias("isnan")));
int newlib_isinf(double x) LINKED_AS("__isinfd") __attribute__((alias("isinf")));

#ifdef MEMCONTRACT_SCRIPTS
static unsigned long long random_state = 1;

void srand(unsigned seed) {
  random_state = seed;
}

/* Knuth's generator for MMIX. */
int rand(void) {
  random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (int)(random_state >> 33);
}

long random(void) {
  return rand();
}
#endif

typedef int (*comparison)(const void*, const void*);

static void swap(char* a, char* b, size_t size) {
  for (size_t i = 0; i < size; i++) {
    const char kept = a[i];
    a[i] = b[i];
    b[i] = kept;
  }
}

/* Shell's sort, which takes no memory and always ends. C leaves the order of comparisons open. */
void qsort(void* items, size_t count, size_t size, comparison compare) {
  size_t gap = 1;
  while (gap < count / 3) gap = 3 * gap + 1;
  for (; gap > 0; gap /= 3) {
    for (size_t next = gap; next < count; next++) {
      for (size_t i = next; i >= gap; i -= gap) {
        char* later = (char*)items + i * size;
        if (compare(later - gap * size, later) <= 0) break;
        swap(later - gap * size, later, size);
      }
    }
  }
}

void* bsearch(const void* key, const void* items, size_t count, size_t size, comparison compare) {
  for (size_t low = 0; low < count;) {
    const size_t middle = low + (count - low) / 2;
    void* item = (char*)items + middle * size;
    const int order = compare(key, item);
    if (order == 0) return item;
    if (order < 0) count = middle;
    if (order > 0) low = middle + 1;
  }
  return 0;
}
