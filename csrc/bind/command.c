/* Running a program on a worker. */
#include "os/command.h"

#include <math.h>

#include "bind/state.h"

#define COMMAND "mw.command"

extern char **environ; /* NOLINT(readability-redundant-declaration) */

/* These read the table of settings, which keeps the strings alive. */
static const char *text_in(lua_State *L, int table, const char *name) {
  const char *text = lua_getfield(L, table, name) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
  lua_pop(L, 1);
  return text;
}

static double number_in(lua_State *L, int table, const char *name, double otherwise) {
  double number = lua_getfield(L, table, name) == LUA_TNUMBER ? lua_tonumber(L, -1) : otherwise;
  lua_pop(L, 1);
  return number;
}

static bool flag_in(lua_State *L, int table, const char *name) {
  lua_getfield(L, table, name);
  bool flag = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return flag;
}

/* Leaves its memory on the stack. */
static char **push_list(lua_State *L, const char *name) {
  if (lua_getfield(L, 1, name) != LUA_TTABLE) return NULL;
  size_t count = lua_rawlen(L, -1);
  char **list = (char **)lua_newuserdatauv(L, (count + 1) * sizeof *list, 0);
  for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
    luaL_argcheck(L, lua_rawgeti(L, -2, (lua_Integer)i + 1) == LUA_TSTRING, 1, "strings expected");
    list[i] = (char *)lua_tostring(L, -1);
  }
  list[count] = NULL;
  return list;
}

static mw_sink read_sink(lua_State *L, const char *name) {
  luaL_argcheck(L, lua_getfield(L, 1, name) == LUA_TTABLE, 1, "a sink expected");
  int sink = lua_gettop(L);
  return (mw_sink){.file = text_in(L, sink, "file"),
                   .limit = (size_t)number_in(L, sink, "limit", 0),
                   .spill = text_in(L, sink, "spill"),
                   .is_strict = flag_in(L, sink, "is_strict")};
}

static void set_number(lua_State *L, const char *name, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, name);
}

static void push_result(lua_State *L, const mw_command *c) {
  lua_createtable(L, 0, 8);
  lua_pushinteger(L, c->exit_code);
  lua_setfield(L, -2, "exit_code");
  if (c->signal) {
    lua_pushinteger(L, c->signal);
    lua_setfield(L, -2, "signal");
  }
  mw_push_slice(L, mw_buf_slice(&c->output.kept));
  lua_setfield(L, -2, "stdout");
  mw_push_slice(L, mw_buf_slice(&c->errors.kept));
  lua_setfield(L, -2, "stderr");
  set_number(L, "seconds", c->seconds);
  set_number(L, "cpu_seconds", c->cpu_seconds);
}

/* (settings): what must be closed to end what it has left running, its result, and how it ended.
 * Or nil, why not, and whether it had been started. */
static int run_command(lua_State *L) {
  static const char *const endings[] = {"alone", "timeout", "overflow", "interrupt"};
  mw_command settings = {.words = push_list(L, "words")};
  settings.environment = push_list(L, "environment");
  settings.program = text_in(L, 1, "program");
  luaL_argcheck(L, settings.words && settings.words[0] && settings.program, 1,
                "a program expected");
  settings.folder = text_in(L, 1, "folder");
  settings.input_file = text_in(L, 1, "input_file");
  if (lua_getfield(L, 1, "input") == LUA_TSTRING) settings.input = mw_check_slice(L, -1);
  settings.output = read_sink(L, "output");
  settings.errors = read_sink(L, "errors");
  settings.timeout = number_in(L, 1, "timeout", INFINITY);
  settings.is_interruptible = flag_in(L, 1, "is_interruptible");
  mw_command *c = lua_newuserdatauv(L, sizeof *c, 0);
  luaL_setmetatable(L, COMMAND);
  *c = settings;
  int error = mw_command_run(c);
  if (!error) {
    push_result(L, c);
    lua_pushstring(L, endings[c->ending]);
    return 3;
  }
  bool was_started = c->group > 0;
  mw_command_release(c);
  lua_pushnil(L);
  lua_pushstring(L, strerror(error));
  lua_pushboolean(L, was_started);
  return 3;
}

static int lingers(lua_State *L) {
  lua_pushboolean(L, mw_command_lingers(luaL_checkudata(L, 1, COMMAND)));
  return 1;
}

static int holds(lua_State *L) {
  const mw_command *c = luaL_checkudata(L, 1, COMMAND);
  lua_pushboolean(L, mw_command_lingers(c) && mw_group_holds(c->group, luaL_checkstring(L, 2)));
  return 1;
}

static int release(lua_State *L) {
  mw_command_release(luaL_checkudata(L, 1, COMMAND));
  return 0;
}

static int environment(lua_State *L) {
  lua_newtable(L);
  for (char **entry = environ; entry && *entry; entry++) {
    size_t size = strcspn(*entry, "=");
    lua_pushlstring(L, *entry, size);
    lua_pushstring(L, *entry + size + ((*entry)[size] != 0));
    lua_rawset(L, -3);
  }
  return 1;
}

void mw_open_command(lua_State *L) {
  static const luaL_Reg methods[] = {{"lingers", lingers}, {"holds", holds},
                                     {"finish", release},  {"__gc", release},
                                     {"__close", release}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"run_command", run_command}, {"environment", environment}, {NULL, NULL}};
  mw_define_type(L, COMMAND, "Command", methods);
  mw_define_functions(L, functions);
}
