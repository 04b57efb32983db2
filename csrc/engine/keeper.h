/* Saving failed tasks, each in a file with all that it needs to run again.
 *
 *   file  = "\x1bMWTASK" format:u8 entry* checksum:16, a BLAKE2b of all before it
 *   entry = size:u8 name, size:u64 value
 *
 * Numbers are little-endian, and u64 unless they say otherwise. A reader passes over a name that it
 * does not know. Those with * may repeat, and those with ? may be absent.
 *
 *   about      a JSON object, with the fields of a failure in the log
 *   identity   whatever the owner has given
 *   task       attempt, its random stream or 0, its worker's id or 0, timeout:f64
 *   generator? the state of math.random as it began, if it had no stream
 *   classes?   those that are registered, from an inline pool, which has no context
 *   site       of its worker
 *   blob*      id, a count, the ids that it needs, and a message of the codec. Those ids are
 *              lower, but for INT64_MAX, which is the anchor's
 *   callee     a blob's id; and so are init?, data? and context?
 *   arguments  a count, the ids that they need, and a message
 *   input*     an argument's position, and the results that take its place
 *   group*     the ids of its name and of its value, or 0
 *   bound*     id, size:u8 name, a state as in bound.h
 *   module*    its name, a zero byte, its file's name, a zero byte, its text
 */
#ifndef MW_ENGINE_KEEPER_H
#define MW_ENGINE_KEEPER_H

#include "engine/master.h"

enum { MW_SAVED_TASK_SUM = 16 };

typedef struct {
  const char *folder;      /* made when it is first needed */
  const char *search_path; /* for modules, unless the workers have one */
  mw_slice identity;
  uint64_t most; /* files */
  /* Appends the modules that a blob asks for by name, as slices, if it is a function's code. */
  void (*find_required)(mw_slice blob, mw_buf *names);
} mw_keeping;

/* For the owner; it takes the lock. False when memory runs out. */
bool mw_keeper_open(mw_master *m, const mw_keeping *settings);

#endif
