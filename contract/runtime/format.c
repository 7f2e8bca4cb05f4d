/* The printf() family, and the part of sscanf() that reads numbers and words. Every stream is the script's
 * output. */
#include "runtime.h"

/* Gives the length. It takes no sign and no width. */
size_t memcontract_format_double(char* text, size_t size, int conversion, int precision, int is_alternate,
                                 double value);
int isdigit(int c);
int isspace(int c);
long long strtoll(const char* text, char** end, int base);
double strtod(const char* text, char** end);

struct sink {
  char* text; /* null for a stream */
  size_t size;
  size_t length;
  int is_stream;
};

struct conversion {
  int is_left, is_zero_padded, is_alternate;
  char sign; /* of a positive number, or 0 */
  int width, precision;
  size_t bytes; /* of an integer */
  char letter;
};

static void put(struct sink* sink, const char* text, size_t length) {
  if (sink->is_stream) memcontract_write(text, length);
  const size_t room = sink->length < sink->size ? sink->size - sink->length - 1 : 0;
  memmove(sink->text + sink->length, text, length < room ? length : room);
  sink->length += length;
}

static void put_many(struct sink* sink, char c, int count) {
  for (; count > 0; count--) put(sink, &c, 1);
}

static void put_field(struct sink* sink, const struct conversion* how, const char* prefix, int zeros,
                      const char* text, size_t length) {
  const int padding = how->width - (int)(strlen(prefix) + length) - zeros;
  const int pads_with_zeros = how->is_zero_padded && !how->is_left;
  if (!how->is_left && !pads_with_zeros) put_many(sink, ' ', padding);
  put(sink, prefix, strlen(prefix));
  put_many(sink, '0', zeros + (pads_with_zeros && padding > 0 ? padding : 0));
  put(sink, text, length);
  if (how->is_left) put_many(sink, ' ', padding);
}

