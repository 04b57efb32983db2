/* Files and folders, for jobs. What the system refuses gives nil and a message. */
#define _DEFAULT_SOURCE /* NOLINT: flock */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "bind/state.h"
#include "os/system.h"
#include "store/manifest.h"
#include "store/shipment.h"

#define CLAIM "mw.claim"
#define LOCK "mw.lock"
#define SHIPMENT "mw.shipment"

static int push_outcome(lua_State *L, int error) {
  if (!error) {
    lua_pushboolean(L, true);
    return 1;
  }
  lua_pushnil(L);
  lua_pushstring(L, strerror(error));
  return 2;
}

static const char *check_path(lua_State *L, int index) { return luaL_checkstring(L, index); }

/* (path, with hashes, only the files at its top): its manifest; or nil, why not, and whether it is
 * missing. */
static int manifest(lua_State *L) {
  const char *path = check_path(L, 1);
  mw_survey survey = {.hashes = lua_toboolean(L, 2), .is_shallow = lua_toboolean(L, 3)};
  mw_parcel *parcel = mw_parcel_take(L, &mw_state_of(L)->codec);
  bool made = mw_manifest_make(&survey, path, &parcel->bytes);
  if (made)
    mw_push_slice(L, mw_buf_slice(&parcel->bytes));
  else
    lua_pushnil(L);
  mw_parcel_return(L, &mw_state_of(L)->codec, -2);
  if (made) return 1;
  lua_pushstring(L, survey.problem);
  lua_pushboolean(L, survey.is_missing);
  return 3;
}

static int remember(lua_State *L) {
  mw_manifest_remember(check_path(L, 1), mw_check_slice(L, 2));
  return 0;
}

/* (path): its kind as in a manifest or "?", its size, and when it was modified and last used. */
static int look(lua_State *L) {
  struct stat facts;
  if (stat(check_path(L, 1), &facts) != 0) return 0;
  mode_t mode = facts.st_mode;
  lua_pushstring(L, S_ISDIR(mode) ? "d" : !S_ISREG(mode) ? "?" : mode & S_IXUSR ? "x" : "f");
  lua_pushinteger(L, facts.st_size);
  lua_pushinteger(L, facts.st_mtim.tv_sec);
  lua_pushnumber(L, (double)facts.st_atim.tv_sec + (double)facts.st_atim.tv_nsec / 1e9);
  return 4;
}

/* (path, seconds): makes that the time of its modification, and now that of its use. */
static int stamp(lua_State *L) {
  struct timespec times[] = {{0, UTIME_NOW}, {(time_t)luaL_checkinteger(L, 2), 0}};
  return push_outcome(L, utimensat(AT_FDCWD, check_path(L, 1), times, 0) == 0 ? 0 : errno);
}

static int free_space(lua_State *L) {
  struct statvfs facts;
  if (statvfs(check_path(L, 1), &facts) != 0) return push_outcome(L, errno);
  lua_pushinteger(L, (lua_Integer)facts.f_bavail * (lua_Integer)facts.f_frsize);
  return 1;
}

static int make_folders(lua_State *L) { return push_outcome(L, mw_make_folders(check_path(L, 1))); }

static int remove_tree(lua_State *L) { return push_outcome(L, mw_remove_tree(check_path(L, 1))); }

/* (from, to, whether it can be run) */
static int copy(lua_State *L) {
  return push_outcome(L, mw_copy_file(check_path(L, 1), check_path(L, 2), lua_toboolean(L, 3)));
}

/* As `copy`, but `from` need not stay. A file that is reached by a link may be anyone's, and does.
 */
static int move(lua_State *L) {
  const char *from = check_path(L, 1), *to = check_path(L, 2);
  char real[PATH_MAX];
  struct stat facts;
  bool is_own = realpath(from, real) && strcmp(real, from) == 0 && stat(from, &facts) == 0 &&
                facts.st_nlink == 1;
  return is_own && mw_move_file(from, to, lua_toboolean(L, 3)) == 0 ? push_outcome(L, 0) : copy(L);
}

static int real_path(lua_State *L) {
  char real[PATH_MAX];
  if (!realpath(check_path(L, 1), real)) return push_outcome(L, errno);
  lua_pushstring(L, real);
  return 1;
}

