/* A task's key in the checkpoint. Like the digests in it, this must never change.
 *
 *   call = hash(its terms' digest, its function's digest)
 *   key  = hash(call, random stream:u64, 'P' plain arguments as encoded | 'D' their digest)
 */
#include <sodium.h>

#include "bind/state.h"
#include "codec/digest.h"

_Static_assert(sizeof(mw_key) == MW_DIGEST_BYTES, "a key is a digest");

static const mw_key BLANK = {{0}};

static bool is_blank(const mw_key *key) { return memcmp(key, &BLANK, sizeof BLANK) == 0; }

mw_key mw_to_key(lua_State *L, int index) {
  mw_key key = BLANK;
  if (lua_type(L, index) == LUA_TSTRING && lua_rawlen(L, index) == sizeof key)
    memcpy(&key, lua_tostring(L, index), sizeof key);
  return key;
}

/* `context` is the rest of the key, which a bound among the values takes into its lineage. */
static mw_key digest_by_hook(lua_State *L, int engine, mw_key context, int first, int count) {
  mw_need_stack(L, count + LUA_MINSTACK, "too many arguments");
  mw_push_hook(L, &mw_state_of(L)->codec, "digest");
  lua_getiuservalue(L, engine, MW_ENGINE_POOL);
  if (is_blank(&context))
    lua_pushnil(L);
  else
    mw_push_slice(L, (mw_slice){context.bytes, sizeof context});
  for (int i = 0; i < count; i++) lua_pushvalue(L, first + i);
  lua_call(L, count + 2, 1);
  mw_key digest = mw_to_key(L, -1);
  lua_pop(L, 1);
  return digest;
}

mw_key mw_key_of_call(const mw_terms_box *terms, mw_key function) {
  mw_key parts[] = {terms->digest, function}, key = BLANK;
  if (!is_blank(&parts[0]) && !is_blank(&parts[1]))
    crypto_generichash(key.bytes, sizeof key, (const uint8_t *)parts, sizeof parts, NULL, 0);
  return key;
}

mw_key mw_key_of_callee(lua_State *L, mw_terms_box *terms, int engine, int function,
                        const mw_blob *callee) {
  mw_known_callee *known = &terms->engine->callees[callee->id % MW_KNOWN_CALLEES];
  if (known->blob != callee->id) {
    mw_key digest = digest_by_hook(L, engine, terms->digest, function, 1);
    *known = (mw_known_callee){callee->id, digest};
  }
  if (memcmp(&terms->last_function, &known->digest, sizeof(mw_key)) != 0) {
    terms->last_function = known->digest;
    terms->last_call = mw_key_of_call(terms, known->digest);
  }
  return terms->last_call;
}

static bool are_plain(lua_State *L, int first, int count) {
  for (int i = 0; i < count; i++) {
    int type = lua_type(L, first + i);
    if (type != LUA_TNIL && type != LUA_TBOOLEAN && type != LUA_TNUMBER && type != LUA_TSTRING)
      return false;
  }
  return true;
}

mw_key mw_key_of_task(lua_State *L, int engine, mw_key call, uint64_t random, int first, int count,
                      mw_slice encoded) {
  if (is_blank(&call)) return BLANK;
  bool plain = are_plain(L, first, count);
  mw_key digest = plain ? call : digest_by_hook(L, engine, call, first, count), key;
  if (is_blank(&digest)) return BLANK;
  uint8_t head[sizeof call + 9];
  memcpy(head, &call, sizeof call);
  mw_store_fixed(head + sizeof call, random, 8);
  head[sizeof call + 8] = plain ? 'P' : 'D';
  if (!plain) encoded = (mw_slice){digest.bytes, sizeof digest};
  crypto_generichash_state hash;
  crypto_generichash_init(&hash, NULL, 0, sizeof key);
  crypto_generichash_update(&hash, head, sizeof head);
  crypto_generichash_update(&hash, encoded.data, encoded.size);
  crypto_generichash_final(&hash, key.bytes, sizeof key);
  return key;
}
