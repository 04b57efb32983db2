require "mw"
local api = require "spec.api.kit"
local cjson = require "cjson"
local folder = require "spec.support.folder"
local kit = require "spec.report.kit"
local logs = require "bench.reporting.logs"
local program = require "spec.support.program"

local function text_of(events)
  return kit.text_of(kit.page_of(kit.lines { kit.START, table.unpack(events) }))
end

local function page_of_large(write, shape)
  local dir <close> = folder.new()
  do
    local file <close> = assert(io.open(dir:file("run.jsonl"), "w"))
    write(file, shape)
  end
  assert.equal(0, kit.command(dir, "run.jsonl").status)
  return dir:read("run.html")
end

describe("a report's page", function()
  it("tells of a killed worker, and of a failure with its traceback", function()
    local text = kit.text_of(kit.page_of(kit.log_of(kit.KILLED_WORKER)))
    api.contains("5 tasks done 1 failed 2 workers 1 worker lost", text)
    assert.matches("it was killed by signal 9 %b() item 3 of render", text)
    api.contains("error item 6 of render", text)
    assert.matches("sweep.lua:8: frame 6 has no palette stack traceback:\n.*sweep.lua:8: in", text)
  end)

  it("draws a real workflow, with its critical path and what a failure held back", function()
    local page = kit.page_of(kit.log_of [[
      local flow = mw.workflow()
      flow:task { name = "fetch", shell = "echo >a", outputs = { "a" } }
      flow:task { name = "plot", shell = "echo no font >&2; exit 3", inputs = { "a" },
        outputs = { "b" } }
      flow:task { name = "publish", shell = "true", inputs = { "b" } }
      flow:run { workers = 1 }
    ]])
    assert.same({ "fetch", "plot" }, kit.critical_steps(page))
    api.contains("1 done 1 failed 1 skipped", kit.text_of(page))
    assert.matches("exit plot .*status 3:\nno font.* dependency publish", kit.text_of(page))
  end)

  it("takes the chain that ran longest for the critical path, however steps waited", function()
    local events = { kit.START }
    for _, step in ipairs {
      { "a", 0, 0, 1 }, { "long", 1, 1, 6, "a" }, { "late", 1, 6, 8, "a" },
      { "z", 8, 8, 10, "late", "long" },
    } do
      local name, submitted, from, to = table.unpack(step)
      events[#events + 1] = kit.task(from, to, 1, { name = name })
      events[#events + 1] = { "step", to, from = submitted, name = name, state = "done",
        parents = { table.unpack(step, 5) } }
    end
    local page = kit.page_of(kit.lines(events))
    assert.same({ "a", "long", "z" }, kit.critical_steps(page))
    api.contains("has 3 steps and takes 8 s: 80% of the run", kit.text_of(page))
  end)

  it("lists the switches of a real adaptive run", function()
    local text = kit.text_of(kit.page_of(kit.log_of [[
      mw.register_pattern("mine", { costs = { throughput = function() return 0 end } })
      local pool <close> = mw.pool { workers = 1, pattern = "adaptive" }
      while #pool:stats().switches == 0 do pool:map(mw.sleep, { 0.01, 0.01, 0.01 }) end
    ]]))
    assert.matches("Pattern switches .* load%-balancing mine .*mine 0, ", text)
  end)

  it("gives the spread of times, from lines and from summaries", function()
    local events = {}
    for i = 1, 100 do events[i] = kit.task(0, i, i) end
    api.contains("Half of the 100 tasks took 50 s or less, and 95% took 95 s or less. The longest"
      .. " took 1 min 40 s", text_of(events))
    api.contains("Half of the 1,000 tasks took 1.46 ms or less, and 95% took 23.4 ms", text_of {
      kit.task(0, 9, 1, {
        count = 1000, seconds = 1.5 * (900 / 1024 + 100 / 64),
        spread = { { -10, 900 }, { -6, 100 } },
      }),
    })
  end)

  it("calls tasks with no label other tasks", function()
    api.contains("other tasks 50 ", text_of {
      kit.task(0, 1, 1, { name = "a" }), kit.task(1, 2, 1, { count = 50 }),
    })
  end)

  it("gives no median if no task succeeded", function()
    local text = text_of { kit.task(0, 9, 1, { count = 3000, seconds = 1, outcome = "error" }) }
    api.contains("Workers were between short tasks", text)
    assert.not_matches("Half of", text)
  end)

  it("does not count a team's members as its tasks", function()
    local text = text_of {
      kit.task(0, 1, 1), kit.task(0, 1, 2), kit.task(0, 1, 3),
      { "end", 1, submitted = 1, done = 1 },
    }
    assert.matches("1 task done .* Tasks took 3 s .* Each member of a team counts as a task", text)
  end)

  it("reads names and paths of a megabyte", function()
    local long = ("x"):rep(1000000)
    local text = kit.text_of(kit.page_of(kit.lines {
      { "start", 0, format = 1, script = long .. "/main.lua" },
      kit.task(0, 1, 1, { at = long .. "/a.lua:1" }),
      kit.task(1, 2, 1, { at = long .. "/a.lua:1" }),
      { "step", 2, name = long, state = "failed", message = "too long" },
      { "step", 2, name = ("+1"):rep(500000), state = "done" },
    }))
    assert.matches("^ *main.lua .*too long.*a task from a.lua:1", (text:gsub("\n", "")))
  end)

  it("shows which host is slow", function()
    assert.matches("Hosts .* old 1 1 6 s 2.00 × new 1 3 6 s 0.67 ×", text_of {
      { "worker", 0, worker = 1, state = "ready", host = "new" },
      { "worker", 0, worker = 2, state = "ready", host = "old" },
      kit.task(0, 2, 1), kit.task(2, 4, 1), kit.task(4, 6, 1), kit.task(0, 6, 2),
    })
  end)

  it("gives a replay command that a shell reads as one path", function()
    local path = "-it's $(here) & <there>.mwr"
    local page = kit.page_of(kit.lines {
      kit.START, { "failure", 1, kind = "error", message = "no", replay = path },
    })
    local command = kit.text_of("<main>" .. page:match("<code>.-</code>") .. "</main>")
    local run = program.run { "sh", "-c", 'mw() { printf "[%s]" "$@"; };' .. command }
    assert.equal(("[replay][./%s]"):format(path), run.stdout)
  end)

  it("gathers like failures, and stays small with many large ones", function()
    local events = { kit.START }
    for i = 1, 300 do
      events[#events + 1] = { "failure", i, kind = "error", index = i, message = "bad row " .. i }
      events[#events + 1] = { "failure", i, kind = "exit", traceback = ("x"):rep(16000) .. i }
    end
    events[#events + 1] = { "end", 300, submitted = 700, failed = 700 }
    local page = kit.page_of(kit.lines(events))
    api.contains("item 1 of a map and 299 more", kit.text_of(page))
    api.contains("bad row 300", page)
    api.contains("other sorts of failure are left out", page)
    api.contains("100 tasks failed with no line in the log", page)
    assert.is_true(#page < 3.5e6)
  end)

  it("joins bars past its limit, and loses no task by it #plain", function()
    local page = page_of_large(logs.map, { tasks = 200000, workers = 50 })
    local bars, done = 0, 0
    for _, lane in ipairs(cjson.decode(page:match('"application/json">(.-)</script>')).bars) do
      for at = 1, #lane, 9 do
        bars, done = bars + 1, done + (lane[at + 7] == 0 and lane[at + 3] or 0)
      end
    end
    assert.equal(200000, done)
    assert.is_true(bars <= 150000)
  end)

  it("puts a wide or deep workflow into few boxes", function()
    for _, shape in ipairs { { levels = 3, width = 1000 }, { levels = 3000, width = 1 } } do
      shape.workers = 4
      local page = page_of_large(logs.workflow, shape)
      api.contains("The workflow has 3,000 steps", page)
      api.contains(("has %s steps and takes"):format(shape.width == 1 and "3,000" or "3"), page)
      assert.equal(6, select(2, page:gsub('<g class="step', "")))
    end
  end)
end)
