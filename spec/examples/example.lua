-- Runs an example from a folder that is not the checkout.
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local example = {}

function example.start(dir, name, ...)
  local script = assert(uv.fs_realpath("examples/" .. name))
  return program.start({ program.LUA, script, ... }, { cwd = dir.path })
end

function example.run(dir, name, ...)
  local child <close> = example.start(dir, name, ...)
  return child:finish()
end

-- It must succeed.
function example.succeed(dir, name, ...)
  local child = example.run(dir, name, ...)
  assert(child.status == 0 and child.signal == 0, child.stdout .. child.stderr)
  return child
end

return example
