/* The private module "mw.core": its state, and small services of the system. */
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "bind/state.h"
#include "os/machine.h"
#include "os/system.h"

#define REGISTRY_KEY "mw.core"

/* While the module opens, the stack holds the state and then the module. */
enum { STATE = 1, MODULE };

void mw_define_functions(lua_State *L, const luaL_Reg *functions) {
  lua_pushvalue(L, STATE);
  luaL_setfuncs(L, functions, 1);
}

void mw_define_type(lua_State *L, const char *name, const char *field, const luaL_Reg *methods) {
  luaL_newmetatable(L, name);
  mw_define_functions(L, methods);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  lua_setfield(L, MODULE, field);
}

mw_type mw_refer_to_type(lua_State *L, const char *name) {
  luaL_getmetatable(L, name);
  const void *address = lua_topointer(L, -1);
  return (mw_type){luaL_ref(L, LUA_REGISTRYINDEX), address};
}

mw_slice mw_check_slice(lua_State *L, int index) {
  size_t size;
  const char *text = luaL_checklstring(L, index, &size);
  return (mw_slice){(const uint8_t *)text, size};
}

void mw_push_slice(lua_State *L, mw_slice bytes) {
  lua_pushlstring(L, (const char *)bytes.data, bytes.size);
}

double mw_number_field(lua_State *L, int index, const char *name, double otherwise) {
  double number = lua_getfield(L, index, name) == LUA_TNIL ? otherwise : lua_tonumber(L, -1);
  lua_pop(L, 1);
  return number;
}

void mw_set_number(lua_State *L, const char *name, double number) {
  lua_pushnumber(L, number);
  lua_setfield(L, -2, name);
}

void mw_set_count(lua_State *L, const char *name, uint64_t count) {
  lua_pushinteger(L, (lua_Integer)count);
  lua_setfield(L, -2, name);
}

static int clock_now(lua_State *L) {
  lua_pushnumber(L, mw_clock());
  return 1;
}

static int cpu_count(lua_State *L) {
  lua_pushinteger(L, mw_cpu_count());
  return 1;
}

static int identity(lua_State *L) {
  lua_pushstring(L, mw_host_name());
  lua_pushinteger(L, getpid());
  return 2;
}

static int executable(lua_State *L) {
  char path[PATH_MAX];
  lua_pushstring(L, mw_executable(path, sizeof path) ? path : NULL);
  return 1;
}

static int current_folder(lua_State *L) {
  char path[PATH_MAX];
  lua_pushstring(L, getcwd(path, sizeof path));
  return 1;
}

/* (name, value or nil) */
static int set_variable(lua_State *L) {
  const char *name = luaL_checkstring(L, 1), *value = luaL_optstring(L, 2, NULL);
  if ((value ? setenv(name, value, 1) : unsetenv(name)) != 0) mw_out_of_memory(L);
  return 0;
}

static int say(lua_State *L) {
  mw_say("%s", luaL_checkstring(L, 1));
  return 0;
}

/* It is made before any pool, so it is finalized after all of them, as the Lua state closes. */
static int release_state(lua_State *L) {
  mw_state *state = lua_touserdata(L, 1);
  state->finalized = true;
  mw_master_close_all(state);
  mw_buf_free(&state->plain_arguments);
  state->codec.spare_parcels = 0;
  return 0;
}

static mw_state *push_state(lua_State *L) {
  mw_state *state = lua_newuserdatauv(L, sizeof *state, 0);
  *state = (mw_state){.own_source = LUA_REFNIL};
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, release_state);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  mw_push_weak_table(L, "k");
  state->callees = luaL_ref(L, LUA_REGISTRYINDEX);
  mw_push_weak_table(L, "k");
  state->memos = luaL_ref(L, LUA_REGISTRYINDEX);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  lua_getfield(L, -1, "package");
  state->package = luaL_ref(L, LUA_REGISTRYINDEX);
  lua_pop(L, 1);
  randombytes_buf(&state->entropy, sizeof state->entropy);
  mw_find_generator(L, state);
  return state;
}

__attribute__((visibility("default"))) int luaopen_mw_core(lua_State *L);

int luaopen_mw_core(lua_State *L) {
  static const luaL_Reg functions[] = {{"clock", clock_now},
                                       {"cpu_count", cpu_count},
                                       {"identity", identity},
                                       {"executable", executable},
                                       {"current_folder", current_folder},
                                       {"set_variable", set_variable},
                                       {"say", say},
                                       {NULL, NULL}};
  luaL_checkversion(L);
  if (lua_getfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY) == LUA_TTABLE) return 1;
  if (sodium_init() < 0) return luaL_error(L, "libsodium cannot be initialized");
  lua_settop(L, 0);
  mw_state *state = push_state(L);
  lua_newtable(L);
  mw_codec_open(L, &state->codec);
  mw_define_functions(L, functions);
  mw_open_site(L);
  mw_open_value(L);
  mw_open_program(L);
  mw_open_await(L);
  mw_open_engine(L);
  mw_open_pattern(L);
  mw_open_network(L);
  mw_open_steward(L);
  mw_open_submit(L);
  mw_open_future(L);
  mw_open_files(L);
  mw_open_command(L);
  mw_open_job(L);
  mw_open_plan(L);
  mw_open_simulation(L);
  mw_open_turns(L);
  mw_open_stream(L);
  mw_open_runner(L);
  mw_open_nested(L);
  mw_open_visit(L);
  mw_open_bound(L);
  mw_open_checkpoint(L);
  mw_open_history(L);
  mw_open_terminal(L);
  mw_open_inquiry(L);
  mw_open_replay(L);
  mw_open_chaos(L);
  mw_open_log(L);
  lua_pushvalue(L, MODULE);
  lua_setfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY);
  return 1;
}
