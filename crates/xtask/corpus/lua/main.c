// Runs one Lua script. Lua's package has the library but no program.
#include <stddef.h>
#include <stdio.h>

// Declared here, so that this file can be checked without Lua's sources.
typedef struct lua_State lua_State;
lua_State *luaL_newstate(void);
void luaL_openlibs(lua_State *);
int luaL_loadfilex(lua_State *, const char *Name, const char *Mode);
int lua_pcallk(lua_State *, int Arguments, int Results, int Handler,
               ptrdiff_t Context, int (*Resume)(lua_State *, int, ptrdiff_t));
const char *lua_tolstring(lua_State *, int Index, size_t *Length);
void lua_close(lua_State *);

int main(int Argc, char **Argv) {
  lua_State *L = luaL_newstate();
  if (Argc != 2 || !L)
    return 2;
  luaL_openlibs(L);
  int Failed =
      luaL_loadfilex(L, Argv[1], NULL) || lua_pcallk(L, 0, 0, 0, 0, NULL);
  if (Failed)
    fputs(lua_tolstring(L, -1, NULL), stderr);
  lua_close(L);
  return Failed;
}
