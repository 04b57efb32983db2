-- A Lua task that makes requests of its own, under the permit of a command.
require "mw" -- first, so that its parts are not loaded a second time
local core = require "mw.core"
local request = require "mw.request"
local view = require "mw.view"

local forgery = {}

local function ask_all(requests)
  local runner
  for level = 2, 20 do
    local _, value = debug.getlocal(level, 1)
    runner = type(value) == "table" and rawget(value, "runner") or nil
    if runner then break end
  end
  local answers = {}
  for i, each in ipairs(requests) do
    local answer, why = require("mw.request").ask(runner, each.verb, each)
    answers[i] = answer and "granted " .. answer or why
  end
  return answers
end

-- Returns each request's answer. `entries` are those of the permit; with none, it is a plain task.
function forgery.ask(pool, entries, requests)
  if not entries then return pool:submit(ask_all, requests):get() end
  local task = core.seal("a job", math.maxinteger, false, ask_all)
  return core.submit_job(view.new(pool, pool._options), task, requests, request.permit(entries))
    :get()
end

function forgery.read(index, name, size)
  return {
    verb = request.READ, index = index, fields = string.pack("<zI8I4", name, 0, size or 100),
  }
end

function forgery.write(index, output, name, kind)
  return {
    verb = request.WRITE, index = index, bytes = "forged",
    fields = string.pack("<zzc1I8", output, name, kind or "f", 0),
  }
end

forgery.COMMIT = { verb = request.COMMIT }

return forgery
