#define _GNU_SOURCE /* NOLINT: copy_file_range, flock */
#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "os/system.h"

enum { PIECE = 128 << 10, MOST_TRIES = 100 };

int mw_join_path(char path[PATH_MAX], const char *folder, const char *name) {
  int size = snprintf(path, PATH_MAX, "%s%s%s", folder, *name ? "/" : "", name);
  return size >= 0 && size < PATH_MAX ? 0 : ENAMETOOLONG;
}

bool mw_is_plain_name(const char *name) {
  for (;; name++) {
    size_t size = strcspn(name, "/");
    if (size <= 2 && strspn(name, ".") == size) return false;
    name += size;
    if (!*name) return true;
  }
}

static int make_folder(const char *path) {
  struct stat facts;
  if (mkdir(path, 0777) == 0) return 0;
  int error = errno;
  if (error == ENOENT || stat(path, &facts) != 0) return error;
  return S_ISDIR(facts.st_mode) ? 0 : ENOTDIR;
}

int mw_make_folders(const char *path) {
  int error = make_folder(path);
  char above[PATH_MAX];
  if (error != ENOENT || mw_join_path(above, path, "") != 0 || !*path) return error;
  for (char *slash = above; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    error = make_folder(above);
    *slash = '/';
    if (error) return error;
  }
  return make_folder(path);
}

static bool is_dots(const char *name) { return strcmp(name, ".") == 0 || strcmp(name, "..") == 0; }

/* A task may have left a folder that cannot be written. Its depth is bounded by the descriptors. */
static int remove_at(int parent, const char *name) { /* NOLINT(misc-no-recursion) */
  if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) return 0;
  int error = errno;
  if (error != EISDIR && error != EPERM) return error;
  if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT) return 0;
  if (errno == ENOTDIR) return error;
  fchmodat(parent, name, S_IRWXU, 0);
  int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  DIR *folder = fd < 0 ? NULL : fdopendir(fd);
  if (!folder) mw_close(&fd);
  for (const struct dirent *entry; folder && (entry = readdir(folder));)
    if (!is_dots(entry->d_name)) remove_at(dirfd(folder), entry->d_name);
  if (folder) closedir(folder);
  return unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT ? 0 : errno;
}

int mw_remove_tree(const char *path) { return remove_at(AT_FDCWD, path); }

int mw_list_folder(const char *path, mw_buf *names) {
  DIR *folder = opendir(path);
  if (!folder) return errno;
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (!is_dots(entry->d_name)) mw_put(names, entry->d_name, strlen(entry->d_name) + 1);
  closedir(folder);
  return names->failed ? ENOMEM : 0;
}

static int create(const char *path, bool runs) {
  return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, runs ? 0777 : 0666);
}

/* A shared disk may tell of a failed write only now. */
static int finish(int fd, int error) { return close(fd) != 0 && !error ? errno : error; }

static int copy_contents(int from, int to) {
#ifdef __linux__
  /* It may share the blocks. If it stops short for any reason, plain reads go on from there. */
  while (copy_file_range(from, NULL, to, NULL, 1 << 30, 0) > 0) continue;
#endif
  uint8_t *piece = mw_malloc(PIECE);
  int error = piece ? 0 : ENOMEM;
  for (ssize_t size = 1; !error && size != 0;) {
    size = read(from, piece, PIECE);
    if (size < 0 ? errno != EINTR : !mw_write_all(to, piece, (size_t)size)) error = errno;
  }
  free(piece);
  return error;
}

static int create_anew(const char *path, bool runs) {
  int fd = create(path, runs);
  return fd < 0 && errno == EEXIST && unlink(path) == 0 ? create(path, runs) : fd;
}

int mw_copy_file(const char *from, const char *to, bool runs) {
  int source = open(from, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (source < 0) return errno;
  int target = create_anew(to, runs);
  int error = target < 0 ? errno : finish(target, copy_contents(source, target));
  close(source);
  return error;
}

/* A new file shows the mask, which cannot be read without setting it for every thread. */
int mw_move_file(const char *from, const char *to, bool runs) {
  struct stat facts;
  int fd = create_anew(to, runs);
  if (fd < 0) return errno;
  int error = finish(fd, fstat(fd, &facts) == 0 ? 0 : errno);
  if (!error && (unlink(to) != 0 || chmod(from, facts.st_mode & 0777) != 0)) error = errno;
  return error ? error : rename(from, to) == 0 ? 0 : errno;
}

int mw_exchange(const char *one, const char *other) {
#ifdef RENAME_EXCHANGE
  if (renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_EXCHANGE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS && errno != EPERM) return errno;
#endif
  (void)one, (void)other;
  return ENOTSUP;
}

int mw_read_part(const char *path, uint64_t offset, size_t size, mw_buf *out) {
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  int error = fd < 0 ? errno : mw_buf_reserve(out, size) ? 0 : ENOMEM;
  for (ssize_t got = 1; !error && size > 0 && got != 0;) {
    got = pread(fd, out->data + out->size, size, (off_t)offset);
    if (got < 0 && errno != EINTR) error = errno;
    if (got <= 0) continue;
    out->size += (size_t)got;
    offset += (size_t)got;
    size -= (size_t)got;
  }
  mw_close(&fd);
  return error;
}

int mw_write_part(const char *path, uint64_t offset, mw_slice bytes, bool runs) {
  int fd = offset == 0 ? create(path, runs) : open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
  if (fd < 0) return errno;
  bool written =
      lseek(fd, (off_t)offset, SEEK_SET) >= 0 && mw_write_all(fd, bytes.data, bytes.size);
  return finish(fd, written ? 0 : errno);
}

static int open_folder(const char *path) {
  return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Where a disk has no locks, nothing is removed. */
static void remove_unclaimed(const char *parent) {
  mw_buf names = {0};
  char path[PATH_MAX];
  if (mw_list_folder(parent, &names) != 0) names.size = 0;
  for (size_t at = 0; at < names.size; at += strlen((char *)names.data + at) + 1) {
    int fd = mw_join_path(path, parent, (char *)names.data + at) == 0 ? open_folder(path) : -1;
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0) mw_remove_tree(path);
    mw_close(&fd);
  }
  mw_buf_free(&names);
}

/* Others may remove the parent, or the new folder before it is locked; that gives ENOENT. */
static int try_claim(mw_claim *claim, const char *parent) {
  int error = mw_make_folders(parent);
  if (!error) error = mw_join_path(claim->path, parent, "XXXXXX");
  if (error) return error == EEXIST ? ENOENT : error;
  if (!mkdtemp(claim->path)) return errno;
  if ((claim->lock = open_folder(claim->path)) < 0) {
    error = errno;
    rmdir(claim->path);
    return error;
  }
  bool is_taken = flock(claim->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (!is_taken && access(claim->path, F_OK) == 0) return 0;
  mw_close(&claim->lock);
  return ENOENT;
}

int mw_claim_folder(mw_claim *claim, const char *parent) {
  claim->lock = -1;
  remove_unclaimed(parent);
  int error = ENOENT;
  for (int i = 0; i < MOST_TRIES && error == ENOENT; i++) error = try_claim(claim, parent);
  if (error) rmdir(parent);
  return error;
}

void mw_claim_release(mw_claim *claim) {
  if (claim->lock < 0) return;
  mw_remove_tree(claim->path);
  mw_close(&claim->lock);
  *strrchr(claim->path, '/') = '\0';
  rmdir(claim->path);
}
