/* `core.system`: running programs with no shell and no waiting, and the calls on files that Lua's
 * own library lacks. lua/types/program.lua describes each. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bind/state.h"
#include "os/files.h"
#include "os/process.h"
#include "os/system.h"

#define PROGRAM "mw.program"

enum { INPUT, OUTPUT, ERRORS, STREAMS, WATCHED = STREAMS + 1 };
enum { READ_BYTES = 1 << 16, DESCRIPTORS_TO_START = 10 };

/* Where a process cannot be watched, its end is looked for this often. */
static const double GLANCE = 0.02;

typedef struct {
  mw_process process;
  int fds[STREAMS];
  bool has_more_input; /* the last write was cut short */
} program;

static int release(lua_State *L) {
  program *self = luaL_checkudata(L, 1, PROGRAM);
  if (self->process.pid) mw_process_reap(&self->process, NULL, 0);
  for (int i = 0; i < STREAMS; i++) mw_close(&self->fds[i]);
  return 0;
}

/* The words stay alive in the table at index 1. */
static char **push_words(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  size_t count = lua_rawlen(L, 1);
  luaL_argcheck(L, count > 0, 1, "no words");
  const char **words = lua_newuserdatauv(L, (count + 1) * sizeof *words, 0);
  for (size_t i = 0; i < count; i++) {
    luaL_argcheck(L, lua_rawgeti(L, 1, (lua_Integer)i + 1) == LUA_TSTRING, 1, "strings expected");
    size_t size;
    words[i] = lua_tolstring(L, -1, &size);
    luaL_argcheck(L, strlen(words[i]) == size, 1, "a word has a zero byte");
    lua_pop(L, 1);
  }
  words[count] = NULL;
  return (char **)words;
}

