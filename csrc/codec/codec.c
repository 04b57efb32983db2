/* The codec's state: its tables, its handles and its parcels. */
#include "codec/codec.h"

#include <sodium.h>
#include <stdlib.h>

#define PARCEL "mw.parcel"
enum { MOST_SPARE_PARCELS = 4, MOST_ANCHORS_KEPT = 64 };

void mw_out_of_memory(lua_State *L) {
  lua_pushliteral(L, "not enough memory");
  lua_error(L);
  abort();
}

void mw_push_weak_table(lua_State *L, const char *mode) {
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushstring(L, mode);
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
}

int mw_look_up(lua_State *L, const mw_codec *codec, mw_table table, int index) {
  index = lua_absindex(L, index);
  mw_push_table(L, codec, table);
  lua_pushvalue(L, index);
  int type = lua_rawget(L, -2);
  lua_replace(L, -2);
  return type;
}

void mw_push_hook(lua_State *L, const mw_codec *codec, const char *name) {
  mw_push_table(L, codec, MW_HOOKS);
  lua_getfield(L, -1, name);
  lua_replace(L, -2);
}

static int release_handle(lua_State *L) {
  mw_handle *handle = luaL_checkudata(L, 1, MW_HANDLE);
  mw_blob_assign(&handle->blob, NULL);
  return 0;
}

mw_handle *mw_handle_new(lua_State *L) {
  mw_handle *handle = lua_newuserdatauv(L, sizeof *handle, 2);
  *handle = (mw_handle){0};
  luaL_setmetatable(L, MW_HANDLE);
  return handle;
}

static void remember_handle(lua_State *L, const mw_codec *codec, const mw_handle *handle) {
  mw_push_table(L, codec, MW_HANDLES);
  lua_pushvalue(L, -2);
  lua_rawseti(L, -2, (lua_Integer)handle->blob->id);
  lua_pop(L, 1);
}

mw_handle *mw_handle_for(lua_State *L, const mw_codec *codec, mw_blob *blob) {
  mw_push_table(L, codec, MW_HANDLES);
  lua_rawgeti(L, -1, (lua_Integer)blob->id);
  lua_replace(L, -2);
  mw_handle *handle = lua_touserdata(L, -1);
  if (handle && handle->blob) return handle;
  lua_pop(L, 1);
  handle = mw_handle_new(L);
  handle->blob = mw_blob_retain(blob);
  remember_handle(L, codec, handle);
  return handle;
}

mw_handle *mw_handle_of_new_blob(lua_State *L, const mw_codec *codec, mw_slice bytes,
                                 mw_needs needs) {
  mw_handle *handle = mw_handle_new(L);
  handle->blob = mw_blob_new(bytes, needs);
  if (!handle->blob) mw_out_of_memory(L);
  remember_handle(L, codec, handle);
  return handle;
}

void mw_parcel_empty(mw_parcel *parcel) {
  mw_needs needs = mw_needs_in(&parcel->needs);
  for (size_t i = 0; i < needs.count; i++) mw_blob_release(needs.blobs[i]);
  if (parcel->kept) mw_blob_assign(&parcel->kept, NULL);
  parcel->has_unread_parts = false;
  mw_buf_reset(&parcel->needs);
  mw_buf_reset(&parcel->bytes);
  mw_buf_reset(&parcel->objects);
  mw_buf_reset(&parcel->extra);
  if (parcel->need_numbers.count) mw_map_clear(&parcel->need_numbers);
  if (parcel->seen.count) mw_map_clear(&parcel->seen);
  if (parcel->upvalues.count) mw_map_clear(&parcel->upvalues);
}

static int release_parcel(lua_State *L) {
  mw_parcel *parcel = luaL_checkudata(L, 1, PARCEL);
  mw_parcel_empty(parcel);
  mw_buf_free(&parcel->needs);
  mw_buf_free(&parcel->bytes);
  mw_buf_free(&parcel->objects);
  mw_buf_free(&parcel->extra);
  mw_map_free(&parcel->need_numbers);
  mw_map_free(&parcel->seen);
  mw_map_free(&parcel->upvalues);
  return 0;
}

