-- Solves one 15-puzzle with all the workers; demo.lua gives each worker a puzzle of its own.
--
--   lua5.4 solve.lua TILE...      16 numbers, row by row, with 0 for the blank;
--                                 the goal is 0 1 2 ... 15
--
-- With `mw run --listen` or `--launch`, the workers are remote.
package.path = (arg[0]:match("^.*/") or "./") .. "?.lua;" .. package.path

local mw = require "mw"
local reader = require "reader"
local stealing = require "stealing"

local is_valid, tiles = pcall(reader.tiles, table.concat(arg, " "))
if not is_valid then
  io.stderr:write(tiles, "\nusage: lua5.4 solve.lua TILE...\n")
  os.exit(2)
end

local pool <close> = mw.pool {}
print(("length %d\nnodes %d"):format(stealing.solve(pool, tiles)))
