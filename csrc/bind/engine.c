/* A pool's engine as Lua sees it. Its arguments have been checked in Lua. */
#include <errno.h>
#include <math.h>

#include "bind/state.h"
#include "codec/texts.h"
#include "os/machine.h"
#include "os/system.h"

static mw_engine *to_engine(lua_State *L, int index) {
  mw_engine *engine = luaL_checkudata(L, index, MW_ENGINE);
  if (mw_state_of(L)->finalized) *engine = (mw_engine){.closed = true};
  return engine;
}

mw_engine *mw_check_engine(lua_State *L, int index) {
  mw_engine *engine = to_engine(L, index);
  if (!engine->master) mw_blame(L, "the pool is closed");
  return engine;
}

static mw_master *check_master(lua_State *L) { return mw_check_engine(L, 1)->master; }

/* These push the setting and leave it on the stack, which keeps it alive. */
static bool flag(lua_State *L, const char *name) {
  lua_getfield(L, 2, name);
  return lua_toboolean(L, -1);
}

static mw_blob *blob_setting(lua_State *L, const char *name) {
  return flag(L, name) ? mw_opt_blob(L, -1) : NULL;
}

static mw_journal *open_journal(lua_State *L, const char *path) {
  mw_store_kind kind = flag(L, "driven") ? MW_STORE_DRIVER : MW_STORE_POOL;
  const char *problem;
  mw_fill_standard_descriptors();
  mw_journal *journal = mw_journal_open(path, kind, flag(L, "fresh"), &problem);
  if (!journal) mw_blame(L, "cannot open checkpoint '%s': %s", path, problem);
  return journal;
}

/* (pool, settings) */
static int open_engine(lua_State *L) {
  if (mw_state_of(L)->finalized) mw_blame(L, "cannot start a pool while Lua is closing");
  mw_need_stack(L, 2 * LUA_MINSTACK, "in mwlua");
  mw_settings settings = {
      .begins_plainly = mw_begins_plainly, .text_in = mw_text_in, .keeper = mw_state_of(L)};
  settings.is_cancelled = &mw_state_of(L)->is_cancelled;
  settings.is_inline = flag(L, "inline");
  settings.wants_socket = flag(L, "socket");
  settings.enrols = flag(L, "enrols");
  settings.policy.wait_for_suspended = flag(L, "waits");
  settings.policy.lost_after = flag(L, "lost_after") ? lua_tonumber(L, -1) : INFINITY;
  settings.largest_value = flag(L, "limit") ? (size_t)lua_tointeger(L, -1) : SIZE_MAX;
  settings.policy.one_at_a_time = flag(L, "one_at_a_time");
  settings.is_discreet = flag(L, "discreet");
  settings.most_transfers = flag(L, "transfers") ? (unsigned)lua_tointeger(L, -1) : 1;
  settings.room = (mw_room){(uint32_t)mw_cpu_count(), mw_memory_size()};
  settings.command = flag(L, "command") ? mw_check_slice(L, -1) : mw_text("");
  settings.init = blob_setting(L, "init");
  settings.benchmark = blob_setting(L, "benchmark");
  settings.history = flag(L, "history") ? mw_check_history(L, -1) : NULL;
  mw_engine initial = {.limit = settings.largest_value, .is_inline = settings.is_inline};
  initial.history = settings.history;
  initial.nested = flag(L, "nested");
  initial.is_envoy = flag(L, "envoy");
  initial.seeded = flag(L, "seed");
  initial.seed = mw_mix((uint64_t)lua_tointeger(L, -1));
  mw_engine *engine = lua_newuserdatauv(L, sizeof *engine, MW_ENGINE_CPATH);
  int index = lua_gettop(L);
  *engine = initial;
  luaL_setmetatable(L, MW_ENGINE);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, MW_ENGINE_POOL);
  if (flag(L, "checkpoint")) settings.journal = open_journal(L, lua_tostring(L, -1));
  lua_settop(L, index);
  if (engine->nested) mw_note_brood(L);
  engine->keyed = settings.journal != NULL;
  engine->stored = settings.journal ? &settings.journal->contents : NULL;
  engine->master = mw_master_open(&settings);
  return engine->master ? 1 : mw_blame(L, "cannot start a pool: %s", strerror(errno));
}

