local desk = require "spec.checkpoint.desk"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local POOL = [[
  local pool <close> = mw.pool { workers = 1, checkpoint = "run.mw" }
  local low, high = pool:bound { min = 9 }, pool:bound { max = 0.5 }
  pool:map(function(x) low:offer(x, "witness"); return high:get() end, { 3, 2, 4 })]]

local DRIVER = [[
  mw.drive {
    workers = 1, checkpoint = "run.mw", checkpoint_every = { tasks = 2 },
    state = { sum = 0, list = {}, note = "a\27[2Jb" },
    setup = function(d) for i = 1, 5 do d:add(i) end end,
    work = math.abs,
    on_result = function(d, x)
      d.state.sum = d.state.sum + x
      if x == tonumber(arg[1]) then die() end
    end,
  }]]

local function inspect(place)
  local before, run, rows = place:read(), place:mw("inspect", "run.mw"), {}
  assert.same({ 0, "", before }, { run.status, run.stderr, place:read() })
  assert.is_nil(run.stdout:find("[^%g \n]"))
  for label, text in run.stdout:gmatch("(%a+ ?%d?) +([^\n]*)") do
    rows[label:match("^(.-) ?$")] = text
  end
  return rows
end

describe("the mw command", function()
  it("gives help on standard output", function()
    local place <close> = desk.new()
    for pattern, words in pairs {
      ["^Usage: mw .*inspect +Show"] = { "--help" },
      ["^Usage: mw inspect .*<checkpoint>"] = { "inspect", "--help" },
    } do
      local run = place:mw(table.unpack(words))
      assert.same({ 0, "" }, { run.status, run.stderr })
      assert.matches(pattern, run.stdout)
    end
  end)

  it("gives its version", function()
    local place <close> = desk.new()
    local run = place:mw("--version")
    assert.same({ 0, ("mw %s\n"):format(require "mw.version"), "" },
      { run.status, run.stdout, run.stderr })
  end)

  it("answers wrong use with status 2 and the usage that applies", function()
    local place <close> = desk.new()
    for _, case in ipairs {
      { {}, "command is required.*Usage: mw %[" },
      { { "inspcet" }, "Did you mean 'inspect'.*Usage: mw %[" },
      { { "--nope" }, "unknown option.*Usage: mw %[" },
      { { "inspect" }, "missing argument.*Usage: mw inspect" },
      { { "inspect", "a", "b" }, "too many arguments.*Usage: mw inspect" },
    } do
      local run = place:mw(table.unpack(case[1]))
      assert.same({ 2, "" }, { run.status, run.stdout })
      assert.matches("^mw: .*" .. case[2], run.stderr)
    end
  end)

  it("fails if its output cannot be written", function()
    local place <close> = desk.new()
    place:write("run.mw", "")
    local full = assert(uv.fs_open("/dev/full", "w", 0))
    local run = program.run({ program.LUA, desk.COMMAND, "inspect", place:path() },
      { stdout = full })
    uv.fs_close(full)
    assert.equal(1, run.status)
    assert.matches("^mw: cannot write", run.stderr)
  end)
end)

describe("mw inspect", function()
  it("shows a pool's results and bounds", function()
    local place <close> = desk.new()
    place:succeed(POOL)
    assert.same({
      kind = "pool", format = "1", size = #place:read() .. " bytes",
      results = "3 stored, in 30 bytes",
      ["bound 1"] = "min 2, with a witness",
    }, inspect(place))
  end)

  it("shows a driver's progress and state, unfinished and finished", function()
    local place <close> = desk.new()
    place:be_killed(DRIVER, { args = { "3" } })
    local rows = inspect(place)
    assert.same({ "driver", "unfinished", "2 results", "3 tasks" },
      { rows.kind, rows.run, rows.absorbed, rows.open })
    assert.matches("^{ list = table, note = .*, sum = 3 }$", rows.state)
    assert.matches("^%d+%-%d%d%-%d%d %d%d:%d%d:%d%d UTC$", rows.saved)
    place:succeed(DRIVER)
    rows = inspect(place)
    assert.same({ "finished", "5 results", "0 tasks" }, { rows.run, rows.absorbed, rows.open })
  end)

  it("shows a torn end, damage, and an empty file, and repairs none", function()
    local place <close> = desk.new()
    place:succeed(POOL)
    place:write("run.mw", place:read():sub(1, -2))
    assert.matches("^%d+ bytes at the end", inspect(place).torn)
    place:alter(desk.HEADER + 10)
    assert.matches("^%d+ bytes", inspect(place).damaged)
    assert.matches("^2 later results", inspect(place).doubtful)
    place:write("run.mw", "")
    assert.equal("empty", inspect(place).kind)
  end)

  it("reads a checkpoint that is in use", function()
    local place <close> = desk.new()
    local master <close> = place:start(POOL .. " print('holding'); io.stdout:flush(); io.read()")
    master:await_output("holding")
    assert.matches("^3 stored", inspect(place).results)
    assert.equal(0, master:finish().status)
  end)

  it("refuses what it cannot read, in one line and with status 2", function()
    local place <close> = desk.new()
    place:write("text", "my thesis")
    place:write("later", "\x89MWJ\r\n\x1a\n\2\0\1\0")
    for path, why in pairs {
      missing = "No such file", text = "some other file", later = "later version",
      ["."] = "a folder", ["/dev/zero"] = "not a regular file",
    } do
      local run = place:mw("inspect", path)
      assert.same({ 2, "" }, { run.status, run.stdout })
      assert.matches(("^mw: cannot read checkpoint '%s': [^\n]*%s[^\n]*\n$"):format(path, why),
        run.stderr)
    end
    assert.is_nil(place:read("missing"))
  end)
end)