/* (path, offset, bytes, whether it can be run) */
static int write_part(lua_State *L) {
  return push_outcome(L, mw_write_part(check_path(L, 1), (uint64_t)luaL_checkinteger(L, 2),
                                       mw_check_slice(L, 3), lua_toboolean(L, 4)));
}

/* (parent): a claim on a fresh folder there, and its path. */
static int claim(lua_State *L) {
  const char *parent = check_path(L, 1);
  mw_claim *folder = lua_newuserdatauv(L, sizeof *folder, 0);
  folder->lock = -1;
  luaL_setmetatable(L, CLAIM);
  int error = mw_claim_folder(folder, parent);
  if (error) return push_outcome(L, error);
  lua_pushstring(L, folder->path);
  return 2;
}

static int release_claim(lua_State *L) {
  mw_claim_release(luaL_checkudata(L, 1, CLAIM));
  return 0;
}

/* (path): waits until no other process has it. */
static int lock(lua_State *L) {
  const char *path = check_path(L, 1);
  int *fd = lua_newuserdatauv(L, sizeof *fd, 0);
  *fd = -1;
  luaL_setmetatable(L, LOCK);
  struct stat facts;
  int tries = 1000; /* some disks count no links */
  do {              /* the last holder may have removed the file */
    mw_close(fd);
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*fd < 0) return push_outcome(L, errno);
    while (flock(*fd, LOCK_EX) != 0 && errno == EINTR) continue;
  } while (fstat(*fd, &facts) == 0 && facts.st_nlink == 0 && --tries > 0);
  return 1;
}

static int release_lock(lua_State *L) {
  mw_close(luaL_checkudata(L, 1, LOCK));
  return 0;
}

static int new_shipment(lua_State *L) {
  mw_shipment *shipment = lua_newuserdatauv(L, sizeof *shipment, 0);
  *shipment = (mw_shipment){0};
  luaL_setmetatable(L, SHIPMENT);
  return 1;
}

static int draft(lua_State *L) {
  char path[PATH_MAX];
  int error = mw_shipment_draft(luaL_checkudata(L, 1, SHIPMENT), check_path(L, 2), path);
  if (error) return push_outcome(L, error);
  lua_pushstring(L, path);
  return 1;
}

static int commit(lua_State *L) {
  const char *failed = "";
  mw_shipment *shipment = luaL_checkudata(L, 1, SHIPMENT);
  int error = mw_shipment_commit(shipment, &failed);
  if (!error) mw_push_slice(L, mw_buf_slice(&shipment->refuges));
  if (!error) return 1;
  lua_pushnil(L);
  lua_pushfstring(L, "%s: %s", failed, strerror(error));
  return 2;
}

static int drop_shipment(lua_State *L) {
  mw_shipment_drop(luaL_checkudata(L, 1, SHIPMENT));
  return 0;
}

void mw_open_files(lua_State *L) {
  static const luaL_Reg claims[] = {
      {"__gc", release_claim}, {"__close", release_claim}, {NULL, NULL}};
  static const luaL_Reg locks[] = {{"__gc", release_lock}, {"__close", release_lock}, {NULL, NULL}};
  static const luaL_Reg shipments[] = {{"draft", draft},
                                       {"commit", commit},
                                       {"__gc", drop_shipment},
                                       {"__close", drop_shipment},
                                       {NULL, NULL}};
  static const luaL_Reg functions[] = {{"manifest", manifest},
                                       {"remember", remember},
                                       {"look", look},
                                       {"stamp", stamp},
                                       {"free_space", free_space},
                                       {"make_folders", make_folders},
                                       {"remove", remove_tree},
                                       {"copy", copy},
                                       {"move", move},
                                       {"real_path", real_path},
                                       {"write", write_part},
                                       {"claim", claim},
                                       {"lock", lock},
                                       {"shipment", new_shipment},
                                       {NULL, NULL}};
  mw_define_type(L, CLAIM, "Claim", claims);
  mw_define_type(L, LOCK, "Lock", locks);
  mw_define_type(L, SHIPMENT, "Shipment", shipments);
  lua_newtable(L);
  mw_define_functions(L, functions);
  lua_setfield(L, -2, "files");
}
