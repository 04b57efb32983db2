local api = require "spec.api.kit"
local cjson = require "cjson"
local folder = require "spec.support.folder"
local log = require "spec.log.kit"
local mw = require "mw"
local program = require "spec.support.program"

-- Registering is for the whole program, so these specs are programs of their own.
local SCORING = [[
  local scores = {}
  local function score(name)
    return { throughput = function() return scores[name] or math.huge end }
  end
  for _, name in ipairs { "round-robin", "load-balancing", "fastest", "planned" } do
    mw.register_pattern(name, { costs = score(name) })
  end
  mw.register_pattern("mine", { order = "shortest", place = "turn", costs = score "mine" })
]]

describe("adaptive", function()
  it("loses and repeats no task when it switches, and logs each switch", function()
    local dir <close> = folder.new()
    local output = api.script(SCORING .. [[
      local trace, log = ...
      local pool <close> = mw.pool { workers = 3, pattern = "adaptive", log = log }
      local function note(x)
        local file <close> = io.open(trace, "a")
        file:write(x .. "\n")
        mw.sleep(0.001)
        return x
      end
      local names, items = { "planned", "round-robin", "mine", "fastest", "load-balancing" }, 0
      local function until_enough()
        items = items + 1
        return #pool:stats().switches < 10 and items or nil
      end
      local count = 0
      for index, value in pool:imap(note, until_enough) do
        assert(index == value)
        pool:poll() -- on a slow machine, results are always ready and nothing would wait
        count, scores = index, { [ names[#pool:stats().switches % 5 + 1] ] = 1 }
      end
      print(count)
    ]], dir:file "trace", dir:file "log")
    local seen = {}
    for number in dir:read("trace"):gmatch("%d+") do seen[#seen + 1] = tonumber(number) end
    table.sort(seen)
    assert.same(api.range(tonumber(output)), seen)
    local events = log.events(dir:read "log", "switch")
    assert.is_true(#events >= 10)
    local first = events[1]
    assert.same({ "switch", "load-balancing", "planned", "ruled out", 1, cjson.null },
      { first.event, first.from, first.to, first.why, first.scores.planned, first.scores.mine })
    assert.equal("mine", events[3].to)
  end)

  it("switches only to the lowest score, and only if that is 5% better", function()
    local output = api.script(SCORING .. [[
      local simulate = require "mw.simulate"
      for _, each in ipairs {
        { ["load-balancing"] = 100, mine = 95.1 },
        { ["load-balancing"] = 100, mine = 94.9, planned = 94.95 },
        { ["load-balancing"] = 0, mine = 0 },
        { fastest = 1e9 },
        {},
      } do
        scores = each
        local switches = simulate({ tasks = 50 }, { workers = 2, pattern = "adaptive" }).switches
        io.write(#switches, switches[1] and switches[1].to or "", " ")
      end
    ]])
    assert.equal("0 1mine 0 1fastest 0 ", output)
  end)

  it("rules out a pattern whose cost function is faulty, and says so once", function()
    local output, messages = api.script [[
      mw.register_pattern("raises", { costs = { throughput = function() error("oops", 0) end } })
      mw.register_pattern("nan", { costs = { throughput = { function() return 0 / 0 end } } })
      mw.register_pattern("elsewhere", { costs = { latency = function() return 0 end } })
      local found = require "mw.simulate"({ tasks = 500 }, { workers = 2, pattern = "adaptive" })
      print(#found.switches)
    ]]
    assert.equal("0\n", output)
    assert.equal(1, api.count("'raises' is ruled out: its cost function failed: oops", messages))
    assert.matches("pattern 'nan' is ruled out: its cost function returned %-?nan", messages)
  end)

  it("plans for uneven tasks on unequal workers, before it has run any", function()
    local pool <close> = mw.pool {
      workers = 2, pattern = "adaptive",
      benchmark = function() return mw.current().worker ^ 3 end,
    }
    pool:wait_for(2)
    assert.equal("load-balancing", pool:stats().pattern)
    local futures = {}
    for i = 1, 8 do futures[i] = pool:with { cost = i * i }:submit(mw.sleep, i * i / 1000) end
    for _, future in ipairs(futures) do future:get() end
    assert.is_truthy(({ planned = true, fastest = true })[pool:stats().switches[1].to])
  end)
end)

describe("a registered pattern", function()
  it("can be a pool's own", function()
    local output = api.script [[
      mw.register_pattern("small-first", { order = "shortest", place = "plan", heuristic = "mct" })
      local pool <close> = mw.pool { workers = 0, pattern = "small-first" }
      local last = pool:with { cost = 3 }:submit(io.write, "c")
      pool:with { cost = 1 }:submit(io.write, "a")
      pool:with { cost = 2 }:submit(io.write, "b")
      pool:resize(1)
      last:wait()
    ]]
    assert.equal("abc", (output:gsub("\n", "")))
  end)
end)

describe("a wrong choice", function()
  it("is refused with the right ones", function()
    api.contains('"planned" or "adaptive", or a registered pattern, expected, got "fast"',
      api.raised(mw.pool, { pattern = "fast" }))
    api.contains('"latency" or "deadline" expected', api.raised(mw.pool, { objective = "speed" }))
    local run = program.run_lua('require "mw".pool()', { env = { MW_PATTERN = "best" } })
    api.contains("bad MW_PATTERN or --pattern", run.stderr)
    local pool <close> = mw.pool { workers = 0 }
    api.contains("bad option 'deadline'", api.raised(pool.with, pool, { deadline = 0 / 0 }))
  end)

  it("registers no pattern", function()
    for part, arguments in pairs {
      ["not reserved expected"] = { "adaptive", {} },
      ["did you mean 'place'"] = { "x", { plase = "any" } },
      ["it needs place"] = { "x", { heuristic = "mct" } },
      ["bad option 'costs'"] = { "x", { costs = { speed = print } } },
      ["takes only 'costs'"] = { "fastest", { order = "shortest" } },
    } do
      api.contains(part, api.raised(mw.register_pattern, table.unpack(arguments)))
    end
    api.contains("bad option 'pattern'", api.raised(mw.pool, { pattern = "x" }))
  end)
end)
