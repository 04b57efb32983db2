require "mw"
local api = require "spec.api.kit"
local cjson = require "cjson"
local folder = require "spec.support.folder"
local json = require "mw.json"
local kit = require "spec.report.kit"

local HEAD = kit.lines { kit.START, kit.ready(0, 1), kit.task(0, 2, 1) }
local TAIL = kit.lines { kit.task(2, 5, 1), { "end", 5, submitted = 2, done = 2 } }

describe("a report's reader", function()
  it("takes no notice of a BOM, CRLF, blank lines, and what it does not know", function()
    local more = '\n{"event": "eclipse", "time": 99}\n' .. TAIL:gsub("}", ', "mood": [1]}')
    local page, run = kit.page_of("\u{feff}" .. (HEAD .. more):gsub("\n", "\r\n"))
    assert.equal("mw: wrote out\n", run.stderr)
    assert.equal(kit.page_of(HEAD .. TAIL), page)
  end)

  it("names damaged lines, and goes on", function()
    local page, run = kit.page_of(HEAD .. '\0\0\0\n[1]\n{"event": "tasks", "time": "soon"}\n'
      .. TAIL:gsub('"count": 1', '"count": 1, "name": 7') .. '{"event": "sta')
    for _, text in ipairs { run.stderr, kit.text_of(page) } do
      api.contains("lines 4, 5 and 6 cannot be read", text)
      api.contains("a field of the wrong type is left out of line 7", text)
      api.contains("the last line (9) is cut short", text)
    end
    api.contains("2 tasks took 5 s", kit.text_of(page))
  end)

  it("makes a run of lines whose start is missing", function()
    local text = kit.text_of(kit.page_of(TAIL))
    api.contains("The start of this run is not in the log", text)
    api.contains("The run took 3 s with 1 worker", text)
  end)

  it("refuses what is no log of its format, and says what it is", function()
    local dir <close> = folder.new()
    for cause, bytes in pairs {
      ["it is empty"] = "\n",
      ["no line of it is an event of mwlua"] = 'print(1)\n{"event": "start", "time": 0}\n',
      ["end in CR alone"] = HEAD:gsub("\n", "\r"),
      ["have them of the wrong type"] = HEAD:gsub(": (%d+)", ': "%1"'),
      ["it is compressed"] = "\31\139\8\0",
      ["it is UTF-16"] = "\255\254" .. HEAD:gsub(".", "%0\0"),
      ["spread over lines"] = '{\n  "event": "start"\n}\n',
      ["its only line is cut short"] = HEAD:sub(1, 20),
      ["line 4 begins a run in format 2, and this mw reads format 1"] =
        HEAD .. kit.lines { { "start", 0, format = 2 } },
    } do
      local run = kit.command(dir, dir:write("in", bytes), "-o", "out")
      assert.equal(2, run.status)
      api.contains(cause, run.stderr)
      assert.is_nil(dir:read("out"))
    end
  end)

  it("shows a master that was killed and the run that resumed it", function()
    local dir <close> = folder.new()
    local source = [[
      local pool <close> = mw.pool { workers = 1, checkpoint = "sweep.mw" }
      pool:map(math.abs, { 1, 2, 3 })
      if not io.open("killed") then os.execute("touch killed; kill -9 $PPID") end
      pool:map(math.abs, { 4, 5 })
    ]]
    assert.equal(9, kit.run_in(dir, source).signal)
    assert.equal(0, kit.run_in(dir, source).status)
    local log = dir:read("run.jsonl")
    local text = kit.text_of(kit.page_of(log))
    api.contains("This log holds 2 runs", text)
    assert.matches("Run 2 sweep.lua .- 5 %d 0 ended Run 1 sweep.lua .- killed", text)
    text = kit.text_of(kit.page_of(log, "--run", "1"))
    api.contains("This run has no end: it was killed", text)
    assert.not_matches("This log holds", text)
  end)

  it("makes a page and a trace whatever has become of the fields", function()
    local ODD = { -1, 0, 0.5, 3, 1e9, 2 ^ 53, 1e300, "", "a", true, {}, { "a" }, { { 99, 1 } } }
    local sound = kit.lines {
      kit.START, kit.ready(0, 1), { "sample", 0, submitted = 5, queued = 4, busy = 1 },
      kit.task(0, 1, 1, { name = "a" }), kit.task(1, 2, 1, { name = "b", outcome = "crash" }),
      kit.task(2, 3, 2, { count = 2, spread = { { -1, 2 } }, at = "x:1" }),
      { "worker", 2, worker = 1, state = "died", host = "h", reason = "r" },
      { "failure", 2, kind = "crash", name = "b", count = 1, attempts = 2, replay = "f" },
      { "step", 1, name = "a", parents = { "b" }, state = "done", from = 0 },
      { "step", 2, name = "b", parents = { "a" }, state = "failed", from = 1 },
      { "switch", 2, from = "x", to = "y", scores = { y = 1 } }, { "missed", 3, seconds = 1 },
      { "end", 3, submitted = 5, done = 3, failed = 1 },
    }
    math.randomseed(1)
    local lines = {}
    for line in sound:rep(50):gmatch("[^\n]+") do
      local event = cjson.decode(line)
      for name in line:gmatch('"(%a+)":') do
        if name ~= "format" and math.random(8) == 1 then event[name] = ODD[math.random(#ODD)] end
      end
      lines[#lines + 1] = json.encode(event) .. "\n"
    end
    local page = kit.page_of(table.concat(lines))
    assert.not_matches("%f[%a]nan%f[%A]", kit.text_of(page))
    for data in page:gmatch('<script type="application/json">(.-)</script>') do
      assert.is_table(cjson.decode(data).bars)
    end
    assert.is_table(cjson.decode((kit.page_of(table.concat(lines), "--trace"))).traceEvents)
  end)
end)
