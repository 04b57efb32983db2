#include "bind/state.h"

void mw_open_status(lua_State *L) { (void)L; }
