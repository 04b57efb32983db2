local desk = require "spec.checkpoint.desk"

local HEADER = desk.HEADER

-- Each defines `run()`, which returns its answer and how many results it reused. The workers are
-- inline, so that one process can try every offset.
local POOL = [[
  function run()
    local pool <close> = mw.pool { transport = "inline", workers = 1, checkpoint = "run.mw" }
    local squares = pool:map(function(x) return x * x end, { 1, 2, 3, 4 })
    return table.concat(squares, " "), pool:stats().reused
  end]]

local BOUNDED = [[
  function run()
    local pool <close> = mw.pool { transport = "inline", workers = 1, checkpoint = "run.mw" }
    local best = pool:bound { min = 99 }
    local function try(x) return best:offer(x, "at " .. x) end
    for _, x in ipairs { 7, 3, 5, 8 } do pool:submit(try, x):get() end
    return table.concat({ best:best() }, " "), pool:stats().reused
  end]]

local DRIVER = [[
  function run()
    local state, stats, best = mw.drive {
      transport = "inline", workers = 1, checkpoint = "run.mw", bound = { max = 0 },
      checkpoint_every = { tasks = 2 }, state = { sum = 0 },
      setup = function(d) d:add(1) end,
      work = function(x) mw.current().bound:offer(x % 4, x); return x * x end,
      on_result = function(d, x, square)
        d.state.sum = d.state.sum + square
        if x == 3 and arg[1] == "first" then die() end
        if x < 4 then d:add(x + 1) end
      end,
    }
    return table.concat({ state.sum, best:best() }, " "), stats.reused
  end]]

-- Runs on each of the files variant-1, variant-2 and so on.
local SWEEP = [[
  local function read(name)
    local file <close> = io.open(name, "rb")
    return file and file:read("a")
  end
  for i = 1, tonumber(arg[1]) do
    local bytes = read("variant-" .. i)
    assert(os.rename("variant-" .. i, "run.mw"))
    local ran, answer, reused = pcall(run)
    local kept = read(ran and "run.mw.damaged" or "run.mw") == bytes
    os.remove("run.mw.damaged")
    local after = require("mw.core").inspect("run.mw")
    assert(not ran or after.torn_bytes + after.damaged_bytes == 0, "it is still unsound")
    io.stderr:write(("<%s|%s|%s|%s>"):format(ran, answer, reused, kept))
  end]]

local function sweep(place, source, count, variant)
  for i = 1, count do place:write("variant-" .. i, variant(i - 1)) end
  local _, said = place:succeed(source .. "\n" .. SWEEP, { args = { tostring(count) } })
  local outcomes = {}
  for notice, ran, answer, reused, kept in said:gmatch("(.-)<(%a+)|(.-)|(%w+)|(%a+)>") do
    outcomes[#outcomes + 1] = { offset = #outcomes, notice = notice, ran = ran == "true",
      answer = answer, reused = tonumber(reused), kept = kept == "true" }
  end
  assert.equal(count, #outcomes)
  return outcomes
end

local function first_run(place, source)
  place:run(source .. " run()", { args = { "first" } })
  local bytes, records, at = place:read(), {}, HEADER
  while at < #bytes do
    local kind, size = string.unpack("<BI4", bytes, at + 3)
    records[#records + 1] = { is_result = kind <= 2, first = at, last = at + 16 + size - 1 }
    at = at + 16 + size
  end
  return bytes, records
end

local function results_before(records, offset)
  local count = 0
  for _, record in ipairs(records) do
    if record.is_result and record.last < offset then count = count + 1 end
  end
  return count
end

for _, case in ipairs {
  { name = "a pool's checkpoint", source = POOL, answer = "1 4 9 16" },
  { name = "a checkpoint with a bound", source = BOUNDED, answer = "3 at 3" },
  { name = "a driver's checkpoint", source = DRIVER, answer = "30 3 3" },
} do
  describe(case.name, function()
    it("that is cut at any offset resumes from its last good record, with a notice", function()
      local place <close> = desk.new()
      local bytes, records = first_run(place, case.source)
      local is_boundary = { [0] = true, [HEADER] = true }
      for _, record in ipairs(records) do is_boundary[record.last + 1] = true end
      local function cut(size) return bytes:sub(1, size) end
      for _, outcome in ipairs(sweep(place, case.source, #bytes + 1, cut)) do
        local at = outcome.offset
        local absorbed = case.source == DRIVER and at > records[1].last and 2 or 0
        local reusable = absorbed + results_before(records, at)
        assert.same({ at, case.answer, reusable, not is_boundary[at] },
          { at, outcome.answer, outcome.reused, outcome.notice:find("torn") ~= nil })
      end
    end)

    it("with any byte altered gives the right answer or is refused, and is kept", function()
      local place <close> = desk.new()
      local bytes, records = first_run(place, case.source)
      local function alter(offset) return desk.altered(bytes, offset) end
      for _, outcome in ipairs(sweep(place, case.source, #bytes, alter)) do
        local at = outcome.offset
        assert.same({ at, at >= HEADER, true }, { at, outcome.ran, outcome.kept })
        if outcome.ran then
          local absorbed = case.source == DRIVER and at > records[1].last and 2 or 0
          local reusable = case.source == POOL and 3 or absorbed + results_before(records, at)
          assert.same({ at, case.answer, reusable }, { at, outcome.answer, outcome.reused })
          assert.matches("damaged bytes.*kept as '.*/run.mw.damaged'", outcome.notice)
        else
          assert.matches("cannot open checkpoint 'run.mw'", outcome.answer)
        end
      end
    end)
  end)
end

describe("a damaged checkpoint", function()
  it("does not replace an earlier one that was kept", function()
    local place <close> = desk.new()
    first_run(place, POOL)
    local damaged = {}
    for i = 1, 2 do
      place:alter(HEADER + 10 + i)
      damaged[i] = place:read()
      assert.equal("1 4 9 16\t3", (place:succeed(POOL .. " print(run())")))
    end
    assert.same(damaged, { place:read("run.mw.damaged"), place:read("run.mw.damaged-2") })
  end)

  it("that ends in zeros, as after a power cut, loses nothing", function()
    local place <close> = desk.new()
    place:write("run.mw", first_run(place, POOL) .. ("\0"):rep(4096))
    assert.equal("1 4 9 16\t4", (place:succeed(POOL .. " print(run())")))
  end)
end)
