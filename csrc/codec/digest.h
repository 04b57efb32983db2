/* A hash of what values mean, the same in every process: it depends on no table's order, no address
 * and no line number. Checkpoints are keyed by it, so a change to the form that is hashed makes
 * every stored result useless. */
#ifndef MW_CODEC_DIGEST_H
#define MW_CODEC_DIGEST_H

#include "codec/codec.h"

enum { MW_DIGEST_BYTES = 16 };

/* False if some table has keys that cannot be put in order. */
bool mw_digest(lua_State *L, mw_codec *codec, int first, int count, bool in_process,
               uint8_t digest[MW_DIGEST_BYTES]);

#endif
