/* Starting a pool's steward, and the steward's own end of its socket to the master. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "bind/state.h"
#include "engine/listen.h"
#include "os/system.h"

/* (engine, the words of its command, settings, the most workers that it can bring) */
static int start_steward(lua_State *L) {
  mw_master *master = mw_check_engine(L, 1)->master;
  luaL_checktype(L, 2, LUA_TTABLE);
  mw_slice settings = mw_check_slice(L, 3);
  unsigned most = (unsigned)luaL_checkinteger(L, 4);
  luaL_Buffer words;
  luaL_buffinit(L, &words);
  for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(L, 2); i++) {
    lua_rawgeti(L, 2, i);
    luaL_addvalue(&words);
    luaL_addchar(&words, '\0');
  }
  luaL_pushresult(&words);
  int error = mw_master_start_steward(master, mw_check_slice(L, -1), settings, most);
  return error ? mw_blame(L, "cannot start the launcher: %s", strerror(error)) : 0;
}

static bool read_all(void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t got = read(MW_LIFELINE_FD, (char *)data + done, size - done);
    if (got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN)) return false;
    if (got < 0) mw_poll(&(struct pollfd){MW_LIFELINE_FD, POLLIN, 0}, 1, 1);
    if (got > 0) done += (size_t)got;
  }
  return true;
}

/* A print after the master's death must not keep the steward from cleaning up. */
static void survive(int signal) { (void)signal; }

static int hear_master(lua_State *L) {
  sigaction(SIGPIPE, &(struct sigaction){.sa_handler = survive}, NULL);
  fcntl(MW_LIFELINE_FD, F_SETFD, FD_CLOEXEC);
  uint8_t head[MW_MESSAGE_HEAD];
  if (!read_all(head, sizeof head)) return 0;
  size_t size = (size_t)mw_load_fixed(head + 1, 4);
  luaL_Buffer body;
  if (!read_all(luaL_buffinitsize(L, &body, size), size)) return 0;
  luaL_pushresultsize(&body, size);
  return 1;
}

/* (type, bytes) */
static int tell_master(lua_State *L) {
  uint8_t head[MW_MESSAGE_HEAD] = {(uint8_t)luaL_checkinteger(L, 1)};
  mw_slice body = mw_check_slice(L, 2);
  mw_store_fixed(head + 1, body.size, 4);
  if (mw_write_all(MW_LIFELINE_FD, head, sizeof head))
    mw_write_all(MW_LIFELINE_FD, body.data, body.size);
  return 0;
}

void mw_open_steward(lua_State *L) {
  static const luaL_Reg methods[] = {{"start_steward", start_steward}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"hear_master", hear_master}, {"tell_master", tell_master}, {NULL, NULL}};
  luaL_getmetatable(L, MW_ENGINE);
  mw_define_functions(L, methods);
  lua_pop(L, 1);
  mw_define_functions(L, functions);
}
