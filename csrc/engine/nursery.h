/* What a master or a station needs to start workers on its own machine, and to hear them. */
#ifndef MW_ENGINE_NURSERY_H
#define MW_ENGINE_NURSERY_H

#include "engine/child.h"
#include "net/transport.h"

/* All zeros is empty. */
typedef struct {
  char **command, *path, *cpath;
  char folder[MW_FOLDER_MAX];
  mw_transport *transport; /* NULL while it is not listening */
  bool wants_socket;       /* otherwise that is only for a system with no memory to share */
  bool has_socket;
} mw_nursery;

/* Makes a list that ends with NULL out of words that each end in a zero byte. It is one allocation,
 * or NULL. */
char **mw_split_words(mw_slice words);
/* Lua's search paths for workers to start with. False without memory. */
bool mw_nursery_set_paths(mw_nursery *n, const char *path, const char *cpath);
/* It holds the socket, and the files of the workers. False with the cause in errno. */
bool mw_nursery_make_folder(mw_nursery *n);
/* These return 0 or an errno value. */
int mw_nursery_listen(mw_nursery *n);
/* `newborn` is how many workers have yet to greet, with this one. */
int mw_nursery_start(const mw_nursery *n, mw_child *child, uint64_t session, size_t newborn);
/* Removes the socket's name, and the folder if that is then empty. Those who have dialled stay. */
void mw_nursery_withdraw(mw_nursery *n);
void mw_nursery_stop_listening(mw_nursery *n);
void mw_nursery_free(mw_nursery *n);

#endif
