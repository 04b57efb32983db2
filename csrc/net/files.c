/* The transport through a shared folder. A frame is a file, which appears by a rename and is
 * removed by its reader. Each end has a box, a folder that only it reads.
 *
 *   FOLDER/to-master/ROUTE-NUMBER     FOLDER/to-ROUTE/ROUTE-NUMBER     FOLDER/.mw-lock
 *
 * Boxes are listed and not probed by name, since NFS remembers that a name was missing. */
#define _DEFAULT_SOURCE /* NOLINT: flock */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "net/transport.h"
#include "os/system.h"

#define LOCK_FILE ".mw-lock"

enum { WINDOW = 8, DIGITS = 16, NAME_BYTES = 2 * DIGITS + 2, PATH_BYTES = 64 };
/* An end looks again after a share of the time for which nothing has happened. */
static const double SHORTEST_PAUSE = 0.002, LONGEST_PAUSE = 0.2, PAUSE_SHARE = 0.1;

typedef struct {
  char text[NAME_BYTES];
} name;

typedef struct {
  mw_transport base;
  int folder, lock;
  mw_route route; /* 0 for the listener */
  uint64_t sent;
  mw_buf listed; /* names, the last to be read first */
  double active_at, listed_at;
  bool made_folder, has_complained;
  char path[];
} endpoint;

/* The box of the end with this route, or with a `file` the path to that. */
static const char *path_in(char path[PATH_BYTES], mw_route route, const char *file) {
  if (route)
    snprintf(path, PATH_BYTES, "to-%016" PRIx64 "/%s", route, file);
  else
    snprintf(path, PATH_BYTES, "to-master/%s", file);
  return path;
}

static DIR *open_listing(int folder, const char *path) {
  int fd = openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
  DIR *listing = fd < 0 ? NULL : fdopendir(fd);
  if (!listing) mw_close(&fd);
  return listing;
}

static bool is_hex(const char *text) { return strspn(text, "0123456789abcdef") == DIGITS; }

static bool is_frame(const char *file) {
  return strlen(file) == NAME_BYTES - 1 && is_hex(file) && is_hex(file + DIGITS + 1);
}

static void note_activity(endpoint *end) {
  end->active_at = mw_clock();
  end->base.pause = SHORTEST_PAUSE;
}

/* The frame is sent again, and the disk may recover, but the wait must not be silent. */
static void heed_failure(endpoint *end) {
  bool is_of_disk = errno == ENOSPC || errno == EDQUOT || errno == EIO || errno == EROFS;
  if (!is_of_disk || end->has_complained) return;
  end->has_complained = true;
  mw_say("messages cannot pass through '%s', and are tried again: %s", end->path, strerror(errno));
}

