/* A history as Lua sees it, and the identities that tasks have in it. */
#include "bind/state.h"
#include "codec/likeness.h"

#define HISTORY "mw.history"

mw_history *mw_check_history(lua_State *L, int index) {
  mw_history *history = *(mw_history **)luaL_checkudata(L, index, HISTORY);
  luaL_argcheck(L, history, index, "the history is closed");
  return history;
}

/* (absolute path, label): the history, or nil and why not. */
static int open_history(lua_State *L) {
  const char *path = luaL_checkstring(L, 1), *label = luaL_checkstring(L, 2), *problem;
  mw_history **box = (mw_history **)lua_newuserdatauv(L, sizeof(mw_history *), 0);
  *box = NULL;
  luaL_setmetatable(L, HISTORY);
  *box = mw_history_open(path, label, &problem);
  if (*box) return 1;
  lua_pushnil(L);
  lua_pushstring(L, problem);
  return 2;
}

static int release(lua_State *L) {
  mw_history **box = (mw_history **)luaL_checkudata(L, 1, HISTORY);
  mw_history_release(*box);
  *box = NULL;
  return 0;
}

/* A C function has no code to tell it by, and its callee holds its name. */
mw_family mw_family_of(lua_State *L, const mw_terms_box *terms, int function,
                       const mw_blob *callee) {
  mw_known_family *known = &terms->engine->families[callee->id % MW_KNOWN_CALLEES];
  if (known->blob != callee->id) {
    mw_state *state = mw_state_of(L);
    bool is_c = lua_iscfunction(L, function), is_lua = !is_c && lua_isfunction(L, function);
    uint64_t code = is_c ? mw_likeness_of_bytes(mw_blob_bytes(callee))
                         : mw_likeness(L, &state->codec, function, 1);
    uint64_t captures = is_lua ? mw_likeness_of_captures(L, &state->codec, function) : 0;
    *known = (mw_known_family){callee->id, code, captures};
  }
  return (mw_family){terms->name, known->code, known->captures};
}

mw_forecast mw_forecast_under(const mw_terms_box *terms, const mw_family *family,
                              uint64_t arguments) {
  mw_forecast forecast = mw_forecast_of(terms->engine->history, family, arguments);
  if (terms->has_cost) forecast.seconds = 0;
  return forecast;
}

mw_identity mw_check_identity(lua_State *L, int index) {
  mw_slice bytes = mw_check_slice(L, index);
  mw_identity identity;
  luaL_argcheck(L, bytes.size == sizeof identity, index, "identity expected");
  memcpy(&identity, bytes.data, sizeof identity);
  return identity;
}

static uint64_t optional_likeness(lua_State *L, int index) {
  return lua_isnil(L, index) ? 0 : mw_likeness(L, &mw_state_of(L)->codec, index, 1);
}

/* (name, code, context, arguments), each any value or nil */
static int identify(lua_State *L) {
  lua_settop(L, 4);
  mw_identity identity = {
      {optional_likeness(L, 1), optional_likeness(L, 2), optional_likeness(L, 3)},
      optional_likeness(L, 4)};
  lua_pushlstring(L, (const char *)&identity, sizeof identity);
  return 1;
}

/* (history, identity): seconds, bytes in and bytes out; or nothing. */
static int forecast(lua_State *L) {
  mw_identity identity = mw_check_identity(L, 2);
  mw_forecast found = mw_forecast_of(mw_check_history(L, 1), &identity.family, identity.arguments);
  if (found.seconds == 0) return 0;
  lua_pushnumber(L, found.seconds);
  lua_pushnumber(L, found.input);
  lua_pushnumber(L, found.output);
  return 3;
}

/* (history, identity, bytes in, bytes out) */
static int learn_files(lua_State *L) {
  mw_identity identity = mw_check_identity(L, 2);
  mw_forecast_learn_files(mw_check_history(L, 1), &identity.family, identity.arguments,
                          luaL_checknumber(L, 3), luaL_checknumber(L, 4));
  return 0;
}

static uint64_t check_key(lua_State *L) {
  static const char *const names[] = {"pattern", NULL};
  static const mw_subject subjects[] = {MW_OF_PATTERN};
  return mw_lesson_key(subjects[luaL_checkoption(L, 2, NULL, names)],
                       mw_likeness_of_bytes(mw_check_slice(L, 3)));
}

/* (history, subject, name): its value, or nothing. */
static int find(lua_State *L) {
  const mw_lesson *lesson = mw_history_find(mw_check_history(L, 1), check_key(L));
  if (lesson) lua_pushnumber(L, lesson->value);
  return lesson != NULL;
}

/* (history, subject, name, value, weight) */
static int learn(lua_State *L) {
  mw_lesson lesson = {
      .key = check_key(L), .value = luaL_checknumber(L, 4), .weight = luaL_checknumber(L, 5)};
  mw_history_learn(mw_check_history(L, 1), &lesson);
  return 0;
}

void mw_open_history(lua_State *L) {
  static const luaL_Reg methods[] = {{"__gc", release}, {"forecast", forecast},
                                     {"find", find},    {"learn_files", learn_files},
                                     {"learn", learn},  {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"open_history", open_history}, {"identify", identify}, {NULL, NULL}};
  mw_define_type(L, HISTORY, "History", methods);
  mw_define_functions(L, functions);
}
