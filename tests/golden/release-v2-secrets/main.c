#include <stdlib.h>
#include <string.h>

char* api_copy(void) {
  return strdup(WIFI_PASS);
}

void* api_login(const char* given) {
  return strcmp(given, WIFI_PASS) == 0 ? NULL : malloc(8);
}
