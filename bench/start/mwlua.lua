-- The whole program that the "start" row times for mwlua.
local pool <close> = require("mw").pool { workers = 2 }
print(pool:submit(function(x) return 2 * x end, 21):get())
