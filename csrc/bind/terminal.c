/* `core.terminal`. lua/types/terminal.lua describes each function. */
#include <unistd.h>

#include "bind/state.h"
#include "os/footer.h"
#include "os/signals.h"
#include "os/system.h"
#include "os/terminal.h"

#define KEYBOARD "mw.keyboard"

static int size_of(lua_State *L) {
  mw_screen size;
  if (!mw_terminal_size((int)luaL_checkinteger(L, 1), &size)) return 0;
  lua_pushinteger(L, size.columns);
  lua_pushinteger(L, size.rows);
  return 2;
}

static int width_of(lua_State *L) {
  lua_pushinteger(L, mw_terminal_width((uint32_t)luaL_checkinteger(L, 1)));
  return 1;
}

static int set_footer(lua_State *L) {
  if (lua_isnoneornil(L, 1))
    mw_footer_hide();
  else
    mw_footer_show(mw_check_slice(L, 1));
  return 0;
}

static int has_input(lua_State *L) {
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  lua_pushboolean(L, !isatty(input.fd) && mw_poll(&input, 1, luaL_checknumber(L, 1)) > 0);
  return 1;
}

typedef struct {
  struct termios before;
  bool has_keys, has_signals;
} keyboard;

static int take_keyboard(lua_State *L) {
  bool takes_keys = lua_toboolean(L, 1);
  keyboard *self = lua_newuserdatauv(L, sizeof *self, 0);
  *self = (keyboard){0};
  luaL_setmetatable(L, KEYBOARD);
  self->has_signals = mw_signals_catch(true);
  self->has_keys = takes_keys && mw_terminal_take_keys(STDIN_FILENO, &self->before);
  return 1;
}

static int release_keyboard(lua_State *L) {
  keyboard *self = luaL_checkudata(L, 1, KEYBOARD);
  if (self->has_keys) tcsetattr(STDIN_FILENO, TCSANOW, &self->before);
  if (self->has_signals) mw_signals_release();
  self->has_keys = self->has_signals = false;
  return 0;
}

static int read_keys(lua_State *L) {
  const keyboard *self = luaL_checkudata(L, 1, KEYBOARD);
  struct pollfd fds[] = {{self->has_keys ? STDIN_FILENO : -1, POLLIN, 0},
                         {mw_signals_fd(), POLLIN, 0}};
  mw_poll(fds, 2, luaL_checknumber(L, 2));
  char keys[64];
  ssize_t count = fds[0].revents ? read(STDIN_FILENO, keys, sizeof keys) : 0;
  if (mw_signals_came() || (fds[0].revents && count <= 0)) return 0;
  lua_pushlstring(L, keys, (size_t)count);
  return 1;
}

void mw_open_terminal(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"read", read_keys}, {"__close", release_keyboard}, {"__gc", release_keyboard}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"size", size_of},
                                       {"width", width_of},
                                       {"set_footer", set_footer},
                                       {"has_input", has_input},
                                       {"take_keyboard", take_keyboard},
                                       {NULL, NULL}};
  mw_define_type(L, KEYBOARD, "Keyboard", methods);
  lua_newtable(L);
  mw_define_functions(L, functions);
  lua_setfield(L, -2, "terminal");
}
