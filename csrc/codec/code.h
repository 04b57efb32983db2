/* A function's code, apart from its upvalues. It is a handle, shared by all closures of the same
 * source text, whose blob holds a checksum and the bytecode. */
#ifndef MW_CODEC_CODE_H
#define MW_CODEC_CODE_H

#include "codec/codec.h"

/* The handle's user values. The list of names has at [0] the number of the _ENV upvalue, and true
 * under each name that the code assigns to. */
enum { MW_CODE_GLOBALS = 1, MW_CODE_STRING };

/* Pushes the code of the Lua function at `index`, and notes it in MW_KNOWN. */
void mw_code_push(lua_State *L, mw_codec *codec, int index);
/* Pushes, for the same, its list of names, the digest of its code with no line numbers, and the
 * list of the modules that it may require. */
void mw_code_push_essence(lua_State *L, mw_codec *codec, int index);
/* Lua does not verify bytecode, and damaged bytecode can crash it. */
bool mw_code_is_intact(mw_slice code);
/* Pushes a closure of it with fresh upvalues. */
void mw_code_load(lua_State *L, mw_slice code);

#endif