/* Frames are encrypted, so the folder's own permissions decide who takes part. */
static bool send_frame(mw_transport *self, mw_route route, mw_slice head, mw_slice body) {
  endpoint *end = (endpoint *)self;
  char file[NAME_BYTES + 1], draft[PATH_BYTES], path[PATH_BYTES];
  mw_route to = end->route ? 0 : route;
  snprintf(file, sizeof file, ".%016" PRIx64 "-%016" PRIx64, end->route | to, ++end->sent);
  int fd =
      openat(end->folder, path_in(draft, to, file), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (fd < 0) {
    heed_failure(end);
    return true;
  }
  fchmod(fd, 0644);
  bool written = mw_write_all(fd, head.data, head.size) && mw_write_all(fd, body.data, body.size);
  written &= close(fd) == 0;
  if (!written || renameat(end->folder, draft, end->folder, path_in(path, to, file + 1)) != 0) {
    heed_failure(end);
    unlinkat(end->folder, draft, 0);
  }
  note_activity(end);
  return true;
}

static int later_first(const void *a, const void *b) { return strcmp(b, a); }

static void list_box(endpoint *end) {
  char path[PATH_BYTES];
  DIR *box = open_listing(end->folder, path_in(path, end->route, ""));
  end->base.is_cut = !box && errno == ENOENT;
  if (!box) heed_failure(end);
  mw_buf_reset(&end->listed);
  for (const struct dirent *entry; box && (entry = readdir(box));)
    if (is_frame(entry->d_name)) mw_put(&end->listed, entry->d_name, sizeof(name));
  if (box) closedir(box);
  if (end->listed.size > 0)
    qsort(end->listed.data, end->listed.size / sizeof(name), sizeof(name), later_first);
}

static bool read_frame(endpoint *end, const char *file, mw_frame *frame) {
  char path[PATH_BYTES];
  struct stat facts;
  int fd = openat(end->folder, path_in(path, end->route, file),
                  O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
  bool fits = fd >= 0 && fstat(fd, &facts) == 0 && facts.st_size > 0 &&
              facts.st_size <= MW_REMOTE_FRAME_MAX;
  void *memory = fits ? mw_malloc((size_t)facts.st_size) : NULL;
  ssize_t size = memory ? read(fd, memory, (size_t)facts.st_size) : -1;
  if (fd < 0 || (memory && size < 0)) heed_failure(end);
  mw_close(&fd);
  /* One that stays would be read again at every look. */
  if (unlinkat(end->folder, path, 0) != 0 || size <= 0) {
    free(memory);
    return false;
  }
  *frame = (mw_frame){{memory, (size_t)size}, strtoull(file, NULL, 16), memory};
  return true;
}

/* A listing made while files appear may have a later one and lack an earlier, so a second follows.
 */
static bool receive_frame(mw_transport *self, mw_frame *frame) {
  endpoint *end = (endpoint *)self;
  double now = mw_clock();
  if (end->listed.size == 0 && now >= end->listed_at + self->pause / 2) {
    end->listed_at = now;
    list_box(end);
    if (end->listed.size > 0) list_box(end);
    self->pause = fmin(fmax((now - end->active_at) * PAUSE_SHARE, SHORTEST_PAUSE), LONGEST_PAUSE);
  }
  while (end->listed.size > 0) {
    end->listed.size -= sizeof(name);
    if (!read_frame(end, (const char *)end->listed.data + end->listed.size, frame)) continue;
    note_activity(end);
    return true;
  }
  return false;
}

static void release_frame(mw_frame *frame) { free(frame->memory); }

/* Removes the frames and drafts in a box that are from `sender`; for 0, all, and the box too. */
static void empty_box(const endpoint *end, mw_route owner, mw_route sender) {
  char path[PATH_BYTES];
  DIR *box = open_listing(end->folder, path_in(path, owner, ""));
  for (const struct dirent *entry; box && (entry = readdir(box));) {
    const char *file = entry->d_name + (entry->d_name[0] == '.');
    if (is_frame(file) && (!sender || strtoull(file, NULL, 16) == sender))
      unlinkat(dirfd(box), entry->d_name, 0);
  }
  if (box) closedir(box);
  if (!sender) unlinkat(end->folder, path, AT_REMOVEDIR);
}

static void forget_route(mw_transport *self, mw_route route) {
  empty_box((endpoint *)self, route, 0);
}

/* Also those of diallers that were killed. */
static void remove_all_boxes(const endpoint *end) {
  DIR *folder = open_listing(end->folder, ".");
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    if (strncmp(entry->d_name, "to-", 3) == 0 && is_hex(entry->d_name + 3))
      empty_box(end, strtoull(entry->d_name + 3, NULL, 16), 0);
  }
  if (folder) closedir(folder);
  empty_box(end, 0, 0);
}

static void close_endpoint(mw_transport *self) {
  endpoint *end = (endpoint *)self;
  if (end->route) {
    empty_box(end, 0, end->route);
    empty_box(end, end->route, 0);
  } else if (end->lock >= 0) {
    remove_all_boxes(end);
    unlinkat(end->folder, LOCK_FILE, 0);
  }
  mw_close(&end->lock);
  mw_close(&end->folder);
  if (end->made_folder) rmdir(end->path);
  mw_buf_free(&end->listed);
  free(end);
}

static bool make_box(const endpoint *end) {
  char path[PATH_BYTES];
  struct stat facts;
  if (fstat(end->folder, &facts) != 0) return false;
  if (mkdirat(end->folder, path_in(path, end->route, ""), S_IRWXU) != 0) return errno == EEXIST;
  return fchmodat(end->folder, path, facts.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO | S_ISGID), 0) ==
         0;
}

/* Some shared disks have no locks, and must serve all the same. */
static bool take_lock(endpoint *end) {
  end->lock = openat(end->folder, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (end->lock < 0) return false;
  if (flock(end->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
  mw_close(&end->lock);
  errno = EADDRINUSE;
  return false;
}

static mw_transport *open_endpoint(const char *folder, bool listening) {
  endpoint *end = mw_calloc(1, sizeof *end + strlen(folder) + 1);
  if (!end) return NULL;
  memcpy(end->path, folder, strlen(folder) + 1);
  end->base = (mw_transport){.send = send_frame,
                             .receive = receive_frame,
                             .release = release_frame,
                             .forget = forget_route,
                             .close = close_endpoint,
                             .read_fd = -1,
                             .write_fd = -1,
                             .window = WINDOW,
                             .largest = MW_REMOTE_FRAME_MAX,
                             .patience = 1,
                             .pause = SHORTEST_PAUSE};
  end->active_at = mw_clock();
  end->lock = -1;
  while (!listening && end->route == 0) randombytes_buf(&end->route, sizeof end->route);
  end->made_folder = listening && mkdir(folder, S_IRWXU) == 0;
  int unmade = listening && !end->made_folder && errno != EEXIST ? errno : 0;
  end->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (end->folder >= 0 && (!listening || take_lock(end)) && make_box(end)) return &end->base;
  int error = end->folder < 0 && unmade ? unmade : errno;
  close_endpoint(&end->base);
  errno = error;
  return NULL;
}

mw_transport *mw_files_listen(const char *folder) { return open_endpoint(folder, true); }

mw_transport *mw_files_dial(const char *folder) { return open_endpoint(folder, false); }
