# Lua takes each block from its host, so it has no heap model of its own.
versions: ["5.4.8", "5.5.0"]
recognise: [lua_newstate, luaL_newstate]
api_headers: [lua.h, lauxlib.h, lualib.h]
bindings: [lua_pushcclosure, luaL_Reg.func]
allocators:
  luaM_malloc_: {arguments: 3, size: 2}
  luaM_realloc_: &realloc {arguments: 4, frees: 2, size: 4}
  luaM_saferealloc_: *realloc
  luaM_free_: {arguments: 3, frees: 2}
  # The host's allocator, which is called through a member and a parameter.
  global_State.frealloc: *realloc
  lua_newstate.f: *realloc
# A packaged Lua has no source in the build, and C modules allocate through its API.
library: [lua.c]
