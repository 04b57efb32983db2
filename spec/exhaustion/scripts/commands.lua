-- A command with an input, and with outputs that replace older ones.
local mw = require "mw"
local script = require "spec.exhaustion.script"

local pool <close> = mw.pool { workers = arg[1] and 0 or 1, listen = arg[1], lost_after = 3 }
if arg[1] then script.await_station(pool) end

script.answer(function()
  local result = pool:exec {
    shell = "tr a-z A-Z <in.txt >out.txt && mkdir -p tree && cp in.txt tree/leaf && echo fine",
    inputs = "in.txt", outputs = { "out.txt", "tree" },
  }:get()
  return result.stdout:match("%a+"), script.read("out.txt"), script.read("tree/leaf")
end)