mw_parcel *mw_parcel_take(lua_State *L, mw_codec *codec) {
  if (codec->spare_parcels > 0) {
    mw_push_table(L, codec, MW_SPARE_PARCELS);
    lua_rawgeti(L, -1, codec->spare_parcels);
    lua_pushboolean(L, false);
    lua_rawseti(L, -3, codec->spare_parcels--);
    lua_replace(L, -2);
    return lua_touserdata(L, -1);
  }
  mw_parcel *parcel = lua_newuserdatauv(L, sizeof *parcel, 1);
  *parcel = (mw_parcel){0};
  luaL_setmetatable(L, PARCEL);
  return parcel;
}

void mw_parcel_return(lua_State *L, mw_codec *codec, int index) {
  index = lua_absindex(L, index);
  mw_parcel_empty(lua_touserdata(L, index));
  if (codec->spare_parcels < MOST_SPARE_PARCELS) {
    mw_push_table(L, codec, MW_SPARE_PARCELS);
    lua_pushvalue(L, index);
    lua_rawseti(L, -2, codec->spare_parcels + 1);
    codec->spare_parcels++;
    lua_pop(L, 1);
  }
  lua_remove(L, index);
}

void mw_parcel_push_anchors(lua_State *L) {
  if (lua_getiuservalue(L, -1, 1) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_createtable(L, MOST_ANCHORS_KEPT, 0);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, -3, 1);
}

void mw_parcel_pop_anchors(lua_State *L, uint32_t count) {
  if (count > MOST_ANCHORS_KEPT) {
    lua_pushnil(L);
    lua_setiuservalue(L, -3, 1);
    count = 0;
  }
  for (; count > 0; count--) {
    lua_pushnil(L);
    lua_rawseti(L, -2, count);
  }
  lua_pop(L, 1);
}

size_t mw_parcel_need(lua_State *L, mw_parcel *parcel, mw_blob *blob) {
  mw_slot *slot = mw_map_add(&parcel->need_numbers, blob->id);
  if (slot && slot->number) return (size_t)slot->number - 1;
  if (!slot || !mw_buf_reserve(&parcel->needs, sizeof(mw_blob *))) mw_out_of_memory(L);
  mw_blob_retain(blob);
  mw_put(&parcel->needs, &blob, sizeof(mw_blob *));
  slot->number = mw_needs_in(&parcel->needs).count;
  return (size_t)slot->number - 1;
}

static void define_finalizer(lua_State *L, const char *type, lua_CFunction finalizer) {
  luaL_newmetatable(L, type);
  lua_pushcfunction(L, finalizer);
  lua_setfield(L, -2, "__gc");
  lua_pop(L, 1);
}

void mw_codec_open(lua_State *L, mw_codec *codec) {
  static const struct {
    const char *name, *mode;
  } tables[MW_TABLE_COUNT] = {
      [MW_HOOKS] = {"hooks", NULL},       [MW_KNOWN] = {"known", "k"},
      [MW_WATCHED] = {"watched", "k"},    [MW_REDUCED] = {"reduced", "k"},
      [MW_STANDARD] = {"standard", NULL}, [MW_RESIDENT] = {"resident", "v"},
      [MW_CLASSES] = {NULL, "v"},         [MW_CODES] = {NULL, "v"},
      [MW_HANDLES] = {NULL, "v"},         [MW_UNFINISHED] = {NULL, "k"},
      [MW_UNSHARED] = {"unshared", "v"},  [MW_PRISTINE] = {"pristine", "k"}};
  define_finalizer(L, MW_HANDLE, release_handle);
  define_finalizer(L, PARCEL, release_parcel);
  for (int i = 0; i < MW_TABLE_COUNT; i++) {
    if (tables[i].mode)
      mw_push_weak_table(L, tables[i].mode);
    else
      lua_newtable(L);
    if (tables[i].name) {
      lua_pushvalue(L, -1);
      lua_setfield(L, -3, tables[i].name);
    }
    codec->tables[i] = luaL_ref(L, LUA_REGISTRYINDEX);
  }
  mw_push_table(L, codec, MW_ENVIRONMENT);
  lua_pushglobaltable(L);
  lua_setfield(L, -2, "__index");
  lua_pushglobaltable(L);
  lua_setfield(L, -2, "__newindex");
  lua_pop(L, 1);
  randombytes_buf(&codec->first_class, sizeof codec->first_class);
}
