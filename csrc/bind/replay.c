#include "bind/state.h"

void mw_open_replay(lua_State *L) { (void)L; }
