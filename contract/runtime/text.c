/* Characters, strings, and numbers in them. */
#include "runtime.h"

#define IN(c, first, last) ((c) >= (first) && (c) <= (last))
#define IS_DIGIT(c) IN(c, '0', '9')
#define IS_UPPER(c) IN(c, 'A', 'Z')
#define IS_LOWER(c) IN(c, 'a', 'z')
#define IS_ALPHA(c) (IS_UPPER(c) || IS_LOWER(c))
#define IS_ALNUM(c) (IS_ALPHA(c) || IS_DIGIT(c))
#define IS_HEX_LETTER(c) (IN(c, 'A', 'F') || IN(c, 'a', 'f'))
#define IS_XDIGIT(c) (IS_DIGIT(c) || IS_HEX_LETTER(c))
#define IS_SPACE(c) (IN(c, '\t', '\r') || (c) == ' ')
#define IS_BLANK(c) ((c) == '\t' || (c) == ' ')
#define IS_PRINT(c) IN(c, ' ', '~')
#define IS_GRAPH(c) IN(c, '!', '~')
#define IS_PUNCT(c) (IS_GRAPH(c) && !IS_ALNUM(c))
#define IS_CNTRL(c) (IN(c, 0, 31) || (c) == 127)

#define CHARACTER_TEST(name, TEST) \
  int name(int c) {                \
    return TEST(c);                \
  }
CHARACTER_TEST(isdigit, IS_DIGIT)
CHARACTER_TEST(isupper, IS_UPPER)
CHARACTER_TEST(islower, IS_LOWER)
CHARACTER_TEST(isalpha, IS_ALPHA)
CHARACTER_TEST(isalnum, IS_ALNUM)
CHARACTER_TEST(isxdigit, IS_XDIGIT)
CHARACTER_TEST(isspace, IS_SPACE)
CHARACTER_TEST(isblank, IS_BLANK)
CHARACTER_TEST(isprint, IS_PRINT)
CHARACTER_TEST(isgraph, IS_GRAPH)
CHARACTER_TEST(ispunct, IS_PUNCT)
CHARACTER_TEST(iscntrl, IS_CNTRL)

/* The macros of newlib, picolibc and glibc read tables. Character 0 is at `zero`, and each range is of one
 * class. */
#define RANGE(CLASS, zero, first, last) [(zero) + (first)...(zero) + (last)] = CLASS(first)
#define CLASSES(F, zero)                                                                                \
  RANGE(F, zero, 0, 8), RANGE(F, zero, '\t', '\t'), RANGE(F, zero, '\n', '\r'), RANGE(F, zero, 14, 31), \
      RANGE(F, zero, ' ', ' '), RANGE(F, zero, '!', '/'), RANGE(F, zero, '0', '9'),                     \
      RANGE(F, zero, ':', '@'), RANGE(F, zero, 'A', 'F'), RANGE(F, zero, 'G', 'Z'),                     \
      RANGE(F, zero, '[', '`'), RANGE(F, zero, 'a', 'f'), RANGE(F, zero, 'g', 'z'),                     \
      RANGE(F, zero, '{', '~'), RANGE(F, zero, 127, 127)
#define NEWLIB_CLASS(c)                                                                      \
  (IS_UPPER(c) | IS_LOWER(c) << 1 | IS_DIGIT(c) << 2 | IS_SPACE(c) << 3 | IS_PUNCT(c) << 4 | \
   IS_CNTRL(c) << 5 | IS_HEX_LETTER(c) << 6 | ((c) == ' ') << 7)
#define GLIBC_CLASS(c)                                                                                 \
  (IS_BLANK(c) | IS_CNTRL(c) << 1 | IS_PUNCT(c) << 2 | IS_ALNUM(c) << 3 | IS_UPPER(c) << 8 |           \
   IS_LOWER(c) << 9 | IS_ALPHA(c) << 10 | IS_DIGIT(c) << 11 | IS_XDIGIT(c) << 12 | IS_SPACE(c) << 13 | \
   IS_PRINT(c) << 14 | IS_GRAPH(c) << 15)

const unsigned char newlib_classes[257] LINKED_AS("_ctype_") = {CLASSES(NEWLIB_CLASS, 1)};
const unsigned char picolibc_classes[384] LINKED_AS("_ctype_b") = {CLASSES(NEWLIB_CLASS, 128)};

