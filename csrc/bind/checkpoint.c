/* Checkpoints as Lua sees them: digests, what a file holds, and snapshots. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "bind/state.h"
#include "codec/code.h"
#include "codec/digest.h"
#include "os/system.h"

#define CONTENTS "mw.contents"

/* (in_process, ...): their digest, or nil. */
static int digest(lua_State *L) {
  uint8_t bytes[MW_DIGEST_BYTES];
  if (!mw_digest(L, &mw_state_of(L)->codec, 2, lua_gettop(L) - 1, lua_toboolean(L, 1), bytes))
    return 0;
  mw_push_slice(L, (mw_slice){bytes, sizeof bytes});
  return 1;
}

/* (function): the digest of its code alone, and the names of the modules that it may require. */
static int essence(lua_State *L) {
  luaL_argcheck(L, lua_isfunction(L, 1) && !lua_iscfunction(L, 1), 1, "Lua function expected");
  mw_code_push_essence(L, &mw_state_of(L)->codec, 1);
  return 2;
}

/* (a, b): one integer from two, as unlike any other pair's as can be. */
static int mix(lua_State *L) {
  uint64_t a = (uint64_t)luaL_checkinteger(L, 1), b = (uint64_t)luaL_checkinteger(L, 2);
  lua_pushinteger(L, (lua_Integer)mw_mix(mw_mix(a + 0x9e3779b97f4a7c15U) + b));
  return 1;
}

static void set_count(lua_State *L, const char *name, uint64_t count) {
  lua_pushinteger(L, (lua_Integer)count);
  lua_setfield(L, -2, name);
}

static void push_contents(lua_State *L, const mw_contents *c) {
  lua_newtable(L);
  lua_pushstring(L, c->kind == MW_STORE_POOL ? "pool" : c->kind ? "driver" : "empty");
  lua_setfield(L, -2, "kind");
  lua_pushboolean(L, c->is_new);
  lua_setfield(L, -2, "is_new");
  set_count(L, "format", c->source.version);
  set_count(L, "bytes", c->source.size);
  set_count(L, "results", mw_contents_count(c));
  set_count(L, "result_bytes", c->result_bytes);
  set_count(L, "discarded", c->discarded);
  set_count(L, "damaged_bytes", c->soundness.damaged);
  set_count(L, "torn_bytes", c->kind ? c->soundness.torn : c->source.size);
  lua_newtable(L);
  for (mw_reader in = mw_read(mw_buf_slice(&c->bounds)); mw_left(&in) > 0;) {
    mw_reader bound = mw_read(mw_get_slice(&in));
    lua_createtable(L, 0, 2);
    mw_push_slice(L, mw_get_slice(&bound));
    lua_setfield(L, -2, "name");
    mw_push_slice(L, mw_get(&bound, mw_left(&bound)));
    lua_setfield(L, -2, "state");
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  lua_setfield(L, -2, "bounds");
  if (c->snapshot.size == 0) return;
  mw_push_slice(L, mw_buf_slice(&c->snapshot));
  lua_setfield(L, -2, "snapshot");
}

static int release_contents(lua_State *L) {
  mw_contents *contents = luaL_checkudata(L, 1, CONTENTS);
  mw_contents_free(contents);
  mw_close(&contents->source.fd);
  return 0;
}

/* (path): what it holds, or nil and why not. The file is neither locked nor changed. */
static int inspect(lua_State *L) {
  const char *path = luaL_checkstring(L, 1), *problem;
  mw_contents *contents = lua_newuserdatauv(L, sizeof *contents, 0);
  *contents = (mw_contents){.source.fd = -1};
  luaL_setmetatable(L, CONTENTS);
  lua_toclose(L, -1);
  struct stat facts;
  int fd = contents->source.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0 || fstat(fd, &facts) != 0)
    problem = strerror(errno);
  else if (!S_ISREG(facts.st_mode))
    problem = S_ISDIR(facts.st_mode) ? "it is a folder" : "it is not a regular file";
  else
    problem = mw_contents_read(contents, fd, (uint64_t)facts.st_size);
  if (!problem) push_contents(L, contents);
  if (!problem) return 1;
  lua_pushnil(L);
  lua_pushstring(L, problem);
  return 2;
}

/* (engine): what its checkpoint held. Only once, and before the pool has any work. */
static int stored(lua_State *L) {
  mw_engine *engine = mw_check_engine(L, 1);
  luaL_argcheck(L, engine->stored && !engine->closed, 1, "no checkpoint to read");
  push_contents(L, engine->stored);
  mw_buf_free(&engine->stored->snapshot);
  engine->stored = NULL;
  mw_state_of(L)->codec.recognizes = true;
  return 1;
}

/* (engine, bytes, futures, is_last): nothing, or why it failed. */
static int snapshot(lua_State *L) {
  mw_master *master = mw_check_engine(L, 1)->master;
  mw_slice bytes = mw_check_slice(L, 2);
  size_t count = lua_rawlen(L, 3);
  mw_call **calls = lua_newuserdatauv(L, count * sizeof(mw_call *), 0);
  for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 3, (lua_Integer)i + 1);
    calls[i] = mw_to_call(L, -1);
    luaL_argcheck(L, calls[i] && mw_call_master(calls[i]) == master, 3,
                  "this pool's futures expected");
  }
  bool fits = bytes.size <= UINT32_MAX;
  int error = fits ? mw_master_snapshot(master, bytes, calls, count, lua_toboolean(L, 4)) : 0;
  lua_pushstring(L, !fits   ? "the snapshot exceeds the limit of 4 GiB"
                    : error ? strerror(error)
                            : NULL);
  return 1;
}

void mw_open_checkpoint(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"__gc", release_contents}, {"__close", release_contents}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"digest", digest}, {"essence", essence},   {"mix", mix}, {"inspect", inspect},
      {"stored", stored}, {"snapshot", snapshot}, {NULL, NULL}};
  mw_define_type(L, CONTENTS, "Contents", methods);
  mw_define_functions(L, functions);
}