static int start(lua_State *L) {
  char **words = push_words(L);
  program *self = lua_newuserdatauv(L, sizeof *self, 0);
  *self = (program){.process = MW_NO_PROCESS, .fds = {-1, -1, -1}};
  luaL_setmetatable(L, PROGRAM);
  mw_make_room_for_descriptors(DESCRIPTORS_TO_START);
  int ends[STREAMS][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
  bool ready =
      mw_socket_pair(ends[INPUT]) && mw_pipe(ends[OUTPUT], true) && mw_pipe(ends[ERRORS], true);
  int error =
      !ready ? errno
             : mw_process_start_reading(&self->process, words, (char *[]){NULL}, ends[INPUT][1],
                                        (int[]){ends[OUTPUT][1], ends[ERRORS][1]}, 2);
  for (int i = 0; i < STREAMS; i++) {
    mw_close(&ends[i][1]);
    if (error) mw_close(&ends[i][0]);
    self->fds[i] = ends[i][0];
  }
  errno = error;
  return error ? luaL_fileresult(L, 0, words[0]) : 1;
}

/* (program, bytes, sent) */
static int write_input(lua_State *L) {
  program *self = luaL_checkudata(L, 1, PROGRAM);
  mw_slice bytes = mw_check_slice(L, 2);
  size_t sent = (size_t)luaL_checkinteger(L, 3);
  luaL_argcheck(L, sent <= bytes.size, 3, "out of range");
  ssize_t count =
      send(self->fds[INPUT], bytes.data + sent, bytes.size - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
  if (count >= 0) sent += (size_t)count;
  if (count < 0 && errno != EAGAIN && errno != EINTR) sent = bytes.size;
  self->has_more_input = sent < bytes.size;
  lua_pushinteger(L, (lua_Integer)sent);
  return 1;
}

static int end_input(lua_State *L) {
  program *self = luaL_checkudata(L, 1, PROGRAM);
  mw_close(&self->fds[INPUT]);
  self->has_more_input = false;
  return 0;
}

static int read_output(lua_State *L) {
  program *self = luaL_checkudata(L, 1, PROGRAM);
  char bytes[READ_BYTES];
  for (int i = OUTPUT; i <= ERRORS; i++) {
    ssize_t count = self->fds[i] < 0 ? 0 : read(self->fds[i], bytes, sizeof bytes);
    if (count == 0) mw_close(&self->fds[i]);
    lua_pushlstring(L, bytes, count > 0 ? (size_t)count : 0);
  }
  return 2;
}

static int collect(lua_State *L) {
  program *self = luaL_checkudata(L, 1, PROGRAM);
  if (!self->process.pid || !mw_process_ended(&self->process)) return 0;
  char how[128];
  lua_pushboolean(L, mw_process_collect(&self->process, how, sizeof how));
  lua_pushstring(L, how);
  return 2;
}

/* (programs, seconds) */
static int await_any(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  double seconds = luaL_checknumber(L, 2);
  size_t count = lua_rawlen(L, 1);
  struct pollfd(*fds)[WATCHED] = lua_newuserdatauv(L, count * sizeof *fds, 0);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    const program *each = luaL_checkudata(L, -1, PROGRAM);
    fds[i][INPUT] = (struct pollfd){each->has_more_input ? each->fds[INPUT] : -1, POLLOUT, 0};
    fds[i][OUTPUT] = (struct pollfd){each->fds[OUTPUT], POLLIN, 0};
    fds[i][ERRORS] = (struct pollfd){each->fds[ERRORS], POLLIN, 0};
    fds[i][STREAMS] = (struct pollfd){each->process.watch, POLLIN, 0};
    if (each->process.watch < 0 && seconds > GLANCE) seconds = GLANCE;
    lua_pop(L, 1);
  }
  mw_poll((struct pollfd *)fds, count * WATCHED, seconds);
  lua_newtable(L);
  for (size_t i = 0; i < count; i++) {
    bool is_ready = fds[i][STREAMS].fd < 0;
    for (int j = 0; j < WATCHED; j++) is_ready |= fds[i][j].revents != 0;
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    lua_pushboolean(L, is_ready);
    lua_rawset(L, -3);
  }
  return 1;
}

static void do_nothing(int number) { (void)number; }

/* A handler, since programs started by os.execute would inherit SIG_IGN. */
static int survive_signals(lua_State *L) {
  (void)L;
  struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
  const int numbers[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    sigaction(numbers[i], &action, NULL);
  return 0;
}

static int enter_folder(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  return luaL_fileresult(L, chdir(path) == 0, path);
}

static int make_folder(lua_State *L) {
  const char *start = luaL_checkstring(L, 1);
  char path[PATH_MAX];
  errno = ENAMETOOLONG;
  if ((size_t)snprintf(path, sizeof path, "%sXXXXXX", start) >= sizeof path || !mkdtemp(path))
    return luaL_fileresult(L, 0, NULL);
  lua_pushstring(L, path);
  return 1;
}

static int list_folder(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  mw_parcel *names = mw_parcel_take(L, &mw_state_of(L)->codec);
  int error = mw_list_folder(path, &names->bytes);
  lua_newtable(L);
  for (size_t at = 0; !error && at < names->bytes.size;) {
    at += strlen(lua_pushstring(L, (const char *)names->bytes.data + at)) + 1;
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  mw_parcel_return(L, &mw_state_of(L)->codec, -2);
  errno = error;
  return error ? luaL_fileresult(L, 0, path) : 1;
}

/* (path, bytes, mode) */
static int create_file(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  mw_slice bytes = mw_check_slice(L, 2);
  int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode_t)luaL_checkinteger(L, 3));
  if (fd < 0) return luaL_fileresult(L, 0, NULL);
  int error = mw_write_all(fd, bytes.data, bytes.size) ? 0 : errno;
  if (close(fd) != 0 && !error) error = errno;
  if (error) unlink(path);
  errno = error;
  return luaL_fileresult(L, !error, NULL);
}

static int mode_of(lua_State *L) {
  struct stat facts;
  if (stat(luaL_checkstring(L, 1), &facts) != 0) return 0;
  lua_pushinteger(L, facts.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
  return 1;
}

/* (path, user) */
static int give_file(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  const struct passwd *user = getpwnam(luaL_checkstring(L, 2));
  if (!user) errno = EINVAL;
  return luaL_fileresult(L, user && lchown(path, user->pw_uid, user->pw_gid) == 0, path);
}

static int user_id(lua_State *L) {
  lua_pushinteger(L, geteuid());
  return 1;
}

void mw_open_program(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"write", write_input}, {"end_input", end_input}, {"read", read_output}, {"collect", collect},
      {"kill", release},      {"__gc", release},        {NULL, NULL}};
  static const luaL_Reg functions[] = {{"start", start},
                                       {"await_any", await_any},
                                       {"survive_signals", survive_signals},
                                       {"enter_folder", enter_folder},
                                       {"make_folder", make_folder},
                                       {"list_folder", list_folder},
                                       {"create_file", create_file},
                                       {"mode_of", mode_of},
                                       {"give_file", give_file},
                                       {"user_id", user_id},
                                       {NULL, NULL}};
  mw_define_type(L, PROGRAM, "Program", methods);
  lua_newtable(L);
  mw_define_functions(L, functions);
  lua_setfield(L, -2, "system");
}
