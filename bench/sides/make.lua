-- make's side: two jobs at a time, each a program that needs no shell.
package.path = (arg[0]:match("^.*/") or "./") .. "../?.lua;" .. package.path

local measure = require "measure"
local mw = require "mw"
local shell = require "shell"

local measurements = {}

function measurements.command(count)
  local targets = {}
  for i = 1, count do targets[i] = "t" .. i end
  local path, list = os.tmpname(), table.concat(targets, " ")
  local _ <close> = setmetatable({}, { __close = function() os.remove(path) end })
  do
    local file <close> = assert(io.open(path, "w"))
    assert(file:write((".PHONY: all %s\nall: %s\n%s:\n\ttrue\n"):format(list, list, list)))
  end
  return count / measure.seconds(mw.clock, ("true\n"):rep(count - 1) .. "true", function()
    return (shell.run("MAKEFLAGS= MAKELEVEL= " .. shell.quote { "make", "-j2", "-f", path }))
  end)
end

measure.main(measurements)
