#include "codec/readings.h"

#include <math.h>

/* The list keeps its length at [0], since a value may be nil. */
static lua_Integer length_of(lua_State *L, int readings) {
  lua_rawgeti(L, readings, 0);
  lua_Integer length = lua_tointeger(L, -1);
  lua_pop(L, 1);
  return length;
}

void mw_readings_add(lua_State *L, int readings) {
  lua_Integer length = length_of(L, readings);
  for (int i = 3; i >= 1; i--) lua_rawseti(L, readings, length + i);
  lua_pushinteger(L, length + 3);
  lua_rawseti(L, readings, 0);
}

/* Of the two on top. Lua takes 1 for 1.0, and 0.0 for -0.0. */
static bool are_identical(lua_State *L) {
  if (!lua_rawequal(L, -1, -2)) return false;
  if (lua_type(L, -1) != LUA_TNUMBER) return true;
  return lua_isinteger(L, -1) == lua_isinteger(L, -2) &&
         !signbit(lua_tonumber(L, -1)) == !signbit(lua_tonumber(L, -2));
}

bool mw_readings_hold(lua_State *L, int readings) {
  int top = lua_gettop(L), holder = top + 1;
  bool hold = true;
  for (lua_Integer at = length_of(L, readings); hold && at > 0; at -= 3) {
    bool is_field = lua_rawgeti(L, readings, at - 2) == LUA_TTABLE;
    lua_rawgeti(L, readings, at - 1);
    if (is_field)
      lua_rawget(L, holder);
    else
      lua_getupvalue(L, holder, (int)lua_tointeger(L, -1));
    lua_rawgeti(L, readings, at);
    hold = are_identical(L);
    lua_settop(L, top);
  }
  return hold;
}
