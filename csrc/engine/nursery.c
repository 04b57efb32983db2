#include "engine/nursery.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/lifeline.h"
#include "os/files.h"
#include "os/system.h"

/* Short of descriptors, nanomsg aborts as it opens a socket and spins as it accepts a worker. */
enum { DESCRIPTORS_TO_LISTEN = 8, DESCRIPTORS_TO_START = 16 };

char **mw_split_words(mw_slice words) {
  size_t count = 0;
  for (size_t i = 0; i < words.size; i++) count += words.data[i] == 0;
  char **list = mw_calloc(1, (count + 1) * sizeof *list + words.size);
  if (!list) return NULL;
  char *word = memcpy(list + count + 1, words.data, words.size);
  for (size_t i = 0; i < count; i++, word += strlen(word) + 1) list[i] = word;
  return list;
}

static bool replace_text(char **place, const char *text) {
  char *copy = mw_strdup(text);
  if (!copy) return false;
  free(*place);
  *place = copy;
  return true;
}

bool mw_nursery_set_paths(mw_nursery *n, const char *path, const char *cpath) {
  return replace_text(&n->path, path) && replace_text(&n->cpath, cpath);
}

bool mw_nursery_make_folder(mw_nursery *n) {
  return n->folder[0] || mw_private_folder(n->folder, sizeof n->folder);
}

void mw_nursery_withdraw(mw_nursery *n) {
  if (n->folder[0] && mw_socket_folder_remove(n->folder)) n->folder[0] = '\0';
}

int mw_nursery_listen(mw_nursery *n) {
  if (n->transport) return 0;
  if (!mw_make_room_for_descriptors(DESCRIPTORS_TO_LISTEN)) return EMFILE;
  bool has_folder = mw_nursery_make_folder(n);
  if (has_folder && !n->wants_socket) n->transport = mw_shm_listen();
  n->has_socket = has_folder && !n->transport;
  if (n->has_socket) {
    char address[MW_ADDRESS_MAX];
    mw_socket_address(n->folder, address);
    n->transport = mw_nanomsg_listen(address);
  }
  int error = n->transport ? 0 : errno;
  if (error) mw_nursery_withdraw(n);
  return error;
}

int mw_nursery_start(const mw_nursery *n, mw_child *child, uint64_t session, size_t newborn) {
  if (!mw_make_room_for_descriptors(DESCRIPTORS_TO_START + newborn)) return EMFILE;
  return mw_child_start(child, &(mw_launch){n->command, n->path, n->cpath, n->folder, session,
                                            n->has_socket ? NULL : n->transport});
}

void mw_nursery_stop_listening(mw_nursery *n) {
  if (!n->transport) return;
  n->transport->close(n->transport);
  n->transport = NULL;
  mw_nursery_withdraw(n);
}

void mw_nursery_free(mw_nursery *n) {
  mw_nursery_stop_listening(n);
  if (n->folder[0]) mw_remove_tree(n->folder);
  free(n->command);
  free(n->path);
  free(n->cpath);
  *n = (mw_nursery){0};
}
