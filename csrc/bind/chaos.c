#include "bind/state.h"

void mw_open_chaos(lua_State *L) { (void)L; }
