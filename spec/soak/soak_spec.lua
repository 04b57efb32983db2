local answers = require "spec.soak.answers"
local await = require "spec.support.await"
local flatness = require "spec.soak.flatness"
local folder = require "spec.support.folder"
local kit = require "spec.remote.kit"
local ledger = require "spec.soak.ledger"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local function processes_under(home)
  local found = {}
  for _, name in ipairs(probe.list("/proc")) do
    local variables = name:find("^%d+$") and kit.read("/proc/" .. name .. "/environ") or ""
    if variables:find("SOAK_HOME=" .. home.path .. "/", 1, true) then
      found[#found + 1] = tonumber(name)
    end
  end
  return found
end

-- Runs the soak, which must leave nothing behind. It has its own limit on a stall, so the wait for
-- it is long.
local function soak(settings, meanwhile)
  local home <close> = folder.new()
  local env = {
    TMPDIR = home.path, SOAK_SEED = 1, SOAK_LANES = false, SOAK_PATIENCE = false,
    SOAK_VERBOSE = false,
  }
  for name, value in pairs(settings) do env[name] = value end
  local child <close> = program.start({ program.LUA, "spec/soak/run.lua" }, { env = env })
  if meanwhile then meanwhile(child, home) end
  for minute = 1, 12 do
    if minute > 10 then child:kill("sigterm") end
    if pcall(child.finish, child) then break end
  end
  assert.same({}, processes_under(home), child.stdout)
  assert.same({}, probe.list(home.path), child.stdout)
  return child
end

describe("the soak #plain", function()
  it("strikes every transport, and finds each result right and accepted once", function()
    local run = soak { SOAK_MINUTES = 0.1 }
    assert.equal(0, run.status, run.stdout .. run.stderr)
    assert.matches("too short to judge flatness", run.stdout)
    local local_faults = { "kills", "freezes", "restarts" }
    local remote_faults = { "kills", "freezes", "host_kills", "host_freezes", "cuts", "restarts" }
    local columns = {
      results = 2, kills = 4, freezes = 6, host_kills = 7, host_freezes = 8, cuts = 9,
      restarts = 10,
    }
    for transport, faults in pairs {
      shm = local_faults, ipc = local_faults, inline = { "restarts" },
      tcp = remote_faults, files = remote_faults, manager = remote_faults,
    } do
      local row = { run.stdout:match("\n" .. transport .. (" +(%d+)"):rep(10)) }
      assert.is_true(tonumber(row[columns.results]) > answers.MAP + answers.IMAP, transport)
      for _, fault in ipairs(faults) do
        assert.is_true(tonumber(row[columns[fault]]) > 0, transport .. " " .. fault)
      end
    end
  end)

  it("fails with a diagnosis when a master makes no progress", function()
    local settings = { SOAK_MINUTES = 5, SOAK_LANES = "steady inline", SOAK_PATIENCE = 1 }
    local run = soak(settings, function(child, home)
      -- On a slow machine the master may stall with no help.
      await("the master", function()
        for _, pid in ipairs(processes_under(home)) do
          local words = kit.read(("/proc/%d/cmdline"):format(pid)) or ""
          local is_master = words:find("master.lua", 1, true)
            and tonumber(probe.status(pid, "PPid")) == child.pid
          if is_master then return uv.kill(pid, "sigstop") end
        end
        return child.status
      end)
    end)
    assert.equal(1, run.status, run.stdout .. run.stderr)
    assert.matches("VIOLATION: steady inline: job %d+ %(%a+%) has had no result for 1 s\n"
      .. "The latest events:.*The processes:.*master.lua steady inline.*mw status:", run.stdout)
  end)

  it("refuses a setting that is no number", function()
    local run = soak { SOAK_MINUTES = "long" }
    assert.equal(2, run.status)
    assert.equal("soak: SOAK_MINUTES must be a number from 0, not 'long'\n", run.stderr)
  end)
end)

describe("the soak's ledger", function()
  local book
  local function right(id) return tostring(answers.mix(7, id)) end
  local function refuses(pattern, method, ...)
    assert.matches(pattern, select(2, pcall(book[method], book, ...)))
  end
  before_each(function()
    book = ledger.new({ kind = "large", number = 1, salt = 7 }, 1)
    book:accept(1, right(1), 1)
  end)

  it("refuses a result that is wrong, repeated, unknown or missing", function()
    refuses("task 2 .* gave 0, and not " .. right(2), "accept", 2, "0")
    refuses("task 1 .* accepted twice", "accept", 1, right(1))
    refuses("task 9 .* never given", "accept", 9, right(9))
    refuses("task 2 .* never accepted", "close")
  end)

  it("lets a restarted master see a result again, unless it was computed again", function()
    book:begin_life(2)
    refuses("accepted in life 1 of the master, and run again in life 2", "accept", 1, right(1), 2)
    book:accept(1, right(1), 1)
    for id = 2, answers.LARGE do book:accept(id, right(id), 2) end
    assert.equal(answers.LARGE, book:close())
  end)
end)

describe("the soak's test of flatness", function()
  local function judge(measure, value_at, step)
    local series = {}
    for time = 0, 1200, step or 4 do
      series[#series + 1] = { time = time, value = value_at(time) }
    end
    return flatness.judge(measure, series, 1200)
  end

  it("finds a slow leak", function()
    assert.is_true(judge("memory", function(time) return 8000 + 2 * time end).has_grown)
    assert.same({ early = 10, late = 11, has_grown = true },
      judge("descriptors", function(time) return 10 + time // 900 end))
  end)

  it("passes over a warm-up, and over peaks", function()
    assert.is_false(judge("memory", function(time) return 100 * math.min(time, 200) end).has_grown)
    assert.is_false(judge("processes", function(time) return time % 12 == 0 and time or 5 end)
      .has_grown)
  end)

  it("gives no verdict on few readings", function()
    assert.is_nil(judge("memory", function(time) return time end, 60))
  end)
end)
