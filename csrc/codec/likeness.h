/* A quick hash by which a later run knows values again. Like a digest, it depends on no table's
 * order, address or line number. Unlike one, it calls no Lua, takes bounded time, and may take two
 * large values for the same, so only estimates may rest on it. A change here disowns stored times.
 */
#ifndef MW_CODEC_LIKENESS_H
#define MW_CODEC_LIKENESS_H

#include "codec/codec.h"

/* Indices are absolute. */
uint64_t mw_likeness(lua_State *L, mw_codec *codec, int first, int count);
/* Of what a function captures, or 0 if that is nothing. */
uint64_t mw_likeness_of_captures(lua_State *L, mw_codec *codec, int function);
uint64_t mw_likeness_of_bytes(mw_slice bytes);

#endif
