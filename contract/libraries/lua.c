/* The userdata of Lua 5.4, where the interpreter is prebuilt. The header and the user values are estimates,
 * since their sizes depend on how Lua was configured. */
#include "model.h"

void* luaM_malloc_(void* state, size_t size, int tag);

void* lua_newuserdatauv(void* state, size_t size, int user_values) {
  return luaM_malloc_(state, WORDS(4 + 4 * user_values) + size, 0);
}
