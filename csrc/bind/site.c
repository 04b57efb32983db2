/* Finding the user's line: the nearest Lua function on the stack that is not one of ours. */
#include <stdarg.h>

#include "bind/state.h"
#include "engine/origins.h"

bool mw_is_own_frame(lua_State *L, const mw_state *state, const lua_Debug *frame) {
  size_t size = 0;
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->own_source);
  const char *own = lua_tolstring(L, -1, &size);
  lua_pop(L, 1);
  return own && strncmp(frame->source, own, size) == 0;
}

/* Returns its level, or 0. */
static int find_site(lua_State *L, const mw_state *state, lua_Debug *frame) {
  for (int level = 1; lua_getstack(L, level, frame); level++) {
    lua_getinfo(L, "Sl", frame);
    if (frame->currentline > 0 && !mw_is_own_frame(L, state, frame)) return level;
  }
  return 0;
}

static const void *function_at(lua_State *L, int level, lua_Debug *frame) {
  if (!lua_getstack(L, level, frame)) return NULL;
  lua_getinfo(L, "lf", frame);
  const void *function = lua_topointer(L, -1);
  lua_pop(L, 1);
  return function;
}

/* Calls mostly come from the same line as the last, directly or through one function of ours, and
 * that is quick to confirm. */
uint32_t mw_site(lua_State *L, mw_state *state) {
  mw_last_site *last = &state->last_site;
  lua_Debug frame;
  if (last->level > 0 && (last->level == 1 || function_at(L, 1, &frame) == last->through) &&
      function_at(L, last->level, &frame) == last->function && frame.currentline == last->line)
    return last->number;
  int level = find_site(L, state, &frame);
  if (level == 0) return 0;
  uint32_t number = mw_origin_number(frame.short_src, frame.currentline);
  if (level > 2) return number;
  lua_getinfo(L, "f", &frame);
  const void *function = lua_topointer(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, last); /* so that its address is not used again */
  *last = (mw_last_site){function, NULL, level, frame.currentline, number};
  last->through = function_at(L, 1, &frame);
  return number;
}

void mw_push_site(lua_State *L, uint64_t site) {
  const char *text = mw_origin_text((uint32_t)site);
  lua_pushstring(L, *text ? text : NULL);
}

int mw_blame(lua_State *L, const char *format, ...) {
  lua_Debug frame;
  if (find_site(L, mw_state_of(L), &frame))
    lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
  else
    lua_pushliteral(L, "");
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  lua_concat(L, 2);
  return lua_error(L);
}

static int blame(lua_State *L) { return mw_blame(L, "%s", luaL_checkstring(L, 1)); }

/* Takes the start that the names of all our Lua chunks have in common. */
static int own_source(lua_State *L) {
  luaL_checkstring(L, 1);
  lua_settop(L, 1);
  mw_state_of(L)->own_source = luaL_ref(L, LUA_REGISTRYINDEX);
  return 0;
}

void mw_open_site(lua_State *L) {
  static const luaL_Reg functions[] = {{"blame", blame}, {"own_source", own_source}, {NULL, NULL}};
  mw_define_functions(L, functions);
}
