local api = require "spec.api.kit"
local kit = require "spec.status.kit"
local remote = require "spec.remote.kit"
local terminal = require "spec.support.terminal"

local SOURCE = [[
  local pool <close> = mw.pool { workers = 6 }
  pool:wait_for(6)
  for i = 1, 40 do pool:with { name = "a task with a long name, number " .. i }:submit(gate) end
  ready()
  pool:submit(gate):get()
]]

describe("mw top #plain", function()
  it("fits its terminal as that changes, and ends with the run", function()
    local run <close> = kit.start(SOURCE)
    local screen <close> =
      terminal.start("mw top --every 0.1 " .. run.pid, { columns = 120, rows = 24 })
    local text = screen:await("6 running, 35 waiting.*q: quit")
    assert.matches("WORKER +STATE +HOST +PID +DONE +FOR +TASK\n", text)
    assert.same({ 6, 24 }, { api.count(" busy  ", text), api.count("\n", text) })
    screen:tmux("resize-window", "-x", "38", "-y", "14")
    text = screen:await("WORKER +STATE[^\nP]*TASK\n.*and %d+ more\n.*WAITING.*q: quit\n$")
    assert.matches("%.%.%w*[%a ]*%d+\n", text)
    run:finish(0)
    assert.matches("mw: the run has ended\n$", (screen:finish()))
  end)

  it("leaves the terminal as it was on q, and the run going", function()
    local run <close> = kit.start(SOURCE)
    local command = ("stty -g >before; echo mine; mw top %s; stty -g >after"):format(run.pid)
    local screen <close> = terminal.start(command, {})
    screen:await("q: quit")
    screen:tmux("send-keys", "q")
    assert.equal("mine\n", (screen:finish()))
    assert.equal(screen.dir:read "before", screen.dir:read "after")
    assert.equal("running", run:status().state)
    api.contains("WORKER", remote.expect(0, run:mw("top", run.pid)).stdout)
    run:finish(0)
  end)
end)
