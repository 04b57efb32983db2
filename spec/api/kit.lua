-- What the specs of the interface and of values have in common.
local assert = require "luassert"
local busted = require "busted"
local mw = require "mw"
local program = require "spec.support.program"
local transports = require "spec.support.transports"

local kit = {}

-- Describes the subject once for each transport. `body` receives a pool of two workers, which its
-- specs share, and the transport.
function kit.on_each_transport(subject, body)
  for _, transport in ipairs(transports) do
    busted.describe(("%s (%s)"):format(subject, transport), function()
      -- It has no workers unless one of its specs is selected.
      local pool = mw.pool { transport = transport, workers = 0 }
      busted.lazy_setup(function() pool:resize(2) end)
      busted.teardown(function() pool:close() end)
      body(pool, transport)
    end)
  end
end

-- What the call raises.
function kit.raised(fn, ...)
  local succeeded, problem = pcall(fn, ...)
  assert.is_false(succeeded, "it did not raise")
  return problem
end

function kit.contains(part, text) assert.matches(part, tostring(text), 1, true) end

function kit.count(part, text) return select(2, text:gsub(part:gsub("%p", "%%%0"), "")) end

function kit.range(count)
  local list = {}
  for i = 1, count do list[i] = i end
  return list
end

-- Runs the source as a program of its own, which has `mw` and must succeed. Busted changes _G,
-- `assert` and package.loaded, so specs about those need one. Returns its output and its messages.
function kit.script(source, ...)
  local run = program.run_lua('local mw = require "mw"; ' .. source, { args = { ... } })
  assert.equal(0, run.status, run.stderr)
  return run.stdout, run.stderr
end

return kit
