/* preload.c holds a lock of its own around the recorder, since realloc() must be inside it too. */
#define MEMCONTRACT_LOCK() 0u
#define MEMCONTRACT_UNLOCK(saved) ((void)(saved))
#define MEMCONTRACT_SLOT_SIZE 256
#define MEMCONTRACT_RING_SIZE 4096

#include <stddef.h>
#include <stdint.h>

uint32_t memcontract_preload_crc32(const uint8_t* bytes, size_t count);
#define MEMCONTRACT_CRC32 memcontract_preload_crc32
