-- A sweep is the trials of one scenario with one kind of fault in one kind of process, in which
-- each call has its turn to fail.
local cases = require "spec.exhaustion.cases"
local program = require "spec.support.program"
local scenario = require "spec.support.scenario"
local trial = require "spec.exhaustion.trial"
local uv = require "spec.support.uv"

local sweep = {}

local KINDS = { memory = { "core", "bindings", "lua" }, disk = { "no-space", "io-error", "short" } }

-- Each has a `name`, as "calls/core/master", a `case`, and the fields of a fault for trial.run.
function sweep.list()
  local list = {}
  for _, case in ipairs(cases) do
    for _, resource in ipairs { "memory", "disk" } do
      for _, kind in ipairs(KINDS[resource]) do
        for _, process in ipairs(case[resource] or {}) do
          list[#list + 1] = {
            name = ("%s/%s/%s"):format(case.name, kind, process),
            case = case, kind = kind, process = process, is_of_disk = resource == "disk",
          }
        end
      end
    end
  end
  return list
end

function sweep.try(which, span, number)
  local fault = setmetatable({ span = span, number = number }, { __index = which })
  local verdict = trial.run(which.case, fault)
  verdict.name = ("%s/%s/%d"):format(which.name, span, number)
  return verdict
end

-- Calls the functions that `next_job` gives, as coroutines, up to `width` at once. Most trials that
-- take long are waiting for a back-off or a resend.
function sweep.together(width, next_job)
  local running = {}
  repeat
    while #running < width do
      local job = next_job()
      if not job then break end
      running[#running + 1] = coroutine.create(job)
    end
    local count = #running
    for i = count, 1, -1 do
      assert(coroutine.resume(running[i]))
      if coroutine.status(running[i]) == "dead" then table.remove(running, i) end
    end
    uv.sleep(10)
    uv.run("nowait")
  until count == 0
end

-- The functions of core.so in the stack of the call that failed, innermost first.
local function callers(stack)
  local words = { "addr2line", "-f", "-i", "-s", "-p", "-e", scenario.fixture("../mw/core.so") }
  for offset in stack:gmatch("core%.so%(%+(0x%x+)%)") do
    words[#words + 1] = ("%x"):format(tonumber(offset) - 1)
  end
  local is_known, run = pcall(program.run, words)
  return is_known and run.stdout:gsub(" %(discriminator %d+%)", ""):gsub("\n *", " < ") or stack
end

function sweep.describe(verdict)
  return ("%s: %s\n  in %s\n  %s"):format(verdict.name, verdict.why or verdict.outcome,
    callers(verdict.stack or ""), (verdict.messages:sub(1, 1500):gsub("\n", "\n  ")))
end

return sweep
