/* A live best value with its witness. The master has the true one and each worker a copy; an
 * improvement to any of them spreads to the others. It lasts as long as its master or agent. */
#ifndef MW_ENGINE_BOUND_H
#define MW_ENGINE_BOUND_H

#include "base/blob.h"
#include "base/map.h"
#include "engine/duty.h"

/* A Lua number. As bytes: is_integer:u8, then an i64 or f64. */
typedef struct {
  bool is_integer;
  uint64_t bits;
} mw_number;

typedef struct mw_bound mw_bound;

struct mw_bound {
  uint64_t id; /* random, so that no other pool has it */
  bool maximizes;
  mw_duty *duty;
  /* Passes on a change. It is called with the lock. */
  void (*publish)(mw_bound *bound);

  mw_number value;
  mw_blob *witness;    /* may be NULL */
  uint64_t generation; /* rises when the master replaces the value by any other */
  /* Rises with each change, so that a reader needs no lock to learn that there is none. */
  _Atomic uint64_t version;

  mw_blob *name;       /* in the checkpoint */
  uint64_t changed_at; /* on the master */
};

static inline long double mw_number_value(mw_number number) {
  double real;
  memcpy(&real, &number.bits, sizeof real);
  return number.is_integer ? (long double)(int64_t)number.bits : real;
}

static inline bool mw_bound_is_better(const mw_bound *bound, mw_number value, mw_number than) {
  return bound->maximizes ? mw_number_value(value) > mw_number_value(than)
                          : mw_number_value(value) < mw_number_value(than);
}

/* A bound gets its lasting name, and any value from earlier runs, when it is first reset again. */
static inline bool mw_bound_is_stored(const mw_bound *bound) { return bound->generation > 1; }

/* For the owner; they take the lock. */
/* `witness`, unless NULL, receives a blob to release, or NULL. */
mw_number mw_bound_read(mw_bound *bound, mw_blob **witness);
/* Returns whether it was an improvement. */
bool mw_bound_offer(mw_bound *bound, mw_number value, mw_blob *witness);

/* These need the lock. A state is a number, and then the witness as a message or nothing. */
void mw_bound_put_state(mw_buf *out, const mw_bound *bound);
/* Takes on the state if it is better, or in any case if `forced`. Returns whether it did; without
 * memory for the witness it marks `in` as failed. */
bool mw_bound_take_state(mw_bound *bound, mw_reader *in, bool forced);
/* Applies an MW_BOUND message to copies that are kept by id. NULL if it is malformed or memory runs
 * out; no copy is then added. */
mw_bound *mw_bound_follow(mw_map *copies, mw_reader *in);
/* Frees each bound, and the map. */
void mw_bound_free_all(mw_map *bounds);

#endif
