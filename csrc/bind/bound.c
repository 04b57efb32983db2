/* A live bound as Lua sees it, on the master or on a worker. */
#include "bind/runner.h"

#define BOUND "mw.bound"

/* Its user value is the engine or runner that the bound belongs to. */
typedef struct {
  mw_bound *bound;
  const mw_engine *engine;
  const mw_runner *runner;
  uint64_t version; /* that `value` is of */
  mw_number value;
} bound_box;

static bound_box *push_box(lua_State *L) {
  bound_box *box = lua_newuserdatauv(L, sizeof *box, 1);
  *box = (bound_box){0};
  luaL_setmetatable(L, BOUND);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  return box;
}

static bound_box *check_box(lua_State *L, const char *method) {
  const mw_state *state = mw_state_of(L);
  bound_box *box = mw_test_type(L, 1, state->bound_type);
  if (!box)
    mw_blame(L, "calling '%s' on bad self (bound expected; use 'bound:%s(...)')", method, method);
  else if (state->finalized || (box->engine ? !box->engine->master : !box->runner->agent))
    mw_blame(L, "the bound's pool is gone");
  return box;
}

static void push_number(lua_State *L, mw_number number) {
  if (number.is_integer)
    lua_pushinteger(L, (lua_Integer)number.bits);
  else
    lua_pushnumber(L, (lua_Number)mw_number_value(number));
}

static mw_number to_number(lua_State *L, int index) {
  if (lua_isinteger(L, index)) return (mw_number){true, (uint64_t)lua_tointeger(L, index)};
  double real = lua_tonumber(L, index);
  mw_number number = {.is_integer = false};
  memcpy(&number.bits, &real, sizeof real);
  return number;
}

static mw_number value_of(bound_box *box) {
  uint64_t version = atomic_load_explicit(&box->bound->version, memory_order_relaxed);
  if (version != box->version) box->value = mw_bound_read(box->bound, NULL);
  box->version = version;
  return box->value;
}

static int get(lua_State *L) {
  push_number(L, value_of(check_box(L, "get")));
  return 1;
}

/* (bound): its value, and its witness as a message or nil. */
static int read_bound(lua_State *L) {
  const bound_box *box = check_box(L, "best");
  mw_handle *witness = mw_handle_new(L);
  push_number(L, mw_bound_read(box->bound, &witness->blob));
  if (!witness->blob) return 1;
  mw_push_slice(L, mw_blob_bytes(witness->blob));
  mw_blob_assign(&witness->blob, NULL);
  return 2;
}

/* (bound, value, witness) */
static int offer(lua_State *L) {
  bound_box *box = check_box(L, "offer");
  mw_number value = to_number(L, 2);
  lua_settop(L, 3);
  if (!mw_bound_is_better(box->bound, value, value_of(box))) {
    lua_pushboolean(L, false);
    return 1;
  }
  mw_codec *codec = &mw_state_of(L)->codec;
  mw_manner manner = {.label = "the witness", .by_user = true};
  manner.limit = box->engine ? box->engine->limit : box->runner->limit;
  mw_parcel *parcel = mw_parcel_take(L, codec);
  if (!lua_isnil(L, 3)) {
    mw_encode(L, codec, parcel, 3, 1, &manner);
    parcel->kept = mw_blob_new(mw_buf_slice(&parcel->bytes), MW_NO_NEEDS);
    if (!parcel->kept) mw_out_of_memory(L);
  }
  bool improved = mw_bound_offer(box->bound, value, parcel->kept);
  mw_parcel_return(L, codec, -1);
  lua_pushboolean(L, improved);
  return 1;
}

/* (bound): its id, and whether it maximizes. */
static int describe(lua_State *L) {
  const mw_bound *bound = check_box(L, "tostring")->bound;
  lua_pushinteger(L, (lua_Integer)bound->id);
  lua_pushboolean(L, bound->maximizes);
  return 2;
}

/* (engine, maximizes) */
static int new_bound(lua_State *L) {
  mw_engine *engine = mw_check_engine(L, 1);
  memset(engine->callees, 0, sizeof engine->callees); /* so that Lua hears of the next call */
  bool maximizes = lua_toboolean(L, 2);
  bound_box *box = push_box(L);
  box->engine = engine;
  box->bound = mw_master_add_bound(engine->master, maximizes);
  if (!box->bound) mw_out_of_memory(L);
  return 1;
}

/* (bound, name, state, is_new) */
static int reset(lua_State *L) {
  const bound_box *box = check_box(L, "reset");
  luaL_argcheck(L, box->engine, 1, "the master's bound expected");
  if (!mw_master_reset_bound(box->bound, mw_check_slice(L, 2), mw_check_slice(L, 3),
                             lua_toboolean(L, 4)))
    mw_out_of_memory(L);
  return 0;
}

/* (runner, id): the worker's copy, or nothing. */
static int find_bound(lua_State *L) {
  const mw_runner *runner = luaL_checkudata(L, 1, MW_RUNNER);
  uint64_t id = (uint64_t)luaL_checkinteger(L, 2);
  bound_box *box = push_box(L);
  box->runner = runner;
  box->bound = runner->agent ? mw_agent_bound(runner->agent, id) : NULL;
  return box->bound != NULL;
}

void mw_open_bound(lua_State *L) {
  static const luaL_Reg methods[] = {{"get", get}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"new_bound", new_bound},
                                       {"find_bound", find_bound},
                                       {"reset_bound", reset},
                                       {"read_bound", read_bound},
                                       {"offer", offer},
                                       {"describe_bound", describe},
                                       {NULL, NULL}};
  mw_define_type(L, BOUND, "Bound", methods);
  mw_define_functions(L, functions);
  ((mw_state *)lua_touserdata(L, 1))->bound_type = mw_refer_to_type(L, BOUND);
}
