require "mw"
local cjson = require "cjson"
local kit = require "spec.report.kit"

local function events_of(log) return cjson.decode((kit.page_of(log, "--trace"))).traceEvents end

local function having(events, field, value)
  local found = {}
  for _, event in ipairs(events) do found[#found + 1] = event[field] == value and event or nil end
  return found
end

describe("a trace", function()
  it("has a real run's tasks on named threads, with its failure and counters", function()
    local events, names = events_of(kit.log_of(kit.KILLED_WORKER)), {}
    for _, event in ipairs(having(events, "name", "thread_name")) do
      names[event.tid] = event.args.name
    end
    for _, event in ipairs(events) do
      assert.is_string(event.name)
      assert.equal(1, event.pid)
      assert.is_string(names[event.tid])
      assert.is_true(event.ph == "M" or event.ts >= 0)
    end
    local done = {}
    for _, slice in ipairs(having(events, "cat", "task")) do
      assert.matches("^worker %d on ", names[slice.tid])
      assert.same({ "X", "render" }, { slice.ph, slice.name })
      assert.near(slice.args.seconds * 1e6, slice.dur, 21000)
      done[slice.args.index] = true
    end
    assert.same({ true, true, true, true, true }, done)
    assert.equal(3, having(events, "name", "render (crash)")[1].args.index)
    assert.matches("no palette", having(events, "cat", "failure")[1].args.message)
    local counters = having(events, "name", "tasks")
    assert.same({ "C", 5 }, { counters[#counters].ph, counters[#counters].args.done })
  end)

  it("keeps the slices of a thread nested or apart", function()
    math.randomseed(7)
    local lines = { kit.START }
    for i = 1, 200 do
      local from = 100 * math.random()
      lines[i + 1] = kit.task(from, from + 9 * math.random(), 1, { count = math.random(2) })
    end
    local slices = having(events_of(kit.lines(lines)), "ph", "X")
    assert.equal(200, #slices)
    for _, a in ipairs(slices) do
      for _, b in ipairs(having(slices, "tid", a.tid)) do
        assert(not (a.ts < b.ts and b.ts < a.ts + a.dur and a.ts + a.dur < b.ts + b.dur))
      end
    end
  end)

  it("sets runs apart by when they began, and keeps names as they are", function()
    local slices = having(events_of(kit.lines {
      { "start", 0, format = 1, epoch = 1000 }, kit.task(1, 2, 1, { name = kit.HOSTILE }),
      { "start", 0, format = 1, epoch = 1060 }, kit.task(1, 2, 1),
    }), "ph", "X")
    assert.same({ 1, 1e6, 1e6, kit.HOSTILE },
      { slices[1].pid, slices[1].ts, slices[1].dur, slices[1].name })
    assert.same({ 2, 61e6 }, { slices[2].pid, slices[2].ts })
  end)
end)
