/* Which globals travel with a function. Indices are absolute. */
#ifndef MW_CODEC_GLOBALS_H
#define MW_CODEC_GLOBALS_H

#include "codec/codec.h"

bool mw_is_globals(lua_State *L, int index);
/* _G, or a table that falls back on something. Any other _ENV is data, and travels whole. */
bool mw_is_environment(lua_State *L, int index);
/* Pushes the global whose name is on top, and returns whether it travels. */
bool mw_push_global(lua_State *L, const mw_codec *codec, int environment, bool in_process);
/* For a name and its value on top, which does not travel: whether only this worker has it. */
bool mw_is_unshared(lua_State *L, const mw_codec *codec);

#endif
