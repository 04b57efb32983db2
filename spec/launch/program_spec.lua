local folder = require "spec.support.folder"
local loop = require "mw.system.loop"
local probe = require "spec.support.probe"
local program = require "mw.system.program"
local uv = require "spec.support.uv"

describe("a program that a launcher runs", function()
  it("gets its words with no shell, and its folder", function()
    assert.equal("$(id)|a b|", program.run { "printf", "%s|", "$(id)", "a b" })
    local before = uv.cwd()
    assert.equal("/\n", program.run { "pwd", folder = "/" })
    assert.equal(before, uv.cwd())
  end)

  it("may read and write more than a pipe holds, or read nothing", function()
    local input = ("0123456789\0"):rep(300000)
    assert.is_true(program.run { "cat", input = input } == input)
    assert.equal("", program.run { "true", input = input })
  end)

  it("is quoted when it fails, and named when it is missing", function()
    assert.has_error(function() program.run { "sh", "-c", "printf 'no\\033[2J' >&2; exit 3" } end,
      "sh exited with status 3: no?[2J")
    assert.has_error(function() program.run { "no-such-program" } end,
      "cannot run no-such-program: No such file or directory")
  end)

  it("is killed with its children at its time limit", function()
    local dir <close> = folder.new()
    local ending
    loop.spawn(function()
      ending = program.try { "sh", "-c", "sleep 999 & echo $! >mark-child; wait",
        folder = dir.path, seconds = 0.5 }
    end)
    loop.run(0)
    local child = probe.await_mark("child", 1, dir.path)
    repeat loop.run(0.01) until ending
    assert.same({ false, "did not finish in 0.5 s" }, { ending.ok, ending.how })
    probe.await_end(child)
  end)

  it("may leave a job running, which holds its output open", function()
    local pid = tonumber(program.run { "sh", "-c", "sleep 999 & echo $!" })
    finally(function() probe.kill(pid) end)
    assert.is_true(probe.is_alive(pid))
  end)

  it("holds up no other", function()
    local dir <close> = folder.new()
    program.run { "mkfifo", dir:file("fifo") }
    local heard, has_written
    loop.spawn(function() heard = program.run { "cat", dir:file("fifo") } end)
    loop.spawn(function() has_written = program.run { "tee", dir:file("fifo"), input = "hi" } end)
    repeat loop.run(0.01) until heard and has_written
    assert.equal("hi", heard)
  end)
end)