const unsigned short** glibc_classes(void) LINKED_AS("__ctype_b_loc");
const unsigned short** glibc_classes(void) {
  static const unsigned short table[384] = {CLASSES(GLIBC_CLASS, 128)};
  static const unsigned short* middle = table + 128;
  return &middle;
}

int* newlib_errno(void) LINKED_AS("__errno");

#ifdef MEMCONTRACT_SCRIPTS
int* newlib_errno(void) {
  static int number;
  return &number;
}

int* glibc_errno(void) LINKED_AS("__errno_location");
int* glibc_errno(void) {
  return newlib_errno();
}
#endif

size_t strspn(const char* text, const char* wanted) {
  size_t length = 0;
  while (text[length] && strchr(wanted, text[length])) length++;
  return length;
}

size_t strcspn(const char* text, const char* unwanted) {
  size_t length = 0;
  while (!strchr(unwanted, text[length])) length++;
  return length;
}

char* strpbrk(const char* text, const char* wanted) {
  text += strcspn(text, wanted);
  return *text ? (char*)text : 0;
}

char* strtok_r(char* text, const char* separators, char** rest) {
  if (!text) text = *rest;
  if (!text) return 0;
  text += strspn(text, separators);
  *rest = strpbrk(text, separators);
  if (*rest) *(*rest)++ = 0;
  return *text ? text : 0;
}

char* strtok(char* text, const char* separators) {
  static char* rest;
  return strtok_r(text, separators, &rest);
}

int strncasecmp(const char* a, const char* b, size_t most) {
  for (size_t i = 0; i < most; i++) {
    const int difference = tolower((unsigned char)a[i]) - tolower((unsigned char)b[i]);
    if (difference != 0 || a[i] == 0) return difference;
  }
  return 0;
}

int strcasecmp(const char* a, const char* b) {
  return strncasecmp(a, b, (size_t)-1);
}

size_t strlcat(char* to, const char* from, size_t size) {
  const size_t length = strnlen(to, size);
  if (length < size) {
    const size_t added = strnlen(from, size - length - 1);
    ((char*)memmove(to + length, from, added))[added] = 0;
  }
  return length + strlen(from);
}

int strcoll(const char* a, const char* b) {
  return strcmp(a, b);
}

void bzero(void* bytes, size_t length) {
  memset(bytes, 0, length);
}

static int digit_value(int c) {
  return IS_DIGIT(c) ? c - '0' : IS_ALPHA(c) ? tolower(c) - 'a' + 10 : 36;
}

/* `most` is the largest number of the type. */
static unsigned long long read_integer(const char* text, char** end, int base, unsigned long long most,
                                       int is_signed) {
  enum { out_of_range = 34 };
  const char* at = text;
  while (IS_SPACE(*at)) at++;
  const int is_negative = *at == '-';
  if (*at == '-' || *at == '+') at++;
  if ((base == 0 || base == 16) && at[0] == '0' && tolower(at[1]) == 'x' && IS_XDIGIT(at[2])) {
    at += 2;
    base = 16;
  }
  if (base == 0) base = *at == '0' ? 8 : 10;
  if (is_signed && is_negative) most++;
  const char* first = at;
  unsigned long long value = 0;
  int overflows = 0;
  for (int digit = digit_value(*at); digit < base; digit = digit_value(*++at)) {
    overflows = overflows || value > (most - digit) / base;
    value = value * base + digit;
  }
  if (end) *end = (char*)(at == first ? text : at);
  if (overflows) *newlib_errno() = out_of_range;
  return overflows ? most : is_negative ? 0 - value : value;
}

long strtol(const char* text, char** end, int base) {
  return (long)read_integer(text, end, base, __LONG_MAX__, 1);
}

long long strtoll(const char* text, char** end, int base) {
  return (long long)read_integer(text, end, base, __LONG_LONG_MAX__, 1);
}

unsigned long strtoul(const char* text, char** end, int base) {
  return (unsigned long)read_integer(text, end, base, ~0UL, 0);
}

unsigned long long strtoull(const char* text, char** end, int base) {
  return read_integer(text, end, base, ~0ULL, 0);
}

int atoi(const char* text) {
  return (int)strtol(text, 0, 10);
}

long atol(const char* text) {
  return strtol(text, 0, 10);
}

long long atoll(const char* text) {
  return strtoll(text, 0, 10);
}

double strtod(const char* text, char** end);

double atof(const char* text) {
  return strtod(text, 0);
}

float strtof(const char* text, char** end) {
  return (float)strtod(text, end);
}
