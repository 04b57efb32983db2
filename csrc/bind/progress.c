#include "bind/state.h"

void mw_open_progress(lua_State *L) { (void)L; }
