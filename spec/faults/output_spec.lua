local await = require "spec.support.await"
local mw = require "mw"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local scenario = require "spec.support.scenario"
local uv = require "spec.support.uv"

-- A pipe for a master's output, which the spec reads when it chooses to.
local function new_pipe()
  local ends = assert(uv.pipe({ nonblock = true }, {}))
  local function close(name) ends[name] = ends[name] and uv.fs_close(ends[name]) and nil end
  local pipe = { write = ends.write, close = close }
  function pipe.drain(consume)
    close("write")
    await("the end of the output", function()
      local text
      repeat
        text = uv.fs_read(ends.read, 1 << 16)
        if text then consume(text) end
      until not text or text == ""
      return text
    end)
  end
  return setmetatable(pipe, { __close = function() return close("read"), close("write") end })
end

-- Reads the pipe to its end, and counts each distinct line.
local function count_lines(pipe)
  local counts, rest = {}, ""
  pipe.drain(function(text)
    local at = 1
    text = rest .. text
    while true do
      local stop = text:find("\n", at, true)
      if not stop then break end
      local line = text:sub(at, stop - 1)
      counts[line], at = (counts[line] or 0) + 1, stop + 1
    end
    rest = text:sub(at)
  end)
  assert.equal("", rest)
  return counts
end

