/* The static heuristics, for mw.plan. */
#include <math.h>
#include <stdlib.h>

#include "bind/state.h"
#include "os/system.h"
#include "plan/plan.h"

#define BAD_MATRIX "bad argument #1 to 'solve' "
#define SPACES " \t\n"

enum { ROWS = 1, HEURISTIC, SECONDS, ITERATIONS, SEED, READY };

static bool tell_time(void *L, double *now) {
  *now = mw_clock();
  return !mw_is_interrupted(L);
}

/* Pushes the row, and returns its length. */
static lua_Integer push_row(lua_State *L, lua_Integer row) {
  if (lua_geti(L, ROWS, row) != LUA_TTABLE)
    mw_blame(L, BAD_MATRIX "(row %I: list of times expected, got %s)", row, luaL_typename(L, -1));
  return luaL_len(L, -1);
}

/* From the row on top of the stack, which it pops. */
static void read_times(lua_State *L, lua_Integer row, double *times, lua_Integer count) {
  for (lua_Integer i = 1; i <= count; i++) {
    bool is_number = lua_geti(L, -1, i) == LUA_TNUMBER;
    double time = is_number ? lua_tonumber(L, -1) : NAN;
    if (!(time >= 0 && time <= MW_PLAN_LONGEST))
      mw_blame(L, BAD_MATRIX "(row %I, column %I: time from 0 to %f expected, got %s)", row, i,
               MW_PLAN_LONGEST, is_number ? lua_tostring(L, -1) : luaL_typename(L, -1));
    times[i - 1] = time;
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

/* It lasts while what this pushes is on the stack. */
static mw_matrix push_matrix(lua_State *L) {
  lua_Integer tasks = luaL_len(L, ROWS), machines = push_row(L, 1);
  if (tasks < 1 || machines < 1) mw_blame(L, BAD_MATRIX "(row 1 has no times)");
  if (tasks > MW_PLAN_MOST_TIMES / machines)
    mw_blame(L, BAD_MATRIX "(it exceeds the limit of %d times)", MW_PLAN_MOST_TIMES);
  double *times = lua_newuserdatauv(L, (size_t)((tasks + 1) * machines) * sizeof *times, 0);
  for (lua_Integer row = 1; row <= tasks; row++) {
    lua_Integer length = push_row(L, row);
    if (length != machines)
      mw_blame(L, BAD_MATRIX "(row %I has length %I, and row 1 has %I)", row, length, machines);
    read_times(L, row, times + (row - 1) * machines, machines);
  }
  mw_matrix matrix = {(size_t)tasks, (size_t)machines, times, NULL};
  if (lua_isnil(L, READY)) return matrix;
  lua_pushvalue(L, READY);
  read_times(L, 0, times + tasks * machines, machines);
  matrix.ready = times + tasks * machines;
  return matrix;
}

static int push_mapping(lua_State *L, const mw_mapping *mapping, size_t tasks) {
  lua_createtable(L, (int)tasks, 0);
  for (size_t i = 0; i < tasks; i++) {
    lua_pushinteger(L, (lua_Integer)mapping->machine_of[i] + 1);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_pushnumber(L, mapping->makespan);
  lua_pushnumber(L, mapping->bound);
  return 3;
}

static int plan(lua_State *L) {
  lua_settop(L, READY);
  mw_plan_options options = {.heuristic = luaL_checkoption(L, HEURISTIC, NULL, mw_heuristic_names),
                             .wants_bound = true,
                             .seed = (uint64_t)luaL_checkinteger(L, SEED),
                             .iterations = (uint64_t)luaL_checkinteger(L, ITERATIONS),
                             .seconds = luaL_checknumber(L, SECONDS),
                             .clock = tell_time,
                             .context = L};
  mw_matrix matrix = push_matrix(L);
  mw_mapping mapping = {.machine_of = lua_newuserdatauv(L, matrix.tasks * sizeof(uint32_t), 0)};
  mw_plan_status status = mw_plan_map(&matrix, &options, &mapping);
  if (status == MW_PLAN_ABANDONED) return mw_raise_interruption(L);
  if (status == MW_PLAN_NO_MEMORY) mw_out_of_memory(L);
  return push_mapping(L, &mapping, matrix.tasks);
}

/* Returns where the next word begins, or NULL unless this one is a plain time. */
static const char *scan_time(const char *at, double *time) {
  char *end;
  *time = strtod(at, &end);
  if (end == at || end != at + strspn(at, "0123456789.eE+-")) return NULL;
  size_t spaces = strspn(end, SPACES);
  return spaces > 0 && *time >= 0 && *time <= MW_PLAN_LONGEST ? end + spaces : NULL;
}

/* (text, tasks, machines): the rows, or nothing unless it holds just so many plain times. */
static int scan_rows(lua_State *L) {
  const char *at = luaL_checkstring(L, 1);
  lua_Integer tasks = luaL_checkinteger(L, 2), machines = luaL_checkinteger(L, 3);
  if (machines < 1 || machines > MW_PLAN_MOST_TIMES || machines > (lua_Integer)lua_rawlen(L, 1))
    return 0;
  at += strspn(at, SPACES);
  lua_newtable(L);
  for (lua_Integer row = 1; row <= tasks; row++) {
    lua_createtable(L, (int)machines, 0);
    for (lua_Integer i = 1; i <= machines; i++) {
      double time;
      at = scan_time(at, &time);
      if (!at) return 0;
      lua_pushnumber(L, time);
      lua_rawseti(L, -2, i);
    }
    lua_rawseti(L, -2, row);
  }
  return *at == '\0';
}

typedef struct {
  const char *text;
  size_t length;
} Cell;

static const char *skip_padding(const char *at, char separator) {
  while (*at == ' ' || (*at == '\t' && separator == ' ')) at++;
  return at;
}

/* Returns where the cell ends, or NULL if it has quotes or a line break inside. */
static const char *scan_cell(const char *at, char separator, Cell *cell) {
  const char stops[] = {'"', '\n', separator, separator == ' ' ? '\t' : '\0', '\0'};
  at = skip_padding(at, separator);
  if (*at == '"') {
    *cell = (Cell){at + 1, strcspn(at + 1, "\"\n")};
    if (cell->text[cell->length] != '"') return NULL;
    at += cell->length + 2;
  } else {
    *cell = (Cell){at, strcspn(at, stops)};
    at += cell->length;
  }
  while (cell->length > 0 && cell->text[cell->length - 1] == ' ') cell->length--;
  return *at == '\n' || *at == separator || (*at == '\t' && separator == ' ') ? at : NULL;
}

static bool read_cell(Cell cell, char mark, double *time) {
  char digits[64], *end;
  if (cell.length == 0 || cell.length >= sizeof digits) return false;
  for (size_t i = 0; i < cell.length; i++) {
    char c = cell.text[i];
    if (c != mark && (c < '0' || c > '9') && !strchr("eE+-", c)) return false;
    digits[i] = (char)(c == mark ? '.' : c);
  }
  digits[cell.length] = '\0';
  *time = strtod(digits, &end);
  return *end == '\0' && *time >= 0 && *time <= MW_PLAN_LONGEST;
}

/* (text, at, separator, mark, labels, width): the times on a table's line, where the next begins,
 * and its first label; or nothing unless it is just so many plain cells. */
static int scan_record(lua_State *L) {
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  lua_Integer start = luaL_checkinteger(L, 2);
  char separator = *luaL_checkstring(L, 3), mark = *luaL_checkstring(L, 4);
  lua_Integer labels = luaL_checkinteger(L, 5), width = luaL_checkinteger(L, 6);
  if (start < 1 || (size_t)start > size || !separator) return 0;
  if (labels < 0 || labels >= width || width > MW_PLAN_MOST_TIMES) return 0;
  const char *at = text + start - 1;
  Cell cell, label = {"", 0};
  lua_createtable(L, (int)(width - labels), 0);
  for (lua_Integer i = 1; i <= width; i++) {
    if (i > 1 && *at++ == '\n') return 0;
    at = scan_cell(at, separator, &cell);
    if (!at) return 0;
    if (i == 1 && labels > 0) label = cell;
    if (i <= labels) continue;
    double time;
    if (!read_cell(cell, mark, &time)) return 0;
    lua_pushnumber(L, time);
    lua_rawseti(L, -2, i - labels);
  }
  while (*at == separator || *at == ' ') at++;
  if (*at != '\n') return 0;
  lua_pushinteger(L, at - text + 2);
  lua_pushlstring(L, label.text, label.length);
  return 3;
}

void mw_open_plan(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"plan", plan}, {"scan_rows", scan_rows}, {"scan_record", scan_record}, {NULL, NULL}};
  mw_define_functions(L, functions);
  lua_newtable(L);
  for (int i = 0; mw_heuristic_names[i]; i++) {
    lua_pushstring(L, mw_heuristic_names[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "HEURISTICS");
  lua_pushnumber(L, MW_PLAN_LONGEST);
  lua_setfield(L, -2, "LONGEST_TIME");
}
