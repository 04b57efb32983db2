local await = require "spec.support.await"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

for _, signal in ipairs { "sigkill", "sigterm" } do
  describe("a master that dies of " .. signal:upper(), function()
    it("leaves no folder, worker or child of one, though a task spins in C", function()
      local running <close> = scenario.start(function()
        local pool = mw.pool { workers = 3 }
        pool:wait_for(3)
        pool:submit(probe.sleep_in_shell, "setsid")
        pool:submit(function()
          probe.mark("busy", require("hazard").fork_sleeper())
          require("hazard").spin()
        end):get()
      end)
      running:await_mark("job")
      running:await_mark("busy")
      running.child:kill(signal)
      assert.not_equal(0, running:finish().signal)
    end)
  end)
end

describe("a killed master leaves nothing behind", function()
  local function kill_when_ready(body)
    local running <close> = scenario.start(body)
    running:await_mark("ready")
    running.child:kill("sigkill")
    running:finish()
  end

  it("while its workers are starting", function()
    kill_when_ready(function()
      local _ <close> = mw.pool { workers = 2 }
      probe.mark("ready")
      mw.sleep(1000)
    end)
  end)

  it("while a task prints without end", function()
    kill_when_ready(function()
      mw.pool { workers = 1 }:submit(function()
        require("hazard").fork_sleeper()
        probe.mark("ready")
        while true do print() end
      end):get()
    end)
  end)

  it("when a shell started its workers #plain", function()
    kill_when_ready(function()
      local command = ("sleep 99 & '%s' -e 'require[[mw]].serve()'; sleep 99"):format(arg[-1])
      local pool <close> = mw.pool { workers = 1, command = command }
      pool:wait_for(1)
      probe.mark("ready")
      mw.sleep(1000)
    end)
  end)

  it("when its worker is frozen", function()
    kill_when_ready(function()
      local pool <close> = mw.pool { workers = 1 }
      pool:wait_for(1)
      probe.freeze(pool:workers()[1].pid)
      probe.mark("ready")
      mw.sleep(1000)
    end)
  end)

  it("when its last worker has left", function()
    kill_when_ready(function()
      local pool <close> = mw.pool { workers = 1 }
      for _ = 1, 2 do
        pool:resize(1)
        assert.equal(2, pool:submit(math.abs, -2):get())
        pool:resize(0)
        await("the worker to leave", function() return #probe.holdings().children == 0 end)
        pool:poll()
      end
      probe.mark("ready")
      mw.sleep(1000)
    end)
  end)

  it("but a child that it forked, which holds its descriptors", function()
    local running <close> = scenario.start(function()
      local pool <close> = mw.pool { workers = 1 }
      pool:wait_for(1)
      probe.mark("worker", pool:workers()[1].pid)
      probe.mark("child", require("hazard").fork_sleeper())
      mw.sleep(1000)
    end)
    local worker, child = running:await_mark("worker"), running:await_mark("child")
    running.child:kill("sigkill")
    probe.await_end(worker)
    probe.kill(child)
    running:finish()
  end)
end)
