#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr */
#endif

#include "memcontract/ports.h"

#if MEMCONTRACT_RECORDING

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

void memcontract_posix_write(void* descriptor, const uint8_t* bytes, size_t count) {
  const int saved = errno;
  struct pollfd port = {*(const int*)descriptor, POLLOUT, 0};
  while (count > 0) {
    const ssize_t written = write(port.fd, bytes, count);
    if (written > 0) {
      bytes += written;
      count -= (size_t)written;
    } else if (written < 0 && errno == EAGAIN) {
      poll(&port, 1, -1);
    } else if (written == 0 || errno != EINTR) {
      break;
    }
  }
  errno = saved;
}

#ifdef __linux__

#include <link.h>

enum { LONGEST_BUILD_ID = 32 };

static const uint8_t* build_id_of(const struct dl_phdr_info* module, uint8_t* size) {
  for (const ElfW(Phdr)* segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
       ++segment) {
    if (segment->p_type != PT_NOTE) continue;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives numbers */
    const uint8_t* notes = (const uint8_t*)(module->dlpi_addr + segment->p_vaddr);
    const size_t spare = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
      const ElfW(Nhdr)* note = (const ElfW(Nhdr)*)(const void*)(notes + at);
      const size_t content = (at + sizeof *note + note->n_namesz + spare) & ~spare;
      if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0 &&
          note->n_descsz <= LONGEST_BUILD_ID) {
        *size = (uint8_t)note->n_descsz;
        return notes + content;
      }
      at = (content + note->n_descsz + spare) & ~spare;
    }
  }
  *size = 0;
  return NULL;
}

static int identify_program(struct dl_phdr_info* module, size_t unused, void* data) {
  memcontract_config* config = (memcontract_config*)data;
  (void)unused;
  config->load_bias = module->dlpi_addr;
  config->build_id = build_id_of(module, &config->build_id_size);
  return 1; /* the program comes first */
}

void memcontract_posix_identify(memcontract_config* config) {
  dl_iterate_phdr(identify_program, config);
}

static int list_library(struct dl_phdr_info* module, size_t unused, void* no_data) {
  (void)unused;
  (void)no_data;
  const char* slash = strrchr(module->dlpi_name, '/');
  if (!slash) return 0;
  uintptr_t end = 0;
  for (unsigned i = 0; i < module->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &module->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD) end = module->dlpi_addr + segment->p_vaddr + segment->p_memsz;
  }
  uint8_t size;
  const uint8_t* id = build_id_of(module, &size);
  char hex[2 * LONGEST_BUILD_ID + 1] = {0};
  for (unsigned i = 0; i < 2u * size; ++i) hex[i] = "0123456789abcdef"[id[i / 2] >> (i % 2 ? 0 : 4) & 15];
  memcontract_note(0, MEMCONTRACT_NOTE_MODULE, 0, module->dlpi_addr, slash + 1);
  memcontract_note(0, MEMCONTRACT_NOTE_MODULE_END, 0, end, hex);
  return 0;
}

void memcontract_posix_list_libraries(void) {
  dl_iterate_phdr(list_library, NULL);
}

#endif
#endif