static void put_integer(struct sink* sink, struct conversion how, unsigned long long value) {
  const int is_signed = how.letter == 'd' || how.letter == 'i';
  const unsigned base = how.letter == 'o' ? 8 : is_signed || how.letter == 'u' ? 10 : 16;
  const unsigned unused_bits = 64 - 8 * (unsigned)how.bytes;
  const long long as_signed = (long long)(value << unused_bits) >> unused_bits;
  const int is_negative = is_signed && as_signed < 0;
  value = is_negative ? 0ULL - as_signed : value << unused_bits >> unused_bits;
  char prefix[3] = {(char)(is_negative ? '-' : is_signed ? how.sign : 0)};
  if (how.letter == 'p' || (how.is_alternate && base == 16 && value != 0))
    memmove(prefix, how.letter == 'X' ? "0X" : "0x", 2);
  char digits[24];
  char* const end = digits + sizeof digits;
  char* first = end;
  for (; value != 0; value /= base)
    *--first = (how.letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[value % base];
  int zeros = (how.precision < 0 ? 1 : how.precision) - (int)(end - first);
  if (how.is_alternate && base == 8 && zeros < 1) zeros = 1;
  if (how.precision >= 0) how.is_zero_padded = 0;
  put_field(sink, &how, prefix, zeros < 0 ? 0 : zeros, first, end - first);
}

static void put_double(struct sink* sink, struct conversion how, double value) {
  char digits[768];
  const char prefix[2] = {(char)(__builtin_signbit(value) ? '-' : how.sign)};
  const size_t length =
      memcontract_format_double(digits, sizeof digits, how.letter, how.precision < 0 ? 6 : how.precision,
                                how.is_alternate, __builtin_fabs(value));
  if (!__builtin_isfinite(value)) how.is_zero_padded = 0;
  put_field(sink, &how, prefix, 0, digits, length);
}

static int read_count(const char** format) {
  int count = 0;
  while (isdigit(**format)) count = 10 * count + *(*format)++ - '0';
  return count;
}

static size_t read_length_modifier(const char** format) {
  size_t bytes = sizeof(int);
  for (; **format && strchr("hljztL", **format); ++*format) {
    const char c = **format;
    const int is_doubled = (*format)[-1] == c;
    if (c == 'h') bytes = is_doubled ? sizeof(char) : sizeof(short);
    if (c == 'l') bytes = is_doubled ? sizeof(long long) : sizeof(long);
    if (c == 'j') bytes = sizeof(long long);
    if (c == 'z' || c == 't') bytes = sizeof(size_t);
  }
  return bytes;
}

static int print(struct sink sink, const char* format, va_list arguments) {
  while (*format) {
    if (*format != '%') {
      const char* end = format;
      while (*end && *end != '%') end++;
      put(&sink, format, end - format);
      format = end;
      continue;
    }
    struct conversion how = {.precision = -1};
    for (format++; *format && strchr("-0#+ ", *format); format++) {
      how.is_left |= *format == '-';
      how.is_zero_padded |= *format == '0';
      how.is_alternate |= *format == '#';
      if (*format == '+' || (*format == ' ' && !how.sign)) how.sign = *format;
    }
    how.width = *format == '*' ? (format++, va_arg(arguments, int)) : read_count(&format);
    how.is_left |= how.width < 0;
    if (how.width < 0) how.width = -how.width;
    if (*format == '.')
      how.precision = *++format == '*' ? (format++, va_arg(arguments, int)) : read_count(&format);
    how.bytes = read_length_modifier(&format);
    how.letter = *format;
    if (!how.letter) break;
    format++;
    if (how.letter == 'p') how.bytes = sizeof(void*);
    if (strchr("diuoxXp", how.letter)) {
      put_integer(&sink, how,
                  how.bytes > sizeof(long)  ? va_arg(arguments, unsigned long long)
                  : how.bytes > sizeof(int) ? va_arg(arguments, unsigned long)
                                            : va_arg(arguments, unsigned));
    } else if (strchr("aAeEfFgG", how.letter)) {
      put_double(&sink, how, va_arg(arguments, double));
    } else if (how.letter == 's') {
      const char* text = va_arg(arguments, const char*);
      if (!text) text = "(null)";
      put_field(&sink, &how, "", 0, text, how.precision < 0 ? strlen(text) : strnlen(text, how.precision));
    } else {
      const char c = (char)(how.letter == 'c' ? va_arg(arguments, int) : how.letter);
      put_field(&sink, &how, "", 0, &c, 1);
    }
  }
  if (sink.size > 0) sink.text[sink.length < sink.size ? sink.length : sink.size - 1] = 0;
  return (int)sink.length;
}

int vsnprintf(char* text, size_t size, const char* format, va_list arguments) {
  return print((struct sink){.text = text, .size = size}, format, arguments);
}

int vsprintf(char* text, const char* format, va_list arguments) {
  return vsnprintf(text, (size_t)-1, format, arguments);
}

int vsscanf(const char* text, const char* format, va_list arguments) {
  int count = 0;
  for (; *format; format++) {
    const int is_conversion = format[0] == '%' && format[1] != '%';
    if (format[0] == '%') format++;
    if (isspace(*format) || (is_conversion && *format != 'c')) {
      while (isspace(*text)) text++;
    }
    if (!is_conversion) {
      if (!isspace(*format) && *text++ != *format) break;
      continue;
    }
    if (!*text) return count > 0 ? count : -1;
    const size_t width = read_count(&format);
    const size_t bytes = read_length_modifier(&format);
    char word[128] = {0};
    memmove(word, text, strnlen(text, width > 0 && width < sizeof word ? width : sizeof word - 1));
    char* end = word;
    void* to = va_arg(arguments, void*);
    if (*format == 'c') {
      *(char*)to = *end++;
    } else if (*format == 's') {
      while (*end && !isspace(*end)) end++;
      ((char*)memmove(to, word, end - word))[end - word] = 0;
    } else if (*format && strchr("diuoxXp", *format)) {
      const long long value = strtoll(word, &end,
                                      *format == 'i'           ? 0
                                      : *format == 'o'         ? 8
                                      : strchr("xXp", *format) ? 16
                                                               : 10);
      if (end != word) memmove(to, &value, *format == 'p' ? sizeof(void*) : bytes);
    } else if (*format && strchr("aAeEfFgG", *format)) {
      const double value = strtod(word, &end);
      if (end != word && format[-1] == 'l') *(double*)to = value;
      if (end != word && format[-1] != 'l') *(float*)to = (float)value;
    } else {
      abort(); /* a guess would be a wrong result */
    }
    if (end == word) break;
    text += end - word;
    count++;
  }
  return count;
}

#define WITH_ARGUMENTS(call)   \
  va_list arguments;           \
  va_start(arguments, format); \
  const int result = (call);   \
  va_end(arguments);           \
  return result

int snprintf(char* text, size_t size, const char* format, ...) {
  WITH_ARGUMENTS(vsnprintf(text, size, format, arguments));
}

int sprintf(char* text, const char* format, ...) {
  WITH_ARGUMENTS(vsprintf(text, format, arguments));
}

int sscanf(const char* text, const char* format, ...) {
  WITH_ARGUMENTS(vsscanf(text, format, arguments));
}

int sniprintf(char* text, size_t size, const char* format, ...) __attribute__((alias("snprintf")));
int vsniprintf(char* text, size_t size, const char* format, va_list arguments)
    __attribute__((alias("vsnprintf")));
int siprintf(char* text, const char* format, ...) __attribute__((alias("sprintf")));
int glibc_sscanf(const char* text, const char* format, ...) LINKED_AS("__isoc99_sscanf")
    __attribute__((alias("sscanf")));

/* With _FORTIFY_SOURCE, each also takes a flag and the size of the object. */
int checked_vsnprintf(char* text, size_t size, int flag, size_t object, const char* format, va_list arguments)
    LINKED_AS("__vsnprintf_chk");
int checked_vsnprintf(char* text, size_t size, int flag, size_t object, const char* format,
                      va_list arguments) {
  (void)flag;
  return vsnprintf(text, size < object ? size : object, format, arguments);
}

int checked_snprintf(char* text, size_t size, int flag, size_t object, const char* format, ...)
    LINKED_AS("__snprintf_chk");
int checked_snprintf(char* text, size_t size, int flag, size_t object, const char* format, ...) {
  WITH_ARGUMENTS(checked_vsnprintf(text, size, flag, object, format, arguments));
}

int checked_sprintf(char* text, int flag, size_t object, const char* format, ...) LINKED_AS("__sprintf_chk");
int checked_sprintf(char* text, int flag, size_t object, const char* format, ...) {
  WITH_ARGUMENTS(checked_vsnprintf(text, object, flag, object, format, arguments));
}

int checked_vsprintf(char* text, int flag, size_t object, const char* format, va_list arguments)
    LINKED_AS("__vsprintf_chk");
int checked_vsprintf(char* text, int flag, size_t object, const char* format, va_list arguments) {
  return checked_vsnprintf(text, object, flag, object, format, arguments);
}

#ifdef MEMCONTRACT_SCRIPTS
int vprintf(const char* format, va_list arguments) {
  return print((struct sink){.is_stream = 1}, format, arguments);
}

int vfprintf(void* stream, const char* format, va_list arguments) {
  (void)stream;
  return vprintf(format, arguments);
}

int printf(const char* format, ...) {
  WITH_ARGUMENTS(vprintf(format, arguments));
}

int fprintf(void* stream, const char* format, ...) {
  WITH_ARGUMENTS(vfprintf(stream, format, arguments));
}

/* newlib finds its streams here. */
static void* newlib_state[16];
void** newlib_state_pointer LINKED_AS("_impure_ptr") = newlib_state;

int fflush(void* stream) {
  (void)stream;
  return 0;
}

size_t fwrite(const void* bytes, size_t size, size_t count, void* stream) {
  (void)stream;
  memcontract_write(bytes, size * count);
  return count;
}

int fputs(const char* text, void* stream) {
  return (int)fwrite(text, 1, strlen(text), stream);
}

int fputc(int c, void* stream) {
  const char byte = (char)c;
  fwrite(&byte, 1, 1, stream);
  return c;
}

int putc(int c, void* stream) __attribute__((alias("fputc")));

int putchar(int c) {
  return fputc(c, 0);
}

int puts(const char* text) {
  fputs(text, 0);
  return putchar('\n');
}
#endif
