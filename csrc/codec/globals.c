#include "codec/globals.h"

enum { LONGEST_CHAIN = 100 };

bool mw_is_globals(lua_State *L, int index) {
  lua_pushglobaltable(L);
  bool same = lua_rawequal(L, index, -1);
  lua_pop(L, 1);
  return same;
}

bool mw_is_environment(lua_State *L, int index) {
  if (mw_is_globals(L, index)) return true;
  if (!lua_istable(L, index) || luaL_getmetafield(L, index, "__index") == LUA_TNIL) return false;
  lua_pop(L, 1);
  return true;
}

/* Pushes the global whose name is on top. Reading _G is raw, and an __index function that raises
 * gives nil, since strict modes raise for a name that the task may well set before it reads. */
static void push_global(lua_State *L, int environment) {
  int name = lua_gettop(L), holder = name + 1;
  lua_pushvalue(L, environment);
  for (int step = 0; step < LONGEST_CHAIN && lua_istable(L, holder); step++) {
    lua_pushvalue(L, name);
    if (lua_rawget(L, holder) != LUA_TNIL || mw_is_globals(L, holder)) break;
    int fallback = luaL_getmetafield(L, holder, "__index");
    if (fallback == LUA_TFUNCTION) {
      lua_pushvalue(L, holder);
      lua_pushvalue(L, name);
      if (lua_pcall(L, 2, 1, 0) != LUA_OK) lua_pushnil(L);
    }
    if (fallback != LUA_TFUNCTION && fallback != LUA_TTABLE) lua_pushnil(L);
    if (fallback != LUA_TTABLE) break;
    lua_replace(L, holder);
    lua_settop(L, holder);
  }
  lua_copy(L, -1, holder);
  lua_settop(L, holder);
}

static bool is_listed(lua_State *L, const mw_codec *codec, mw_table table, int name) {
  mw_look_up(L, codec, table, name);
  bool listed = lua_rawequal(L, -1, name + 1);
  lua_pop(L, 1);
  return listed;
}

bool mw_is_unshared(lua_State *L, const mw_codec *codec) {
  return !lua_isnil(L, -1) && is_listed(L, codec, MW_UNSHARED, lua_gettop(L) - 1);
}

bool mw_push_global(lua_State *L, const mw_codec *codec, int environment, bool in_process) {
  int name = lua_gettop(L);
  push_global(L, environment);
  return !lua_isnil(L, -1) && !is_listed(L, codec, MW_STANDARD, name) &&
         !(in_process && is_listed(L, codec, MW_RESIDENT, name));
}
