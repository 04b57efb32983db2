/* Addresses and keys, and the two ends that use them: a listening master, and a station. */
#include <errno.h>
#include <math.h>
#include <sodium.h>

#include "bind/state.h"
#include "engine/listen.h"
#include "os/machine.h"
#include "station/station.h"

static int push_problem(lua_State *L, const char *problem) {
  lua_pushstring(L, problem);
  return 1;
}

static int push_error(lua_State *L, int error) {
  return push_problem(L, error ? strerror(error) : NULL);
}

/* (path): nothing, or why it cannot be used. */
static int check_key(lua_State *L) {
  mw_secret key;
  const char *problem = mw_secret_read(&key, luaL_checkstring(L, 1));
  sodium_memzero(&key, sizeof key);
  return push_problem(L, problem);
}

/* (path): nothing if there is a file now, or why not. */
static int make_key(lua_State *L) {
  int error = mw_secret_make(luaL_checkstring(L, 1));
  return push_error(L, error == EEXIST ? 0 : error);
}

static int random_bytes(lua_State *L) {
  size_t size = (size_t)luaL_checkinteger(L, 1);
  luaL_Buffer bytes;
  randombytes_buf(luaL_buffinitsize(L, &bytes, size), size);
  luaL_pushresultsize(&bytes, size);
  return 1;
}

/* (name): its hosts, each ending in a zero byte; or nil and why there are none. */
static int resolve(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  mw_parcel *hosts = mw_parcel_take(L, &mw_state_of(L)->codec);
  const char *problem = mw_resolve(name, &hosts->bytes);
  if (hosts->bytes.failed) mw_out_of_memory(L);
  if (problem)
    lua_pushnil(L);
  else
    mw_push_slice(L, mw_buf_slice(&hosts->bytes));
  mw_parcel_return(L, &mw_state_of(L)->codec, -2);
  return 1 + push_problem(L, problem);
}