static int close_engine(lua_State *L) {
  mw_engine *engine = to_engine(L, 1);
  engine->closed = true;
  lua_pushinteger(L, engine->master ? (lua_Integer)mw_master_close(engine->master) : 0);
  return 1;
}

static int is_closed(lua_State *L) {
  lua_pushboolean(L, to_engine(L, 1)->closed);
  return 1;
}

/* Unfinished tasks keep their pool alive: it asks to be finalized again in the next cycle. If the
 * Lua state is closing there is none, and the state's own finalizer closes the master. */
static int collect(lua_State *L) {
  mw_engine *engine = to_engine(L, 1);
  if (!engine->master) return 0;
  if (!engine->is_inline && mw_master_stats(engine->master).counts.open > 0) {
    luaL_setmetatable(L, MW_ENGINE);
    return 0;
  }
  close_engine(L);
  if (lua_tointeger(L, -1) > 0)
    mw_say("cancelled %lld unfinished tasks of an inline pool that nobody waited for",
           lua_tointeger(L, -1));
  mw_master_release(engine->master);
  engine->master = NULL;
  return 0;
}

/* (engine, path, cpath, handle, the path and cpath for a worker to start with) */
static int set_context(lua_State *L) {
  mw_engine *engine = mw_check_engine(L, 1);
  if (!mw_master_set_context(engine->master, luaL_checkstring(L, 5), luaL_checkstring(L, 6),
                             mw_opt_blob(L, 4)))
    mw_out_of_memory(L);
  for (int i = 0; i < 2; i++) engine->paths[i] = lua_topointer(L, 2 + i);
  lua_settop(L, 3);
  lua_setiuservalue(L, 1, MW_ENGINE_CPATH);
  lua_setiuservalue(L, 1, MW_ENGINE_PATH);
  engine->registrations = mw_state_of(L)->registrations;
  return 0;
}

static int has_context(lua_State *L) {
  lua_pushboolean(L, mw_has_context(L, mw_check_engine(L, 1)));
  return 1;
}

static int resize(lua_State *L) {
  mw_master_resize(check_master(L), (unsigned)luaL_checkinteger(L, 2),
                   (unsigned)luaL_checkinteger(L, 3));
  return 0;
}

static int most_workers(lua_State *L) {
  lua_pushinteger(L, mw_master_most_workers(check_master(L)));
  return 1;
}

static int hold(lua_State *L) {
  mw_master_hold(check_master(L));
  return 0;
}

/* Modules may have changed, and with them the digests of functions. */
static int reload(lua_State *L) {
  memset(mw_check_engine(L, 1)->callees, 0, MW_KNOWN_CALLEES * sizeof(mw_known_callee));
  mw_master_reload(check_master(L));
  return 0;
}

static int turn(lua_State *L) {
  mw_master_wait(check_master(L), &(mw_goal){.patience = INFINITY}, 0);
  return 0;
}

static int descriptor(lua_State *L) {
  int fd = mw_master_fd(check_master(L));
  if (fd < 0) return mw_blame(L, "cannot make the pool's descriptor: %s", strerror(errno));
  lua_pushinteger(L, fd);
  return 1;
}

static int news(lua_State *L) {
  static const char *const types[] = {"settled", "enrol", "lost", "unwritten",
                                      "census",  "asked", "dial", "spoiled"};
  mw_news item;
  if (!mw_master_news(check_master(L), &item)) return 0;
  lua_pushstring(L, types[item.type]);
  lua_pushinteger(L, (lua_Integer)item.subject);
  if (item.type == MW_NEWS_UNWRITTEN)
    lua_pushstring(L, strerror((int)item.subject));
  else
    lua_pushinteger(L, (lua_Integer)item.detail);
  return 3;
}

static int spoil(lua_State *L) {
  mw_master_spoil(check_master(L));
  return 0;
}

static int stats(lua_State *L) {
  mw_stats now = mw_master_stats(check_master(L));
  mw_figures figures = mw_figures_of(&now);
  lua_createtable(L, 0, sizeof figures.list / sizeof figures.list[0]);
  for (const mw_figure *each = figures.list; each->name; each++) {
    if (each->is_count)
      mw_set_count(L, each->name, each->count);
    else
      mw_set_number(L, each->name, each->number);
  }
  return 1;
}

