/* Calls functions of a shared library, each run in a fresh process, and prints what they take from the heap.
 *
 * Usage: real_runs LIBRARY CALLS. Each line of input is a run: a function and three integer arguments. Each
 * line of output has, for each of the CALLS calls: the requests, "|", the peak of live bytes so far, the
 * bytes still live, and ";". Built for i386, where a function ignores the arguments that it lacks. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void* __libc_calloc(size_t count, size_t size);
void __libc_free(void* block);

typedef struct {
  _Alignas(16) size_t size;
} header;

static size_t live, peak;
static int recording;

/* These four replace glibc's, also for libstdc++'s operator new. */
void* malloc(size_t size) {
  header* block = __libc_calloc(1, sizeof *block + size);
  if (!block) abort();
  block->size = size;
  live += size;
  if (live > peak) peak = live;
  if (recording) printf("%zu ", size);
  return block + 1;
}

void* calloc(size_t count, size_t size) {
  return malloc(count * size);
}

void free(void* data) {
  if (!data) return;
  header* block = (header*)data - 1;
  live -= block->size;
  __libc_free(block);
}

/* The new block replaces the old one: the two never count together. */
void* realloc(void* data, size_t size) {
  if (!data) return malloc(size);
  header* old = (header*)data - 1;
  live -= old->size;
  void* moved = memcpy(malloc(size), data, size < old->size ? size : old->size);
  __libc_free(old);
  return moved;
}

static void run(void (*function)(int, int, int), const int* arguments, int calls) {
  live = peak = 0;
  recording = 1;
  for (int call = 0; call < calls; call++) {
    function(arguments[0], arguments[1], arguments[2]);
    printf("| %zu %zu;", peak, live);
  }
  printf("\n");
  fflush(stdout);
}

int main(int argc, char** argv) {
  static char output[1 << 16]; /* so that printf does not allocate */
  setvbuf(stdout, output, _IOFBF, sizeof output);
  void* library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
  char name[100];
  int arguments[3];
  while (library && scanf("%99s %d %d %d", name, &arguments[0], &arguments[1], &arguments[2]) == 4) {
    void* function = dlsym(library, name);
    if (!function) break;
    if (fork() == 0) {
      run(function, arguments, atoi(argv[2]));
      _exit(0);
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0) {
      fprintf(stderr, "%s crashed\n", name);
      return 1;
    }
  }
  const char* error = dlerror();
  if (error) fprintf(stderr, "%s\n", error);
  return !feof(stdin);
}
