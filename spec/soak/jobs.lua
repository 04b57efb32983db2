-- The kinds of work, as a master gives them. Each calls `accept(id, value, life)` for every result
-- that mwlua hands it, and leaves the judging to the conductor.
local answers = require "spec.soak.answers"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local tasks = require "spec.soak.tasks"

local mix = answers.mix

-- These take a pool, and those the options for a pool of their own.
local on_pool, alone = {}, {}

-- Results are taken in callbacks, which would also show one that came again after the job's end.
local function gather(pool, count, start, take)
  local futures, left = {}, count
  for id = 1, count do
    futures[id] = start(id, futures):on_done(function(future)
      take(id, future:get())
      left = left - 1
    end)
  end
  for _, future in ipairs(futures) do future:wait() end
  pool:poll()
  assert(left <= 0, "a finished future's callback has not run")
end

function on_pool.submit(pool, salt, accept)
  gather(pool, answers.GRAPH, function(id, futures)
    return pool:submit(tasks.node, salt, id, futures[id // 2] or salt, futures[id - 5] or salt)
  end, accept)
end

function on_pool.map(pool, salt, accept)
  local function work(id) return tasks.item(salt, id, 300) end
  for id, value in ipairs(pool:map(work, probe.range(answers.MAP))) do accept(id, value) end
end

function on_pool.imap(pool, salt, accept)
  local view = pool:with { ordered = salt % 2 == 0 }
  local function work(id) return tasks.boxed(salt, id) end
  for id, box in view:imap(work, ipairs(probe.range(answers.IMAP))) do
    accept(id, box[1], box[2])
  end
end

-- Each value repeats a block that is longer than a frame, so that no link can compress it. Its
-- 8.2 MiB are more than a buffer keeps for later use, which would blur the readings of memory.
function on_pool.large(pool, salt, accept)
  local block = kit.noise(300 * 1024, salt)
  local function text(id) return block:rep(28, tostring(id)) end
  gather(pool, answers.LARGE, function(id)
    return pool:submit(tasks.reverse, salt, id, text(id))
  end, function(id, reversed, life)
    accept(id, reversed == text(id):reverse() and mix(salt, id) or "damaged", life)
  end)
end

function on_pool.shared(pool, salt, accept)
  local rows = { ballast = kit.noise(100 * 1024, salt) }
  for id = 1, answers.SHARED do rows[id] = { value = mix(salt, id) } end
  local shared = pool:share(rows)
  gather(pool, answers.SHARED, function(id)
    return pool:submit(tasks.look_up, salt, id, shared)
  end, accept)
end

function on_pool.commands(pool, salt, accept)
  local input = kit.noise(100 * 1024, salt)
  kit.write("input", input)
  gather(pool, answers.COMMANDS, function(id)
    local script = tasks.script(salt, id, salt, "{ echo $v; cat input; } >output" .. id)
    return pool:exec { shell = script, inputs = "input", outputs = "output" .. id }
  end, function(id, result)
    local value, life = result.stdout:match("^(%d+) (%d+)\n$")
    accept(id, kit.read("output" .. id) == value .. "\n" .. input and value or "damaged", life)
  end)
end

function on_pool.nested(pool, salt, accept, groups)
  local view = pool:with { groups = groups }
  gather(pool, answers.PARENTS, function(id) return view:submit(tasks.parent, salt, id) end, accept)
end

-- A call that may have begun on a lost actor fails, as the manual says, and is made anew.
function on_pool.actor(pool, salt, accept)
  local clerk <close> = pool:with { retries = math.huge }:actor(tasks.new_clerk, salt)
  local open, serial = probe.range(answers.CALLS), 0
  while #open > 0 do
    local calls, lost = {}, {}
    for i, id in ipairs(open) do
      serial = serial + 1
      calls[i] = clerk:answer(id, serial)
    end
    for i, call in mw.as_completed(calls) do
      local failure = call:error()
      if failure and failure.kind == "crash" then
        lost[#lost + 1] = open[i]
      else
        accept(open[i], call:get())
      end
    end
    open = lost
  end
end

-- A member's error must not be taken for a loss, so the retries have an end.
function on_pool.team(pool, salt, accept, groups)
  local view = pool:with { retries = 20, groups = groups }
  gather(pool, answers.TEAMS, function(id)
    return view:team(answers.MEMBERS, tasks.member, salt, id)
  end, function(id, boxes)
    local total = 0
    for _, box in ipairs(boxes) do total = total + box[1] end
    accept(id, total, boxes[1][2])
  end)
end

-- Makes these the options of a driver that walks a tree, and lists each result in its state.
local function walk(options)
  options.state = { number = 0, ever = 0, taken = {} }
  options.checkpoint_every = options.checkpoint and { tasks = 40 }
  function options.work(task) return tasks.item(task.salt, task.id, 10) end
  function options.on_result(d, task, value)
    d.state.ever = d.state.ever + 1
    table.insert(d.state.taken, { task.id, value })
    for child = 2 * task.id, math.min(2 * task.id + 1, answers.TREE) do
      d:add { salt = task.salt, id = child }
    end
  end
  return options
end

local function accept_all(state, accept)
  for _, result in ipairs(state.taken) do accept(result[1], result[2]) end
end

function alone.driver(options, salt, accept)
  function options.setup(d) d:add { salt = salt, id = 1 } end
  accept_all(mw.drive(walk(options)), accept)
end

function alone.workflow(options, salt, accept)
  local flow, branches, parts = mw.workflow(), answers.BRANCHES, {}
  for id = 1, branches do
    local raw, part = "raw" .. id, "part" .. id
    flow:task { shell = tasks.script(salt, id, salt, "echo $v >" .. raw), outputs = raw }
    flow:transient { raw }
    parts[id] = part
  end
  for id, part in ipairs(parts) do
    local raw = "raw" .. id
    local script = tasks.script(salt, branches + id, "$(cat " .. raw .. ")", "echo $v >" .. part)
    flow:task { shell = script, inputs = raw, outputs = part }
  end
  local add = "v=0; for part in part*; do v=$((v + $(cat $part))); done; echo $v >total"
  local last = tasks.script(salt, 2 * branches + 1, 0, add)
  flow:task { shell = last, inputs = parts, outputs = "total" }
  options.resume = not options.checkpoint and "fresh" or nil
  local outcome = flow:run(options)
  assert(outcome.ok, outcome.why)
  for name, task in pairs(outcome.tasks) do
    local id, value = tonumber(name), task.result.stdout:match("^%d+")
    accept(id, (id <= 2 * branches or kit.read("total") == value .. "\n") and value or "damaged")
  end
end

-- One driver for the whole soak, in which each order is a cycle. After a resume, its state may be
-- that of the cycle before.
local function cycles(options, orders)
  local order
  function options.on_cycle(d)
    order = order or orders()
    if order and order.number == d.state.number then
      accept_all(d.state, order.accept)
      order.accept(answers.TREE + 1, d.state.ever)
      order.finish()
      order = orders()
    end
    if not order then return end
    d.state.number, d.state.taken = order.number, {}
    d:add { salt = order.salt, id = 1 }
    d:checkpoint()
  end
  mw.drive(walk(options))
end

return { on_pool = on_pool, alone = alone, cycles = cycles }
