/* What the libFuzzer targets share. They are one program:
 *
 *   fuzz --list                                  names each target, and its runs in the short round
 *   fuzz --target=NAME FILE...                   repeats these inputs
 *   fuzz --target=NAME --seeds=FOLDER FOLDER...  writes the target's seeds there, and fuzzes
 *
 * Any other argument is libFuzzer's. Time and random bytes are the program's own, so that an input
 * does the same every time. */
#ifndef MW_SPEC_FUZZ_H
#define MW_SPEC_FUZZ_H

#include <lua.h>

#include "base/bytes.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

/* Declares `wrap_NAME`, to which the linker sends all calls of NAME, and `real_NAME`. */
#define WRAP(name)                                                                                 \
  __typeof__(name) wrap_##name __asm__("__wrap_" #name), real_##name __asm__("__real_" #name)

typedef struct {
  const char *name;
  void (*prepare)(void); /* gives its seeds to `add_seed` */
  void (*run)(mw_slice input);
  unsigned short_runs;
  const char *const *cases; /* ends with NULL; fuzzing fails unless it reaches each */
} target;

extern const target CODEC, BYTECODE, GLOBALS, JOURNAL, HISTORY, LINK, RING, MESSAGES, HANDSHAKE,
    BEACON;

_Noreturn void fail(const char *file, int line, const char *what);
void reach(const char *name);
void add_seed(mw_slice input);
/* Seeds that are programs for a target, and not bytes of a format, can be drawn at random. */
void add_random_seeds(unsigned count, size_t size);
/* A copy with no spare room around it, so that AddressSanitizer sees any read past its end. */
mw_slice exact_copy(mw_slice bytes);
void free_copy(mw_slice copy);
bool contains(mw_slice whole, mw_slice part);

/* What mw_clock gives. Like the random bytes, it starts again for each input. */
extern double fake_time;
void restart_world(void);

/* An empty folder's file of this name. The folder is removed at exit. */
const char *scratch_path(const char *name);
void write_file(const char *path, mw_slice bytes);

/* With the standard libraries, and mw.core ready to be required. */
lua_State *open_lua(void);
/* All that Lua has asked for, whether or not it has been freed since. */
extern size_t lua_allocated;
/* As lua_call, but an error is a finding. */
void call_lua(lua_State *L, int arguments, int results);
/* Appends the bytecode. */
void compile(lua_State *L, mw_slice source, bool strips, mw_buf *out);

#endif
