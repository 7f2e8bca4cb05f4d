/* The C library's functions that allocate, or whose results decide what a firmware allocates. */
#include "model.h"

/* The machine has exact ones. */
#ifndef MEMCONTRACT_MACHINE
int snprintf(char* text, size_t size, const char* format, ...);

int asprintf(char** text, const char* format, ...) {
  const int length = snprintf(0, 0, format);
  *text = malloc((size_t)length + 1);
  return length;
}

int vasprintf(char** text, const char* format, void* arguments) {
  (void)arguments;
  return asprintf(text, format);
}

int asiprintf(char** text, const char* format, ...) {
  return asprintf(text, format);
}
#endif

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
