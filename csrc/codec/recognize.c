/* Taking a class that has come from an earlier run for one of this run's own. */
#include "codec/codec.h"

/* Pushes two lists: the classes that have come since the last call, and our own. */
static void list_classes(lua_State *L, const mw_codec *codec, int classes) {
  mw_push_table(L, codec, MW_STRANGERS);
  lua_newtable(L);
  lua_rawseti(L, LUA_REGISTRYINDEX, codec->tables[MW_STRANGERS]);
  lua_newtable(L);
  lua_Integer count = 0;
  for (lua_pushnil(L); lua_next(L, classes);) {
    if ((uint64_t)lua_tointeger(L, -2) - codec->first_class < codec->classes_made)
      lua_rawseti(L, -3, ++count);
    else
      lua_pop(L, 1);
  }
}

bool mw_recognize_classes(lua_State *L, const mw_codec *codec) {
  int classes = lua_gettop(L) + 1;
  bool any = false;
  mw_need_stack(L, LUA_MINSTACK, "decoding a value");
  mw_push_table(L, codec, MW_CLASSES);
  mw_push_hook(L, codec, "recognize");
  list_classes(L, codec, classes);
  lua_call(L, 2, 1);
  for (lua_pushnil(L); lua_next(L, classes + 1); any = true) {
    mw_look_up(L, codec, MW_KNOWN, -2); /* stranger, ours, the stranger's identity */
    lua_insert(L, -2);
    lua_rawset(L, classes);
  }
  lua_settop(L, classes - 1);
  return any;
}
