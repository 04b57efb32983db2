-- What the driver's specs have in common.
local await = require "spec.support.await"
local busted = require "busted"
local mw = require "mw"
local transports = require "spec.support.transports"

local kit = setmetatable({}, { __index = require "spec.api.kit" })

local function echo(task) return task end

-- Describes the subject once for each transport. `body` receives the transport's `mw.drive`, in
-- which there is one worker and `work` returns its task, unless the options say otherwise.
function kit.drive_on_each_transport(subject, body)
  for _, transport in ipairs(transports) do
    busted.describe(("%s (%s)"):format(subject, transport), function()
      body(function(options)
        options.transport, options.workers = transport, options.workers or 1
        options.work = options.work or echo
        return mw.drive(options)
      end, transport)
    end)
  end
end

-- A `setup` that adds these tasks.
function kit.adding(tasks, task_options)
  return function(d)
    for _, task in ipairs(tasks) do d:add(task, task_options) end
  end
end

-- An `on_result` that lists the first results in the state.
function kit.collect(d, _, result) table.insert(d.state, result) end

function kit.sorted(list)
  table.sort(list)
  return list
end

function kit.shuffled(count, seed)
  local list = kit.range(count)
  math.randomseed(seed)
  for i = count, 2, -1 do
    local j = math.random(i)
    list[i], list[j] = list[j], list[i]
  end
  return list
end

-- For the master or a task. A `max` bound makes a signal that is in order with the link's messages.
function kit.await_bound(bound, least)
  await(("the bound to reach %s"):format(least), function() return bound:get() >= least end)
end

-- Any wait inside a callback lets the tasks that it has added go out.
function kit.dispatch(d) d.pool:wait_for(0) end

return kit
