/* Inquiries: looking at a live master, or cancelling its tasks, from another process. They come
 * through its hatch, or as MW_INQUIRY from whoever holds the key of one that listens.
 *
 *   inquiry = 'I' (who it is) | 'S' (its status) | 'C' (cancel the run) | 'T' and a task's name
 *   answer  = a JSON object; docs/status.md has the fields
 */
#ifndef MW_ENGINE_INQUIRY_H
#define MW_ENGINE_INQUIRY_H

#include "engine/master.h"
#include "net/secret.h"

/* For a master's owner; they take the lock. */
/* `identity` is a JSON object, whose members begin each answer. May be repeated. Without memory or
 * a descriptor the master goes on unseen. */
void mw_inquiries_open(mw_master *m, mw_slice identity);
/* Follows MW_NEWS_ASKED with what only the owner knows: a JSON object with more members, and a JSON
 * array of more tasks that wait. */
void mw_inquiries_answer(mw_master *m, mw_slice members, mw_slice waiting);

typedef struct {
  const char *hatch;  /* of a local master; or else empty, and: */
  mw_slice addresses; /* as for mw_dialler_add_all; if empty, it is found by its name */
  const char *name;
  mw_secret key;
  double patience;
} mw_whom;

/* Appends the answer, or else returns false and appends why there is none, which is nothing if
 * there is no such master. */
bool mw_inquire(const mw_whom *whom, mw_slice inquiry, mw_buf *answer);

#endif