static int interfaces(lua_State *L) {
  mw_parcel *found = mw_parcel_take(L, &mw_state_of(L)->codec);
  mw_list_interfaces(&found->bytes);
  if (found->bytes.failed) mw_out_of_memory(L);
  lua_newtable(L);
  for (size_t i = 0; i < found->bytes.size / sizeof(mw_interface); i++) {
    const mw_interface *each = (const mw_interface *)(void *)found->bytes.data + i;
    lua_createtable(L, 0, 2);
    lua_pushstring(L, each->host);
    lua_setfield(L, -2, "host");
    lua_pushboolean(L, each->is_loopback);
    lua_setfield(L, -2, "is_loopback");
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  mw_parcel_return(L, &mw_state_of(L)->codec, -2);
  return 1;
}

/* (host, port): the port, or nil and why it cannot be listened on. */
static int try_port(lua_State *L) {
  unsigned port = (unsigned)luaL_checkinteger(L, 2);
  int error = mw_try_port(luaL_checkstring(L, 1), &port);
  if (error)
    lua_pushnil(L);
  else
    lua_pushinteger(L, port);
  return 1 + push_error(L, error);
}

/* These read the table of settings, and leave the value on the stack to keep it alive. */
enum { SETTINGS = 1, MOST_SETTINGS = 32 };

static mw_slice bytes_setting(lua_State *L, const char *name) {
  return lua_getfield(L, SETTINGS, name) == LUA_TSTRING ? mw_check_slice(L, -1) : mw_text("");
}

static const char *text_setting(lua_State *L, const char *name) {
  return (const char *)bytes_setting(L, name).data;
}

static double number_setting(lua_State *L, const char *name, double otherwise) {
  return lua_getfield(L, SETTINGS, name) == LUA_TNUMBER ? lua_tonumber(L, -1) : otherwise;
}

static mw_dialect dialect_setting(lua_State *L) {
  mw_dialect dialect = {0};
  mw_copy_text(dialect.release, sizeof dialect.release, bytes_setting(L, "release"));
  mw_slice dumped = bytes_setting(L, "bytecode");
  luaL_argcheck(L, dumped.size >= sizeof dialect.bytecode, SETTINGS, "a dumped function expected");
  memcpy(dialect.bytecode, dumped.data, sizeof dialect.bytecode);
  return dialect;
}

/* (settings, engine): nothing, or why it cannot listen. */
static int listen_for_stations(lua_State *L) {
  mw_master *master = mw_check_engine(L, 2)->master;
  mw_need_stack(L, MOST_SETTINGS, "in mwlua");
  mw_listening settings = {.dialect = dialect_setting(L),
                           .port = (unsigned)number_setting(L, "port", 0)};
  mw_copy_text(settings.name, sizeof settings.name, bytes_setting(L, "name"));
  mw_copy_text(settings.beacon_host, sizeof settings.beacon_host, bytes_setting(L, "beacon_host"));
  mw_copy_text(settings.run_file, sizeof settings.run_file, bytes_setting(L, "run_file"));
  mw_copy_text(settings.shown, sizeof settings.shown, bytes_setting(L, "shown"));
  mw_reader run = mw_read(bytes_setting(L, "run"));
  settings.run = mw_get_fixed(&run, 8);
  lua_getfield(L, SETTINGS, "is_public");
  settings.is_public = lua_toboolean(L, -1);
  const char *address = text_setting(L, "address");
  mw_secret key;
  const char *problem = mw_secret_read(&key, text_setting(L, "key_file"));
  int error = problem ? 0 : mw_master_listen(master, address, &key, &settings);
  sodium_memzero(&key, sizeof key);
  return problem ? push_problem(L, problem) : push_error(L, error);
}

/* (engine, search path, a module's name) */
static int pin_module(lua_State *L) {
  mw_master_pin_module(mw_check_engine(L, 1)->master, luaL_checkstring(L, 2),
                       luaL_checkstring(L, 3));
  return 0;
}

/* (settings): whether it ended well. */
static int serve_as_station(lua_State *L) {
  mw_need_stack(L, MOST_SETTINGS, "in mwlua");
  mw_station_settings settings = {.dialect = dialect_setting(L)};
  settings.addresses = bytes_setting(L, "addresses");
  settings.name = text_setting(L, "name");
  settings.job = text_setting(L, "job");
  settings.site = text_setting(L, "site");
  settings.groups = bytes_setting(L, "groups");
  settings.command = bytes_setting(L, "command");
  settings.path = text_setting(L, "path");
  settings.cpath = text_setting(L, "cpath");
  lua_getfield(L, SETTINGS, "socket");
  settings.wants_socket = lua_toboolean(L, -1);
  settings.slots = (unsigned)number_setting(L, "slots", 1);
  settings.cores = (unsigned)number_setting(L, "cores", settings.slots);
  settings.memory = (uint64_t)number_setting(L, "memory", (double)mw_memory_size());
  settings.linger = number_setting(L, "linger", 0);
  settings.walltime = number_setting(L, "walltime", INFINITY);
  mw_management *more = &settings.management;
  more->listen = text_setting(L, "listen");
  more->shown = text_setting(L, "shown");
  more->addresses = bytes_setting(L, "own_addresses");
  more->beacon_host = text_setting(L, "beacon_host");
  more->port = (unsigned)number_setting(L, "port", 0);
  more->cache = (uint64_t)number_setting(L, "cache", 0);
  more->steward = bytes_setting(L, "steward");
  more->plan = bytes_setting(L, "plan");
  const char *problem = mw_secret_read(&settings.key, text_setting(L, "key_file"));
  if (problem) return luaL_error(L, "cannot use the key file: %s", problem);
  lua_pushboolean(L, mw_station_serve(&settings));
  sodium_memzero(&settings.key, sizeof settings.key);
  return 1;
}

static void set_measure(lua_State *L, const char *name, double value) {
  if (isnan(value)) return;
  lua_pushnumber(L, value);
  lua_setfield(L, -2, name);
}

static void set_whole(lua_State *L, const char *name, double value) {
  if (!(value >= 0 && value < 0x1p63)) return;
  lua_pushinteger(L, (lua_Integer)value);
  lua_setfield(L, -2, name);
}

/* (engine, a worker's id, whether to measure this machine if it is the worker's): the facts of its
 * machine, or nothing if it has gone. */
static int machine(lua_State *L) {
  mw_master *master = mw_check_engine(L, 1)->master;
  mw_worker_id id = (mw_worker_id)luaL_checkinteger(L, 2);
  bool measures = lua_toboolean(L, 3);
  mw_parcel *groups = mw_parcel_take(L, &mw_state_of(L)->codec);
  mw_machine_facts facts;
  if (!mw_master_machine(master, id, &facts, &groups->bytes)) return 0;
  if (groups->bytes.failed) mw_out_of_memory(L);
  if (!facts.is_remote) facts.vitals = (mw_vitals){NAN, NAN, NAN, NAN, NAN};
  if (!facts.is_remote && measures)
    facts.vitals = (mw_vitals){mw_load(), (double)mw_memory_free(), NAN, mw_measure_flops(), NAN};
  lua_createtable(L, 0, 10);
  set_whole(L, "cores", facts.size.cores);
  set_whole(L, "memory", (double)facts.size.memory);
  set_whole(L, "free_memory", facts.vitals.free_memory);
  set_measure(L, "load", facts.vitals.load);
  set_measure(L, "round_trip", facts.vitals.round_trip);
  set_measure(L, "flops", facts.vitals.flops);
  set_measure(L, "bandwidth", facts.vitals.bandwidth);
  lua_pushboolean(L, facts.is_remote);
  lua_setfield(L, -2, "remote");
  lua_pushstring(L, facts.job[0] ? facts.job : NULL);
  lua_setfield(L, -2, "job");
  lua_pushstring(L, facts.site);
  lua_setfield(L, -2, "site");
  set_whole(L, "_site", facts.site_number);
  set_measure(L, "_speed", facts.speed);
  lua_newtable(L);
  for (mw_reader in = mw_read(mw_buf_slice(&groups->bytes)); mw_left(&in) > 0;) {
    mw_push_slice(L, mw_get_slice(&in));
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  mw_parcel_return(L, &mw_state_of(L)->codec, -3);
  return 2;
}

void mw_open_network(lua_State *L) {
  static const luaL_Reg functions[] = {{"check_key", check_key},
                                       {"make_key", make_key},
                                       {"random_bytes", random_bytes},
                                       {"resolve", resolve},
                                       {"interfaces", interfaces},
                                       {"try_port", try_port},
                                       {"listen", listen_for_stations},
                                       {"serve_as_station", serve_as_station},
                                       {"pin_module", pin_module},
                                       {"machine", machine},
                                       {NULL, NULL}};
  mw_define_functions(L, functions);
}
