local api = require "spec.api.kit"
local folder = require "spec.support.folder"
local log = require "spec.log.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local remote = require "spec.remote.kit"
local transports = require "spec.support.transports"

local TELL = [[
  local mw = require "mw"
  local function tell(future)
    future:wait()
    local failure = future:error()
    io.write(failure.replay, "\0", failure.message, "\0")
  end
]]

-- Runs the script in a folder that is then removed. Returns the saved file, and the message.
local function fail(source, files, serve)
  local dir <close> = folder.new()
  for name, text in pairs(files or {}) do dir:write(name, text) end
  local options = { cwd = dir.path, env = { MW_KEY_FILE = dir:file "key" } }
  dir:write("script.lua", TELL .. source)
  local master <close> = program.start({ program.LUA, "script.lua" }, options)
  local elsewhere <close> = folder.new()
  local _ <close> =
    serve and remote.start_mw({ "worker", master:await_output("(tcp:%S+)\n"), "--slots", 1 },
    { cwd = elsewhere.path, env = options.env })
  local path, message = remote.expect(0, master).stdout:match("([^\n]-)\0(.*)\0")
  return assert(remote.read(path)), message
end

local function replay(bytes, ...)
  local dir <close> = folder.new()
  return remote.mw({ "replay", dir:write("saved", bytes), ... }, { cwd = dir.path })
end

local function expect_again(bytes, message)
  local run = remote.expect(1, replay(bytes))
  api.contains(("mw: it failed again (error): %s\nstack traceback:"):format(message), run.stderr)
  return run
end

