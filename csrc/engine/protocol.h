/* What a master and a worker say over a link. Numbers are varints unless a width is given; a slice
 * is a size and that many bytes. Values are in the codec's format, which the engine never reads.
 *
 *   message = type:u8 size:u32 body
 *   task    = timeout:f64, attempt, stream, callee, count, needs, arguments:slice, count, inputs
 *   input   = argument's position, then the number of an open submission, or 0, outcome:u8, slice
 *
 * A frame is one run of a task that has tasks of its own, and is named by a random u64. Its context
 * is the visit that it runs under, or 0 for the worker's span.
 */
#ifndef MW_ENGINE_PROTOCOL_H
#define MW_ENGINE_PROTOCOL_H

#include <stdatomic.h>

#include "base/bytes.h"

enum { MW_PROTOCOL_VERSION = 2 };

typedef enum {
  /* From the master. A worker's Lua thread obeys these in order. */
  MW_WELCOME =
      1,      /* worker, heartbeat:f64, largest value, is_remote:u8, its host's number,
               * seconds between reports:f64, from which a task is timed alone:f64, site:slice */
  MW_BLOB,    /* id, count, the ids of its needs, bytes */
  MW_DROP,    /* id */
  MW_CONTROL, /* verb:slice, then the ids of blobs that hold its arguments; 0 is nil */
  /* ticket, first, count, timeout:f64, attempt, stream, callee, count, needs, count,
   * dependencies, a slice of arguments for each task;
   * dependency = argument's position, then a blob's id, or 0 and a slice */
  MW_SPAN,
  /* For the span that follows: an id:u64, this worker's rank:u32, and for each member its host:u32,
   * then its site and its address, each after a size:u32 */
  MW_ROSTER,
  MW_RELEASE, /* an actor:u64 that has ended */
  /* From the master, obeyed on arrival. */
  /* Asks for spare tasks: the era of the offer, the least context, how many workers idle or 0 for
   * just one task, and the ids of large blobs that the master keeps until the era ends */
  MW_WANT,
  /* A task to run outside the spans: its number, the frame:u64 that must be waiting for it or 0,
   * the actor:u64 whose method it is, or MW_NO_ACTOR if it has neither, or else 0, a task */
  MW_VISIT,
  MW_RECALL, /* nothing */
  MW_STOP,   /* ticket, grace:f64 */
  MW_BOUND,  /* id, generation, maximizes:u8, name:slice, a state as in bound.h */
  /* In a post, obeyed on arrival. */
  MW_LETTER,   /* bytes for the task */
  MW_RESPONSE, /* also without one: how many requests the worker has made, and the answer to the
                  last, as in request.h */
  /* From the master, and taken out by the worker's station. */
  MW_SUPPLY, /* the id of a blob that the station has, and is to put here */
  MW_KEYS,   /* ticket, first, then the checkpoint's key for each task of that span */

  /* From a worker. */
  MW_HELLO,   /* version, pid, host:slice */
  MW_REPLY,   /* to a control that wants one: succeeded:u8, then a text if not, or for a
               * benchmark its score:f64 and its value */
  MW_RESULTS, /* ticket:u32 first:u16 count:u16 seconds:f64, a slice for each task */
  MW_FAILED,  /* ticket, task, mw_fault:u8, seconds:f64, a value or nothing */
  MW_RETURN,  /* ticket, task, last ticket: what it gives back after a recall */
  MW_OFFER,   /* a bound's id, a state */
  MW_REQUEST, /* the running task's ticket or 0, a request as in request.h */
  MW_POST,    /* another worker's address:slice, and a message for it; see uplink.h */
  MW_RESTART, /* it has a task that only killing will end: its page's word */
  MW_SPARE,   /* its era, how many tasks it could give away, whether this ends an answer:u8 */
  /* number, mw_role:u8, frame or actor:u64, ticket, context, retries, max_crashes, name:slice,
   * groups:slice, is_foreign:u8, permit:slice, a task. Its blobs have come by MW_BLOB or MW_ALIAS,
   * and go by MW_DROP. */
  MW_SUBMIT,
  MW_ALIAS,   /* an id of its own, and the master's for an equal blob */
  MW_FORGET,  /* nothing: an era ends, and with it its offer and its blobs */
  MW_WAITING, /* the frame:u64 that has nothing to do but wait, MW_NO_FRAME, or 0 when that is over
               */
  MW_DISMISS, /* an actor:u64 that is to end after the calls made so far */

  /* Either way, about a submission or a visit. */
  MW_OUTCOME, /* number, an mw_outcome or mw_return:u8, is_final:u8, results, a record or a value */
  MW_WITHDRAW /* number: it is no longer wanted, or its outcome has been received */
} mw_message;

typedef enum { MW_CHILD, MW_CONSTRUCTOR, MW_METHOD, MW_BYSTANDER } mw_role;
/* The task has not run. After a refusal, it must not be given away again. */
typedef enum { MW_RETURNED = 0x80, MW_REFUSED } mw_return;
enum { MW_NO_FRAME = 1, MW_NO_ACTOR = 2 }; /* an actor's id is odd */
/* Blobs from this size on are worth an alias. */
enum { MW_LARGE_BLOB = 2048 };

typedef enum { MW_FAULT_ERROR, MW_FAULT_FINAL, MW_FAULT_TIMEOUT } mw_fault;

/* A local worker is started with these descriptors, and in this variable "SESSION FOLDER" if it is
 * to dial the socket in that folder, or "SESSION+FOLDER" if its lifeline begins with an invitation
 * to shared memory. */
#define MW_WORKER_VARIABLE "MW_WORKER"
enum {
  MW_LIFELINE_FD = 3, /* a byte means: leave; the end means that the master is dead */
  MW_PAGE_FD = 4,
  MW_FOLDER_MAX = 96 /* with the socket's name, below the 108 bytes that abort nanomsg */
};

/* Shared between a worker and its supervisor, who reads it after a crash. */
typedef struct {
  /* ticket << 32 | the highest visit taken:u16 << 16 | MW_PAGE_IN_USE | task */
  _Atomic uint64_t running;
} mw_page;

enum { MW_PAGE_IN_USE = 1 << 15 };

enum { MW_MESSAGE_HEAD = 5 };

/* Returns the mark to pass to mw_message_end. */
static inline size_t mw_message_begin(mw_buf *out, mw_message type) {
  size_t mark = out->size;
  mw_put_fixed(out, type, MW_MESSAGE_HEAD);
  return mark;
}

static inline void mw_message_end(mw_buf *out, size_t mark) {
  if (!out->failed) mw_store_fixed(out->data + mark + 1, out->size - mark - MW_MESSAGE_HEAD, 4);
}

static inline mw_message mw_message_read(mw_reader *in, mw_reader *body) {
  mw_message type = (mw_message)mw_get_byte(in);
  *body = mw_read(mw_get(in, mw_get_fixed(in, 4)));
  return type;
}

#endif
