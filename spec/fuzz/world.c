/* What stands in for the outside: time, random bytes, a folder, and Lua's own seed. */
#include <fcntl.h>
#include <lauxlib.h>
#include <limits.h>
#include <lualib.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/map.h"
#include "fuzz.h"
#include "os/files.h"
#include "os/system.h"

double fake_time;
size_t lua_allocated;
static uint64_t drawn;
static char folder[PATH_MAX / 2];

WRAP(mw_clock);
double wrap_mw_clock(void) { return fake_time; }

WRAP(time);
time_t wrap_time(time_t *also) {
  if (also) *also = 1;
  return 1;
}

static uint32_t draw(void) { return (uint32_t)mw_mix(++drawn); }

static void draw_bytes(void *to, size_t size) {
  for (size_t i = 0; i < size; i++) ((uint8_t *)to)[i] = (uint8_t)draw();
}

static const char *source_name(void) { return "fuzz"; }

void restart_world(void) {
  static randombytes_implementation source = {
      .implementation_name = source_name, .random = draw, .buf = draw_bytes};
  if (fake_time == 0) CHECK(randombytes_set_implementation(&source) == 0 && sodium_init() >= 0);
  fake_time = 1000;
  drawn = 0;
}

static void remove_folder(void) { mw_remove_tree(folder); }

const char *scratch_path(const char *name) {
  static char path[PATH_MAX];
  if (!*folder) CHECK(mw_private_folder(folder, sizeof folder) && atexit(remove_folder) == 0);
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

void write_file(const char *path, mw_slice bytes) {
  unlink(path); /* on ext4, to empty a file and write it again waits for the disk */
  int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  CHECK(fd >= 0 && mw_write_all(fd, bytes.data, bytes.size));
  mw_close(&fd);
}

static void *allocate(void *unused, void *block, size_t old_size, size_t size) {
  (void)unused;
  if (size == 0) {
    free(block);
    return NULL;
  }
  if (!block || size > old_size) lua_allocated += size;
  return realloc(block, size);
}

static void *new_state(void *unused) { return lua_newstate(allocate, unused); }

int luaopen_mw_core(lua_State *L);

/* Lua seeds its hashes with the time and an address on the stack, so it starts on a fixed one. */
lua_State *open_lua(void) {
  static _Alignas(4096) char stack[1 << 20];
  pthread_attr_t attributes;
  pthread_t thread;
  void *L = NULL;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, sizeof stack);
  CHECK(pthread_create(&thread, &attributes, new_state, NULL) == 0);
  CHECK(pthread_join(thread, &L) == 0 && L);
  pthread_attr_destroy(&attributes);
  luaL_openlibs(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, luaopen_mw_core);
  lua_setfield(L, -2, "mw.core");
  lua_pop(L, 1);
  return L;
}

void call_lua(lua_State *L, int arguments, int results) {
  if (lua_pcall(L, arguments, results, 0) != LUA_OK)
    fail(__FILE__, __LINE__, luaL_tolstring(L, -1, NULL));
}

static int gather(lua_State *L, const void *data, size_t size, void *out) {
  (void)L;
  mw_put(out, data, size);
  return 0;
}

void compile(lua_State *L, mw_slice source, bool strips, mw_buf *out) {
  if (luaL_loadbufferx(L, (const char *)source.data, source.size, "=source", "t") != LUA_OK)
    fail(__FILE__, __LINE__, lua_tostring(L, -1));
  lua_dump(L, gather, out, strips);
  lua_pop(L, 1);
}

/* No finding depends on the disk. */
WRAP(fsync);
int wrap_fsync(int fd) { return fd < 0 ? -1 : 0; }

WRAP(fdatasync);
int wrap_fdatasync(int fd) { return wrap_fsync(fd); }
