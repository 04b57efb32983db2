/* Readings are a Lua list of the variables that encoding a function has read, with their values.
 * If it read nothing else, it would encode the same for as long as they hold. */
#ifndef MW_CODEC_READINGS_H
#define MW_CODEC_READINGS_H

#include <lua.h>
#include <stdbool.h>

/* The three values on top, which are popped, are a function and an upvalue's number or a table and
 * a key, and then the value. Indices are absolute. */
void mw_readings_add(lua_State *L, int readings);
bool mw_readings_hold(lua_State *L, int readings);

#endif
