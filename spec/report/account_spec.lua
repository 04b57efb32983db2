require "mw"
local api = require "spec.api.kit"
local cjson = require "cjson"
local kit = require "spec.report.kit"

local ready, task = kit.ready, kit.task

local function sample(time, submitted, done, queued, busy, blocked)
  return {
    "sample", time, submitted = submitted, done = done, queued = queued, busy = busy,
    blocked = blocked,
  }
end

local function check(expected, events)
  local page = kit.page_of(kit.lines { kit.START, table.unpack(events) })
  local parts = kit.parts_of(page)
  for cause, seconds in pairs(expected) do assert.near(seconds, parts[cause] or 0, 0.05, cause) end
  for cause in pairs(parts) do assert.is_number(expected[cause], cause) end
  return kit.text_of(page)
end

describe("where the time went", function()
  it("tells work, a late worker, a lost attempt, a tail and an empty pool apart", function()
    local text = check({ working = 45, workers = 5, lost = 5, tail = 25, nothing = 20 }, {
      ready(0, 1), sample(0, 3, 0, 2, 1), ready(10, 2), sample(10, 3, 0, 1, 2),
      task(10, 20, 2, { outcome = "timeout" }), task(0, 20, 1), sample(20, 3, 1, 0, 2),
      task(20, 30, 1), sample(30, 3, 2, 0, 1), task(20, 80, 2, { name = "slow" }),
      sample(80, 3, 3, 0, 0), { "end", 100 },
    })
    api.contains("The largest loss, 25.0%, was idling with too few tasks left", text)
    api.contains("The longest wait was for slow, which took 60 s", text)
    api.contains("1 attempt timed out", text)
  end)

  it("charges all of a wait for the first worker", function()
    check({ workers = 90, working = 10 }, {
      sample(0, 1, 0, 1, 0), ready(90, 1), sample(90, 1, 0, 0, 1), task(90, 100, 1), { "end", 100 },
    })
  end)

  it("knows tasks that wait for others, in a pool or in a workflow", function()
    check({ working = 50, blocked = 30, tail = 20 }, {
      ready(0, 1), ready(0, 2), sample(0, 2, 0, 0, 1, 1), task(0, 60, 1), sample(60, 2, 1, 0, 1),
      task(60, 100, 1), { "end", 100 },
    })
    check({ working = 50, blocked = 30, tail = 20 }, {
      ready(0, 1), ready(0, 2), sample(0, 1, 0, 0, 1), task(0, 60, 1, { name = "a" }),
      { "step", 60, from = 0, name = "a", state = "done" }, sample(60, 2, 1, 0, 1),
      task(60, 100, 1, { name = "b" }),
      { "step", 100, from = 60, name = "b", parents = { "a" }, state = "done" }, { "end", 100 },
    })
  end)

  it("tells the gaps between tiny tasks from a worker that is given none", function()
    check({ working = 15, overhead = 35, dispatch = 50 }, {
      ready(0, 1), ready(0, 2), sample(0, 2000000, 0, 1900000, 1),
      task(0, 100, 1, { count = 1000000, seconds = 10, name = "a" }),
      task(0, 100, 1, { count = 1000000, seconds = 20, name = "b" }), { "end", 100 },
    })
  end)

  it("counts a worker once while it runs a task inside another", function()
    check({ working = 50, tail = 50 }, {
      ready(0, 1), ready(0, 2), sample(0, 2, 0, 0, 1), task(10, 90, 1), task(0, 100, 1),
      { "end", 100 },
    })
  end)

  it("does not call workers idle whose tasks a live log has yet to tell of", function()
    check({ working = 10, unreported = 90 }, {
      ready(0, 1), ready(0, 2), sample(0, 9, 0, 7, 2), task(0, 20, 1), sample(20, 9, 1, 6, 2),
      sample(100, 9, 1, 6, 2),
    })
  end)

  it("does not blame the tail for workers that were there only briefly", function()
    local text = check({ working = 25, tail = 30, absent = 45 }, {
      ready(0, 1), ready(0, 2), ready(0, 3), ready(0, 4), sample(0, 1, 0, 0, 1),
      { "worker", 10, worker = 3, state = "left" }, { "worker", 10, worker = 4, state = "left" },
      task(0, 90, 1), task(90, 100, 1), sample(90, 2, 1, 0, 1), { "end", 100 },
    })
    api.contains("45.5% of the pool's time went to tasks that succeeded, not counting", text)
    api.contains("The largest loss, 54.5%, was idling with too few tasks left", text)
  end)

  it("does not wait for a third worker because a lost one met its replacement", function()
    check({ working = 70, absent = 30 }, {
      ready(0, 1), ready(0, 2), sample(0, 9, 0, 7, 2), task(0, 100, 2), task(0, 10, 1),
      { "worker", 10, worker = 1, state = "lost" }, ready(10, 3), task(10, 100, 3), ready(90, 1),
      task(90, 100, 1), { "end", 100 },
    })
  end)

  it("counts a wait inside a task once, and does not promise that workers would help", function()
    local text = check({ working = 100 }, {
      ready(0, 1), sample(0, 2, 0, 0, 1), task(10, 90, 1), task(0, 100, 1), { "end", 100 },
    })
    api.contains("2 tasks took 1 min 40 s of workers' time. That includes time in which", text)
    api.contains("more workers may not help", text)
  end)

  it("takes a real inline pool for one worker", function()
    local page = kit.page_of(kit.log_of [[
      local pool <close> = mw.pool { workers = 4, transport = "inline" }
      pool:map(mw.sleep, { 0.11, 0.11, 0.11, 0.11 })
    ]])
    api.contains("4 tasks done 1 worker ", kit.text_of(page))
    assert.is_true(kit.parts_of(page).working >= 0.43)
  end)

  it("calls a real actor's queued calls blocked", function()
    local page = kit.page_of(kit.log_of [[
      local pool <close> = mw.pool { workers = 2 }
      pool:wait_for(2)
      local actor = pool:actor(function() return { nap = function() mw.sleep(0.11) end } end)
      for _ = 1, 4 do actor:nap() end
      actor:nap():get()
    ]])
    api.contains("or for an actor's earlier calls", kit.text_of(page))
  end)

  it("adds up to a real run's length, and agrees with its statistics", function()
    local log = kit.log_of(kit.KILLED_WORKER)
    local page, last = kit.page_of(log), cjson.decode(log:match("[^\n]+\n$"))
    local parts, seconds, percent = kit.parts_of(page), 0, 0
    for _, part in pairs(parts) do seconds = seconds + part end
    for share in page:gmatch('"figure">([%d.]+)%%</span>') do percent = percent + share end
    assert.near(last.time, seconds, last.time / 200)
    assert.near(100, percent, 1e-9)
    local crashed = cjson.decode(log:match('[^\n]+"outcome": "crash"[^\n]+')).seconds
    assert.near(last.work_seconds + crashed, 2 * (parts.working + parts.lost), last.time / 10)
  end)
end)