/* Replaces the parcel on top with a list of the 32-bit numbers in it. */
static void list_numbers(lua_State *L, const mw_parcel *parcel) {
  if (parcel->bytes.failed) mw_out_of_memory(L);
  size_t count = parcel->bytes.size / sizeof(uint32_t);
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    lua_pushinteger(L, ((const uint32_t *)(void *)parcel->bytes.data)[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  mw_parcel_return(L, &mw_state_of(L)->codec, -2);
}

static int workers(lua_State *L) {
  mw_master *master = check_master(L);
  mw_parcel *ids = mw_parcel_take(L, &mw_state_of(L)->codec);
  mw_master_workers(master, &ids->bytes);
  list_numbers(L, ids);
  return 1;
}

/* (engine, id, with_groups): the handle of its benchmark or false, its groups' ids, state, pid and
 * host. */
static int worker(lua_State *L) {
  mw_master *master = check_master(L);
  mw_worker_id id = (mw_worker_id)luaL_checkinteger(L, 2);
  bool with_groups = lua_toboolean(L, 3);
  mw_handle *benchmark = mw_handle_new(L);
  mw_parcel *groups = mw_parcel_take(L, &mw_state_of(L)->codec);
  mw_worker_facts facts;
  if (!mw_master_worker(master, id, &facts, with_groups ? &groups->bytes : NULL)) return 0;
  benchmark->blob = facts.benchmark;
  list_numbers(L, groups);
  if (!benchmark->blob) {
    lua_pushboolean(L, false);
    lua_replace(L, -3);
  }
  lua_pushstring(L, mw_worker_word(facts.state, facts.leaving));
  lua_pushinteger(L, facts.pid);
  lua_pushstring(L, facts.host);
  return 5;
}

/* (engine, whether `on_worker` is running): whether it was. */
static int set_enrolling(lua_State *L) {
  mw_engine *engine = to_engine(L, 1);
  bool was = engine->is_enrolling;
  engine->is_enrolling = lua_toboolean(L, 2);
  lua_pushboolean(L, was);
  return 1;
}

static int enrol(lua_State *L) {
  mw_master_enrol(check_master(L), (mw_worker_id)luaL_checkinteger(L, 2), mw_opt_blob(L, 3));
  return 0;
}

/* (engine, the name's handle, label): its id. */
static int add_group(lua_State *L) {
  mw_group_id id = mw_master_add_group(check_master(L), mw_opt_blob(L, 2), luaL_checkstring(L, 3));
  if (!id) mw_out_of_memory(L);
  lua_pushinteger(L, id);
  return 1;
}

static int join(lua_State *L) {
  bool joined = mw_master_join(check_master(L), (mw_worker_id)luaL_checkinteger(L, 2),
                               (mw_group_id)luaL_checkinteger(L, 3), mw_opt_blob(L, 4));
  if (!joined && errno == ENOMEM) mw_out_of_memory(L);
  lua_pushboolean(L, joined);
  return 1;
}

static int leave(lua_State *L) {
  lua_pushboolean(L, mw_master_leave(check_master(L), (mw_worker_id)luaL_checkinteger(L, 2),
                                     (mw_group_id)luaL_checkinteger(L, 3)));
  return 1;
}

void mw_open_engine(lua_State *L) {
  static const luaL_Reg methods[] = {{"__gc", collect},
                                     {"close", close_engine},
                                     {"is_closed", is_closed},
                                     {"set_context", set_context},
                                     {"has_context", has_context},
                                     {"resize", resize},
                                     {"most_workers", most_workers},
                                     {"hold", hold},
                                     {"reload", reload},
                                     {"turn", turn},
                                     {"fd", descriptor},
                                     {"news", news},
                                     {"spoil", spoil},
                                     {"stats", stats},
                                     {"workers", workers},
                                     {"worker", worker},
                                     {"set_enrolling", set_enrolling},
                                     {"enrol", enrol},
                                     {"add_group", add_group},
                                     {"join", join},
                                     {"leave", leave},
                                     {NULL, NULL}};
  static const luaL_Reg functions[] = {{"open", open_engine}, {NULL, NULL}};
  mw_define_type(L, MW_ENGINE, "Engine", methods);
  mw_define_functions(L, functions);
}
