/* What a running task can ask of its master, one thing at a time, and the answers.
 *
 *   request = verb:u8 index:u32 goes_on:u8, then as below; a name ends in a zero byte
 *   answer  = mw_answer:u8, then what was asked for, or a text that says why not
 *
 * A request names no path on the master. It has an index into its task's permit, from 0, and names
 * below that entry. `goes_on` says that the next request will be for more of the same file.
 *
 *   permit = count:u32, an offset:u32 for each entry, the entries
 *   entry  = 'i' input | 'o' output | 'l' an output folder whose files join what is there
 *          | 'g' a folder that gathers files at its top | 'k' host:u32 token; then 0x00
 */
#ifndef MW_ENGINE_REQUEST_H
#define MW_ENGINE_REQUEST_H

#include "engine/library.h"
#include "store/shipment.h"

typedef enum {
  MW_ASK_MODULE = 1, /* a Lua module's name; gives its file as a name, and its text */
  MW_ASK_LEAVE,    /* nothing; it succeeds if the task's result is still wanted from this worker */
  MW_ASK_MANIFEST, /* nothing; gives an input's */
  MW_ASK_READ,     /* name, offset:u64, size:u32; gives bytes of an input or of a kept file */
  MW_ASK_WRITE, /* the name of an output in an 'l' or 'g' folder, a name below the output, a kind as
                 * in a manifest, offset:u64, bytes */
  MW_ASK_COMMIT /* nothing; puts what has been written in place, and gives the refuges */
} mw_verb;

typedef enum { MW_GRANTED, MW_DENIED, MW_MISSING } mw_answer;

enum { MW_LARGEST_READ = 4 << 20 };

/* Where a host keeps the files that stay on it, below its workers' folder. */
#define MW_KEPT_FOLDER "kept"

/* These append an answer. They take no lock, and may take long. */
void mw_answer_with(mw_buf *out, mw_answer answer, const char *text);
/* `in` is at the fields of the verb. */
void mw_answer_module(mw_buf *out, mw_library *library, const char *search_path, mw_reader *in);
void mw_answer_manifest(mw_buf *out, const char *path, const _Atomic bool *stop);
void mw_answer_read(mw_buf *out, const char *root, mw_reader *in);
void mw_answer_write(mw_buf *out, mw_shipment *shipment, const char *path, char entry,
                     mw_reader *in);
void mw_answer_commit(mw_buf *out, mw_shipment *shipment);

/* False if the token is no plain name, or the host has no folder. */
bool mw_kept_path(char path[PATH_MAX], const char *folder, const char *token);

#endif