describe("what a task prints", function()
  it("from Lua and from C reaches the master's output though it then crashes", function()
    local run = scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      pool:with { max_crashes = 1 }:submit(function()
        print("from print")
        io.write("from ", "write\n")
        require("hazard").printf("from C\n")
        io.stderr:write("unfinished complaint")
        require("hazard").segfault()
      end):wait()
      print("after")
    end)
    assert.equal("from print\nfrom write\nfrom C\nafter\n", run.stdout)
    assert.matches("^unfinished complaint\nmw: worker 1 .* signal 11", run.stderr)
  end)

  it("comes before what the master prints on having its result", function()
    local run = scenario.run(function()
      local pool <close> = mw.pool { workers = 2 }
      for n = 1, 199, 2 do
        pool:submit(print, n):get()
        print(n + 1)
      end
    end)
    assert.equal(table.concat(probe.range(200), "\n") .. "\n", run.stdout)
  end)

  it("is not lost at the end for want of a newline", function()
    local run = scenario.run(function() mw.submit(function() io.write("last words") end):get() end)
    assert.equal("last words\n", run.stdout)
  end)

  it("comes in whole lines when workers print in pieces at once", function()
    local pipe <close> = new_pipe()
    local running <close> = scenario.start(function()
      local pool <close> = mw.pool { workers = 3 }
      pool:wait_for(3)
      pool:map(function(letter)
        for _ = 1, 100 do
          for _ = 1, 10 do io.stdout:write(letter:rep(1000)):flush() end
          print()
        end
      end, { "a", "b", "c" })
    end, { stdout = pipe.write })
    assert.same({ [("a"):rep(10000)] = 100, [("b"):rep(10000)] = 100, [("c"):rep(10000)] = 100 },
      count_lines(pipe))
    running:succeed()
  end)

  for _, ending in ipairs { "\n", "" } do
    local shape = ending == "" and "with no newline" or "in lines"
    it(("passes in bounded memory, be it 100 MB %s #plain"):format(shape), function()
      local pipe <close> = new_pipe()
      local running <close> = scenario.start(function()
        local pool <close> = mw.pool { workers = 1 }
        pool:submit(function()
          local piece = ("x"):rep(1000 - #ending) .. ending
          for _ = 1, 100000 do io.write(piece) end
        end):get()
        assert.is_true(probe.peak_memory("self") < 40e6)
        assert.is_true(probe.peak_memory(pool:workers()[1].pid) < 40e6)
      end, { stdout = pipe.write })
      local bytes = 0
      pipe.drain(function(text) bytes = bytes + #text end)
      running:succeed()
      assert.equal(100000000 + 1 - #ending, bytes)
    end)
  end
end)

describe("a master's output that nobody reads for a while", function()
  it("stops neither the pool nor a wait with a timeout, and then arrives in full", function()
    local pipe <close> = new_pipe()
    local running <close> = scenario.start(function()
      local pool <close> = mw.pool { workers = 2, lost_after = 1 }
      pool:wait_for(2)
      local printing = pool:submit(function()
        probe.mark("began")
        for _ = 1, 10000 do print(("x"):rep(999)) end
      end)
      probe.await_mark("began")
      assert.is_false(printing:wait(1.5))
      local crashing = pool:with { max_crashes = 1 }:submit(os.exit, 3)
      assert.equal("crash", crashing:wait(1000) and crashing:error().kind)
      assert.equal(2, pool:submit(math.abs, -2):get(1000))
      probe.mark("checked")
      printing:get()
      assert.same({ 1, 1 }, { #probe.marks("began"), pool:stats().workers_lost })
    end, { stdout = pipe.write, stderr = pipe.write })
    running:await_mark("checked")
    assert.equal(10000, count_lines(pipe)[("x"):rep(999)])
    running:succeed()
  end)

  it("is not overtaken by what the master prints after its wait", function()
    local pipe <close> = new_pipe()
    local running <close> = scenario.start(function()
      local future = mw.submit(function() io.write((("x"):rep(99) .. "\n"):rep(1000)) end)
      probe.mark("finished", future:wait(1000) and 1)
      future:get()
      print("last")
    end, { stdout = pipe.write })
    running:await_mark("finished")
    local pieces = {}
    pipe.drain(function(text) pieces[#pieces + 1] = text end)
    assert.equal(100001, (table.concat(pieces):find("last\n$")))
    running:succeed()
  end)

  it("does not keep Ctrl-C from ending a wait", function()
    local pipe <close> = new_pipe()
    local running <close> = scenario.start(function()
      local future = mw.submit(function()
        for count = 1, math.huge do
          print(("x"):rep(999))
          if count == 100 then probe.mark("printed") end
        end
      end)
      assert.error_matches(function()
        probe.mark("waiting")
        future:get()
      end, "interrupted!")
      probe.mark("interrupted")
    end, { stdout = pipe.write })
    running:await_mark("waiting")
    running:await_mark("printed")
    running.child:kill("sigint")
    running:await_mark("interrupted")
    count_lines(pipe)
    running:succeed()
  end)

  it("is not lost when the master ends meanwhile", function()
    local pipe <close> = new_pipe()
    local running <close> = scenario.start(function()
      mw.submit(function() io.write((("x"):rep(99) .. "\n"):rep(1000)) end):get(1000)
      probe.mark("ending")
    end, { stdout = pipe.write })
    running:await_mark("ending")
    assert.same({ [("x"):rep(99)] = 1000 }, count_lines(pipe))
    running:succeed()
  end)
end)

describe("a pool carries on, and drops what tasks print,", function()
  -- Without luv, which aborts when one of its descriptors has a standard one's number.
  local PRINT_MUCH = [[
    local mw = require "mw"
    io.read()
    local pool <close> = mw.pool { workers = 2 }
    local sizes = {}
    for n = 1, 500 do sizes[n] = 999 end
    pool:map(function(size)
      print(("x"):rep(size))
      io.stderr:write(("y"):rep(size), "\n")
    end, sizes)
    pool:with { max_crashes = 1 }:submit(os.exit, 3):wait()
    assert(pool:stats().workers_lost == 1)
    pool:submit(mw.sleep, 1000)
  ]]

  it("when the reader of its output has gone", function()
    local pipe <close> = new_pipe()
    local running <close> = scenario.start(PRINT_MUCH, { stdout = pipe.write, stderr = pipe.write })
    pipe.close("read")
    running.child:write("go\n")
    running:succeed()
  end)

  for _, closing in ipairs { ">&- 2>/dev/null </dev/null", "<&- >&- 2>&-" } do
    it(("when a shell starts the master with %s #plain"):format(closing), function()
      local shell = { "/bin/sh", "-c", 'exec "$0" "$1" ' .. closing, program.LUA }
      scenario.run(PRINT_MUCH, { words = shell })
    end)
  end
end)
