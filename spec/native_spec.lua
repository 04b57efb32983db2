-- Runs the seeded C programs of spec/native/, which `make native` builds.
local program = require "spec.support.program"

local BUILD = os.getenv("MW_SPEC_BUILD") or "build"

-- A failure's message has the seed, and the command that repeats it.
local function passes(name, ...)
  local words = { ... }
  return function()
    local path = ("%s/native/%s"):format(BUILD, name)
    assert(io.open(path), path .. " is missing; `make native` builds it"):close()
    local run = program.run { path, table.unpack(words) }
    assert.same({ 0, 0, "" }, { run.status, run.signal, run.stderr })
    assert.matches("%d+ seeds passed\n$", run.stdout)
  end
end

describe("the scheduler", function()
  it("settles each task once, in thousands of random histories #plain", passes "histories")
  it("does so in hundreds more, which the sanitizers have time for",
    passes("histories", "2001", "400"))
  it("orders, batches, recalls and blames as designed", passes "scheduler")
  it("starts teams whole, keeps tasks to their sites and lends others", passes "teams")
end)

describe("a link", function()
  it("delivers every packet once and in order over a lossy transport", passes "link")
end)

describe("a shared ring", function()
  it("gives whole frames in order, though its writer is killed or writes nonsense", passes "ring")
end)

describe("the end of a process tree", function()
  it("reaches its leader's group, and nobody if the id is one that means everybody", passes "tree")
end)

describe("a larder", function()
  it("gives up at a second failure, however late, unless memory was there between", passes "larder")
end)

describe("under random operations,", function()
  it("a heap keeps its least member on top", passes "heap")
  it("a map finds just the keys that it holds", passes "map")
  it("a slab keeps its objects apart, and frees its empty pages", passes "slab")
  it("a blob is in use just while it is held or needed", passes "blob")
  it("an inbox gives orders in turn, without the recalled spans", passes "inbox")
end)
