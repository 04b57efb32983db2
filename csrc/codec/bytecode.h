/* Reading what lua_dump writes in Lua 5.4. Only for bytecode that this process has just dumped. */
#ifndef MW_CODEC_BYTECODE_H
#define MW_CODEC_BYTECODE_H

#include "base/bytes.h"

/* Appends each name that the function or one inside it looks up or sets in its upvalue number
 * `environment`, counted from 0: as a slice, and then as a byte whether it is set. A name may come
 * more than once. False if the bytecode is not understood. */
bool mw_bytecode_globals(mw_slice bytecode, unsigned environment, mw_buf *names);
/* Appends to `essence` all that affects what the code does, which is no line number and no local's
 * name; and to `required`, as slices, each string that it seems to pass to `require`. */
bool mw_bytecode_essence(mw_slice bytecode, mw_buf *essence, mw_buf *required);

#endif
