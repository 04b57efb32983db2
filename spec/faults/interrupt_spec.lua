local await = require "spec.support.await"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local scenario = require "spec.support.scenario"

local WAITS = {
  "future:get()",
  "future:wait(1000)",
  "pool:map(mw.sleep, { 1000 })",
  "for _ in pool:imap(mw.sleep, { 1000 }) do end",
  "for _ in mw.as_completed { future } do end",
  "mw.sleep(1000)",
  "coroutine.wrap(function() future:get() end)()",
  "coroutine.resume(coroutine.create(function() future:get() end))",
}

local SET_UP = [[
  mw, probe = require "mw", require "spec.support.probe"
  pool = mw.pool { workers = 2 }
  pool:wait_for(2)
  future = pool:submit(function() return require("spec.support.probe").await_mark("go") and 42 end)
]]

-- After its mark, the master's main thread sleeps nowhere but in the wait.
local function interrupt(running, position)
  local pid = running:await_mark("waiting", position)
  await("the wait", function() return probe.status(pid, "State") == "S" end)
  running.child:kill("sigint")
end

describe("Ctrl-C in the REPL", function()
  it("ends every kind of wait with the prompt, and leaves the pool intact", function()
    local running <close> = scenario.start(SET_UP, { words = { program.LUA, "-i" } })
    local repl = running.child
    for i, wait in ipairs(WAITS) do
      repl:write(("probe.mark('waiting') %s\n"):format(wait))
      interrupt(running, i)
      repl:write(("print('answer', pool:submit(math.abs, -%d):get(), future:state())\n"):format(i))
      assert.equal("running", repl:await_output(("answer\t%d\t(%%a+)\n"):format(i)))
    end
    running:mark("go")
    repl:write("print('lost', pool:stats().workers_lost, future:get())\n")
    assert.equal("0\t42", repl:await_output("lost\t(%d.-)\n"))
    repl:finish()
    assert.equal(#WAITS, select(2, running:succeed().stderr:gsub("interrupted!\nstack", "")))
  end)
end)

describe("Ctrl-C in a script stops the workers, with a status that is not 0,", function()
  for _, wait in ipairs(WAITS) do
    it("during " .. wait, function()
      local running <close> = scenario.start(SET_UP .. "probe.mark('waiting') " .. wait)
      interrupt(running)
      local run = running:finish()
      assert.equal(1, run.status)
      assert.matches("interrupted!.*cancelled %d unfinished", run.stderr)
    end)
  end
end)

describe("Ctrl-C that comes between two waits of a coroutine", function()
  it("ends the next one, however short it is", function()
    local running <close> = scenario.start(SET_UP .. [[
      coroutine.wrap(function()
        local finished = pool:submit(math.abs, 1)
        finished:wait()
        probe.kill(require("luv").os_getpid(), "sigint")
        finished:wait()
        print("went on")
      end)()
    ]])
    local run = running:finish()
    assert.same({ 1, "" }, { run.status, run.stdout })
    assert.matches("interrupted!", run.stderr)
  end)

  it("ends an imap whose next result has come already", function()
    local running <close> = scenario.start(SET_UP .. [[
      local results = pool:imap(math.abs, { 1, 2, 3 })
      coroutine.wrap(function()
        for index in results do
          if index == 3 then print("went on") end
          if index == 2 then probe.kill(require("luv").os_getpid(), "sigint") end
          while index == 1 and pool:stats().done < 3 do pool:poll() end
        end
      end)()
    ]])
    local run = running:finish()
    assert.same({ 1, "" }, { run.status, run.stdout })
    assert.matches("interrupted!", run.stderr)
  end)
end)
