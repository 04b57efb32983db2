-- luv, kept from collection. busted empties package.loaded after each file, and a luv that is
-- loaded again goes on using the event loop that the first one owns and frees.
local uv = require "luv"

debug.getregistry()[uv] = true

return uv
