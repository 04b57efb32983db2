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
