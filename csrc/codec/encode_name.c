/* Encoding: what travels by name or through a hook, and the identity of classes. */
#include "codec/encoder.h"

enum { MOST_WATCHED_FIELDS = 1000, LONGEST_WATCHED_STRING = 256 };

static void push_loaded(lua_State *L) { lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE); }

static uint64_t fingerprint_modules(lua_State *L) {
  uint64_t sum = 0;
  push_loaded(L);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
    sum += mw_mix((uintptr_t)lua_topointer(L, -1));
  lua_pop(L, 1);
  return sum;
}

bool mw_survey_modules(lua_State *L, mw_codec *codec) {
  uint64_t modules = fingerprint_modules(L);
  if (modules == codec->modules) return false;
  mw_push_hook(L, codec, "survey");
  lua_call(L, 0, 0);
  codec->modules = modules;
  return true;
}

bool mw_survey(mw_encoder *e) {
  if (e->surveyed) return false;
  e->surveyed = true;
  if (!mw_survey_modules(e->L, e->codec)) return false;
  e->stale |= e->count > 0;
  return true;
}

bool mw_make_class(lua_State *L, mw_codec *codec, int index) {
  bool known = mw_look_up(L, codec, MW_KNOWN, index) != LUA_TNIL;
  lua_pop(L, 1);
  if (known) return false;
  uint64_t number = codec->first_class + codec->classes_made++;
  lua_Integer identity = (lua_Integer)number;
  mw_push_table(L, codec, MW_KNOWN);
  lua_pushvalue(L, index);
  lua_pushinteger(L, identity);
  lua_rawset(L, -3);
  mw_push_table(L, codec, MW_CLASSES);
  lua_pushvalue(L, index);
  lua_rawseti(L, -2, identity);
  lua_pop(L, 2);
  return true;
}

static void put_text(mw_encoder *e, int index) {
  size_t size;
  const char *text = lua_tolstring(e->L, index, &size);
  mw_put_slice(e->out, (mw_slice){(const uint8_t *)text, size});
}

static bool is_plain(lua_State *L, int index) {
  int type = lua_type(L, index);
  return type == LUA_TNUMBER || type == LUA_TBOOLEAN ||
         (type == LUA_TSTRING && lua_rawlen(L, index) <= LONGEST_WATCHED_STRING);
}

/* For the module's field and its value on top. */
static bool is_changed(const mw_encoder *e, int module) {
  lua_State *L = e->L;
  int value = lua_gettop(L);
  bool changed = mw_look_up(L, e->codec, MW_PRISTINE, module) == LUA_TTABLE;
  if (changed) {
    lua_pushvalue(L, value - 1);
    lua_rawget(L, -2);
    changed = !lua_rawequal(L, -1, value) && lua_rawequal(L, value, value);
  }
  lua_settop(L, value);
  return changed;
}

static void put_plain_fields(mw_encoder *e, int module) {
  lua_State *L = e->L;
  lua_pushnil(L);
  for (int left = MOST_WATCHED_FIELDS; left > 0 && lua_next(L, module); left--, lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TSTRING || !is_plain(L, -1)) continue;
    if (e->manner->in_process && is_changed(e, module))
      mw_parcel_need(L, e->parcel, mw_blob_anchor());
    mw_note_reading(e, module, module + 1, module + 2);
    mw_encode_key(e, module + 1);
    mw_encode_value(e, module + 2);
  }
}

static void put_watch(mw_encoder *e, int index) {
  lua_State *L = e->L;
  int top = lua_gettop(L), name = top + 1;
  if (mw_look_up(L, e->codec, MW_WATCHED, index) == LUA_TSTRING) {
    push_loaded(L);
    lua_pushvalue(L, name);
    if (lua_rawget(L, -2) == LUA_TTABLE) {
      mw_put_byte(e->out, e->manner->in_process ? TAG_RELY : TAG_WATCH);
      put_text(e, name);
      put_plain_fields(e, lua_gettop(L));
      mw_put_byte(e->out, TAG_END);
    }
  }
  lua_settop(L, top);
}

/* The hook returns the message itself, or true and the values for one, or nil and a reason. */
void mw_encode_rebuilt(mw_encoder *e, int index) {
  lua_State *L = e->L;
  int top = lua_gettop(L), answer = top + 1;
  if (e->depth >= MW_DEEPEST_REBUILT) mw_refuse(e, index, "its codecs nest too deeply (over 64)");
  lua_pushvalue(L, index);
  if (lua_rawget(L, e->known) != LUA_TSTRING) {
    lua_pop(L, 1);
    mw_push_hook(L, e->codec, "reduce");
    lua_pushvalue(L, index);
    lua_call(L, 1, LUA_MULTRET);
    mw_need_stack(L, LUA_MINSTACK, "encoding a value");
  }
  if (lua_isnil(L, answer)) mw_refuse(e, index, lua_tostring(L, answer + 1));
  if (e->manner->watchful) put_watch(e, index);
  mw_put_byte(e->out, TAG_REBUILT);
  if (lua_type(L, answer) == LUA_TSTRING)
    put_text(e, answer);
  else
    mw_encode_inner(e, answer + 1, lua_gettop(L) - answer);
  lua_settop(L, top);
}
