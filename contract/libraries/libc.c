/* The C library's functions that allocate, or whose results decide what a firmware allocates. */
#include "model.h"

int vsnprintf(char* text, size_t size, const char* format, va_list arguments);

int vasprintf(char** text, const char* format, va_list arguments) {
  va_list again;
  __builtin_va_copy(again, arguments);
  const size_t size = (size_t)vsnprintf(0, 0, format, again) + 1;
  va_end(again);
  *text = malloc(size);
  return *text ? vsnprintf(*text, size, format, arguments) : -1;
}

int asprintf(char** text, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(text, format, arguments);
  va_end(arguments);
  return length;
}

int asiprintf(char** text, const char* format, ...) __attribute__((alias("asprintf")));

size_t strnlen(const char* text, size_t most) {
  const size_t length = strlen(text);
  return length < most ? length : most;
}

char* strcpy(char* to, const char* from) {
  return memmove(to, from, strlen(from) + 1);
}

char* stpcpy(char* to, const char* from) {
  return (char*)memmove(to, from, strlen(from) + 1) + strlen(from);
}

char* strncpy(char* to, const char* from, size_t size) {
  return memmove(memset(to, 0, size), from, strnlen(from, size));
}

size_t strlcpy(char* to, const char* from, size_t size) {
  if (size > 0) strncpy(to, from, size - 1)[size - 1] = 0;
  return strlen(from);
}

char* strcat(char* to, const char* from) {
  memmove(to + strlen(to), from, strlen(from) + 1);
  return to;
}

char* strncat(char* to, const char* from, size_t most) {
  const size_t length = strnlen(from, most);
  ((char*)memmove(to + strlen(to), from, length))[length] = 0;
  return to;
}

void* mempcpy(void* to, const void* from, size_t length) {
  return (char*)memmove(to, from, length) + length;
}

/* With _FORTIFY_SOURCE, each is also given the size of the object, which code that is right stays within. */
#define CHECKED(name, call, ...)                                               \
  void* checked_##name(__VA_ARGS__, size_t object) __asm__("__" #name "_chk"); \
  void* checked_##name(__VA_ARGS__, size_t object) {                           \
    (void)object;                                                              \
    return call;                                                               \
  }
CHECKED(memcpy, memmove(to, from, length), void* to, const void* from, size_t length)
CHECKED(memmove, memmove(to, from, length), void* to, const void* from, size_t length)
CHECKED(mempcpy, mempcpy(to, from, length), void* to, const void* from, size_t length)
CHECKED(memset, memset(to, byte, length), void* to, int byte, size_t length)
CHECKED(strcpy, strcpy(to, from), char* to, const char* from)
CHECKED(stpcpy, stpcpy(to, from), char* to, const char* from)
CHECKED(strcat, strcat(to, from), char* to, const char* from)
CHECKED(strncpy, strncpy(to, from, size), char* to, const char* from, size_t size)
CHECKED(strncat, strncat(to, from, most), char* to, const char* from, size_t most)

int memcmp(const void* first, const void* second, size_t length) {
  const unsigned char* a = first;
  const unsigned char* b = second;
  for (size_t i = 0; i < length; i++) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

int strncmp(const char* a, const char* b, size_t most) {
  for (size_t i = 0; i < most; i++) {
    if (a[i] != b[i]) return (unsigned char)a[i] - (unsigned char)b[i];
    if (a[i] == 0) break;
  }
  return 0;
}

int strcmp(const char* a, const char* b) {
  return strncmp(a, b, (size_t)-1);
}

void* memchr(const void* bytes, int wanted, size_t length) {
  for (unsigned char* at = (unsigned char*)bytes; length > 0; at++, length--) {
    if (*at == (unsigned char)wanted) return at;
  }
  return 0;
}

char* strchr(const char* text, int wanted) {
  return memchr(text, wanted, strlen(text) + 1);
}

char* strrchr(const char* text, int wanted) {
  for (size_t left = strlen(text) + 1; left > 0; left--) {
    if (text[left - 1] == (char)wanted) return (char*)text + left - 1;
  }
  return 0;
}

char* strstr(const char* text, const char* wanted) {
  for (; strncmp(text, wanted, strlen(wanted)) != 0; text++) {
    if (*text == 0) return 0;
  }
  return (char*)text;
}

int tolower(int letter) {
  return letter >= 'A' && letter <= 'Z' ? letter + 'a' - 'A' : letter;
}

int toupper(int letter) {
  return letter >= 'a' && letter <= 'z' ? letter + 'A' - 'a' : letter;
}

int abs(int number) {
  return number < 0 ? -number : number;
}
