-- A failure here means that users' checkpoints would be lost. Mend the code, not the samples.
local desk = require "spec.checkpoint.desk"

local function sample(name)
  local file <close> = assert(io.open("spec/fixtures/checkpoints/" .. name, "rb"))
  return file:read("a")
end

for _, case in ipairs {
  {
    file = "pool-1.mw", script = "pool.lua", output = "30 10 20\t1.5 1.5\t10\t2",
    notice = "reused 6 of 6 results",
    shown = "^kind +pool\nformat +1\n.*results +6 stored.*bound 1 +min 10, with a witness\n$",
  },
  {
    file = "unfinished-1.mw", script = "driver.lua", output = "55\t5\t5\t5\twitness",
    notice = "reusing 3 results in the saved state and up to 2 stored since",
    shown = "^kind +driver\nformat +1\n.*run +unfinished.*{ sum = 50 }.*open +2 tasks.*max 5, with",
  },
  {
    file = "finished-1.mw", script = "driver.lua", output = "55\t5\t0\t5\twitness",
    notice = "reused all its 5 results",
    shown = "^kind +driver\nformat +1\n.*run +finished.*{ sum = 55 }.*absorbed +5 results",
  },
} do
  describe("the sample " .. case.file, function()
    it("shows in mw inspect", function()
      local place <close> = desk.new()
      place:write("run.mw", sample(case.file))
      local run = place:mw("inspect", "run.mw")
      assert.same({ 0, "" }, { run.status, run.stderr })
      assert.matches(case.shown, run.stdout)
    end)

    it("is wholly reused by the script that made it", function()
      local place <close> = desk.new()
      place:write("run.mw", sample(case.file))
      local output, said = place:succeed(sample(case.script), { args = { "run.mw" } })
      assert.equal(case.output, output)
      assert.matches("^mw: [^\n]*" .. case.notice .. "\n$", said)
    end)

    it("holds no folder's path", function() assert.is_nil(sample(case.file):find("@[%w.]*/%w")) end)
  end)
end

describe("the digest of plain values", function()
  local core = require "mw.core"
  require "mw"

  local function digest(...)
    return (core.digest(false, ...):gsub(".", function(c) return ("%02x"):format(c:byte()) end))
  end

  it("never changes", function()
    local ring = {}
    ring.next = ring
    assert.equal("7025e075d5e2f6cde3cc051a31f07660", digest())
    assert.equal("5f8a281a011c73979ad2988a2f927cf6", digest(nil, true, false))
    assert.equal("fc477d96d256cf916ef1a023a50ae106", digest(1, 1.0, -0.0, math.mininteger))
    assert.equal("bb1c7df7bc9c334581bc414a9363bb75", digest("", "a\0b"))
    assert.equal("dbb62807a719810e7ac77aacb38b0b9c",
      digest { 1, 2, [4] = 4, b = "b", a = {}, [0.5] = true, [false] = 0 })
    assert.equal("a0875d78f973b4313cc67670045e3d4e", digest(ring))
  end)
end)