describe("a failed task", function()
  for _, seed in ipairs { "7", "nil" } do
    it(("on a remote worker replays with the same random error (seed %s)"):format(seed), function()
      local bytes, message = fail(([[
        local dice = require "dice"
        local pool <close> =
          mw.pool { workers = 0, listen = "tcp://127.0.0.1:0", log = "log", seed = %s }
        print(pool.address)
        local sides, list = pool:share { 1 << 40 }, {}
        for i = 1, 50 do list[i] = i end
        local _, failures = pool:with { keep_going = true }:map(function(i)
          local rolls =
            dice.roll(sides:get()[1]) .. " " .. require("lat" .. "e").word .. math.random()
          if i == 40 then error(rolls) end
        end, list)
        io.write(failures[40].replay, "\0", failures[40].message, "\0")
      ]]):format(seed), {
        ["dice.lua"] = "return { roll = function(sides) return math.random(sides) end }",
        ["late.lua"] = "return { word = 'late' }",
      }, true)
      assert.matches("^script.lua:%d+: %d+ late0%.%d+", message)
      assert.is_nil(expect_again(bytes, message).stderr:find("mw/"))
    end)
  end

  for _, transport in ipairs(transports) do
    it(("replays with all that its worker gave it (%s)"):format(transport), function()
      local bytes, message = fail(([[
        local Point = { __tostring = function(self) return "point" .. self.x end }
        mw.register("Point", Point)
        suffix = "!"
        local pool <close> = mw.pool {
          workers = 1, checkpoint = "c.mw", transport = %q, seed = 1,
          on_worker = function(worker) return worker:join("g", "grouped") and "given" end,
          init = function(data) SET = "set"; return data .. "+init" end,
        }
        local best, shared = pool:bound { max = 1 }, pool:share { inner = pool:share "deep" }
        best:offer(5, "witness")
        local input = pool:submit(function() return setmetatable({ x = 3 }, Point) end)
        tell(pool:with { groups = "g", retries = 1 }:submit(function(a, point, c)
          local task = mw.current()
          print("printed")
          error(table.concat({
            tostring(a), tostring(point), c, task.data, task.groups.g, task.attempt, SET, suffix,
            shared:get().inner:get(), mw.submit(math.random, 1 << 40):get(), best:best(),
          }, " "), 0)
        end, nil, input, "c"))
      ]]):format(transport))
      assert.matches("^nil point3 c given%+init grouped 2 set ! deep %d+ 5 witness$", message)
      assert.equal("printed\n", expect_again(bytes, message).stdout)
    end)
  end

  it("of a driver replays with its bound", function()
    expect_again(fail [[
      mw.drive {
        workers = 1, log = "log", bound = { min = 9 }, setup = function(d) d:add { n = 2 } end,
        work = function(task) error(task.n * mw.current().bound:get() .. "") end,
        on_failure = function(_, _, failure)
          io.write(failure.replay, "\0", failure.message, "\0")
        end,
      }
    ]])
  end)

  it("that ended its worker ends the replay, with the modules that it names", function()
    local bytes = fail([[
      local view = mw.pool { log = "log" }:with { max_crashes = 1 }
      tell(view:submit(function() require("doom")() end))
    ]], { ["doom.lua"] = "return function() os.exit(42) end" })
    api.contains("which failed (crash)", remote.expect(42, replay(bytes)).stderr)
  end)

  it("that ran past its timeout does so again, unless that is lifted", function()
    local bytes = fail [[
      tell(mw.pool { log = "log" }:with { timeout = 0.05 }:submit(function()
        mw.sleep(io.open("saved") and 1 or 1e6)
        return { 1, 2 }, "x"
      end))
    ]]
    api.contains("it failed again (timeout)", remote.expect(1, replay(bytes)).stderr)
    local run = remote.expect(0, replay(bytes, "--no-timeout"))
    assert.matches('^{.*1.*2.*}\t"x"\n$', run.stdout)
    api.contains("this time it succeeded", run.stderr)
  end)

  it("that is a command runs again, and says if it fails in another way", function()
    local bytes = fail [[
      tell(mw.pool { log = "log" }:exec { "sh", "-c", "test -e saved; exit $((3 + $?))" })
    ]]
    local run = remote.expect(1, replay(bytes))
    api.contains("which failed (exit)", run.stderr)
    assert.matches("so it runs in this one\n.*in another way %(exit%).*status 3", run.stderr)
    local dir <close> = folder.new()
    local pool <close> = mw.pool { workers = 1, log = dir:file "log" }
    local future = pool:exec { "sh", "-c", "echo why >&2; exit 3" }
    future:wait()
    run = remote.expect(1, remote.mw { "replay", future:error().replay })
    assert.matches("it failed again %(exit%).*why", run.stderr)
    api.contains("give one of its 1 saved task,",
      remote.expect(2, remote.mw { "replay", dir:file "log.failed" }).stderr)
  end)

  it("says where it is saved, as do its log and the tasks after it", function()
    local dir <close> = folder.new()
    local pool <close> = mw.pool { workers = 1, log = dir:file "a log" }
    local first = pool:with { name = "../a/b c" }:submit(error, "no")
    local second = pool:submit(print, first)
    second:wait()
    local path = first:error().replay
    assert.matches("/a log%.failed/___a_b_c%-%x+%.task$", path)
    api.contains(("\nto run it again: mw replay '%s'"):format(path), first:error())
    assert.same({ path, path },
      { second:error().replay, log.events(dir:read "a log", "failure")[1].replay })
    assert.equal(tonumber("600", 8), require("spec.support.uv").fs_stat(path).mode & 511)
  end)

  it("is not saved with no log or checkpoint, nor past the first hundred", function()
    local plain <close> = mw.pool { workers = 1 }
    assert.is_nil(api.raised(plain.map, plain, error, { 1 }).replay)
    local dir <close> = folder.new()
    local pool <close> = mw.pool { workers = 1, checkpoint = dir:file "c" }
    local _, failures = pool:with { keep_going = true }:map(error, api.range(150))
    assert.equal(100, #probe.list(dir:file "c.failed"))
    assert.same({ "string", "nil" }, { type(failures[100].replay), type(failures[101].replay) })
  end)

  it("is not saved past 64 MiB, or past save_failures", function()
    local dir <close> = folder.new()
    local large = ("x"):rep(40 << 20)
    for name, most in pairs { a = 100, b = 1, c = 0 } do
      local pool <close> = mw.pool { workers = 1, log = dir:file(name), save_failures = most }
      pool:with { keep_going = true }:map(function() error(#large) end, api.range(4))
    end
    assert.same({ 2, 1 }, { #probe.list(dir:file "a.failed"), #probe.list(dir:file "b.failed") })
    assert.is_nil((io.open(dir:file "c.failed")))
  end)

  it("whose own task has failed, or whose message is empty, fails again", function()
    for _, body in ipairs { "mw.submit(error, 'inner'):get()", "error('', 0)" } do
      local bytes = fail(("tell(mw.pool { log = 'log' }:submit(function() %s end))"):format(body))
      api.contains("it failed again", remote.expect(1, replay(bytes)).stderr)
    end
  end)

  it("still fails as it should if it cannot be saved", function()
    local dir <close> = folder.new()
    dir:write("log.failed", "in the way")
    local output, errors = api.script([[
      local _, failures = mw.pool { log = ... }:with { keep_going = true }:map(error, { "a", "b" })
      print(failures[2].message, failures[2].replay)
    ]], dir:file "log")
    assert.equal("b\tnil\n", output)
    assert.equal(1, api.count("cannot save failed tasks", errors))
  end)
end)

describe("mw replay", function()
  it("refuses a file that is damaged, cut short, too new or something else", function()
    local bytes = fail [[tell(mw.pool { log = "log" }:submit(error, "no"))]]
    local middle = #bytes // 2
    for spoiled, why in pairs {
      [bytes:sub(1, middle - 1) .. string.char(bytes:byte(middle) ~ 1) .. bytes:sub(middle + 1)] =
        "damaged",
      [bytes:sub(1, -2)] = "cut short",
      [bytes:sub(1, 7)] = "cut short",
      [bytes:sub(1, 7) .. "\2" .. bytes:sub(9)] = "it has format 2",
      [""] = "not a saved task",
      ['{"event": "start"}\n'] = "not a saved task",
    } do
      api.contains(why, remote.expect(2, replay(spoiled)).stderr)
    end
    api.contains("No such file", remote.expect(2, remote.mw { "replay", "/no/such" }).stderr)
    api.contains("Is a directory", remote.expect(2, remote.mw { "replay", "spec" }).stderr)
  end)
end)
