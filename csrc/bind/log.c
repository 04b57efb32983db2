#include "bind/state.h"

void mw_open_log(lua_State *L) { (void)L; }
