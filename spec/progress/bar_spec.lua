local api = require "spec.api.kit"
local terminal = require "spec.support.terminal"

-- Tasks that wait at a gate hold the run still until the spec has seen it.
local PRELUDE = [[
  local mw = require "mw"
  local function gate(name)
    while not io.open(name or "gate") do mw.sleep(0.01) end
  end
  local function range(count)
    local list = {}
    for i = 1, count do list[i] = i end
    return list
  end
]]

local function start(source, options)
  options = options or {}
  options.files = { ["script.lua"] = PRELUDE .. source }
  return terminal.start("lua5.4 script.lua" .. (options.rest or ""), options)
end

local MAP = [[
  local pool <close> = mw.pool { workers = 2 }
  pool:with { keep_going = true, name = "größe 日本" }:map(function(i)
    assert(i ~= 2)
    if i > 7 then gate() end
  end, range(10))
  print("the end")
]]

local function finish(screen)
  screen.dir:write("gate", "")
  local text, status = screen:finish()
  assert.equal(0, status, text)
  return text
end

describe("the progress bar #plain", function()
  it("shows how far a map is, and leaves nothing behind", function()
    local screen <close> = start(MAP)
    local line = screen:await("6/10")
    assert.matches("^größe 日本  █.*░  6/10  70%%  [%d.]+/%a+  %w+ left  2 workers  1 failed\n$",
      line)
    api.contains("\27[31m1 failed", screen:screen("-e"))
    assert.equal("the end\n", finish(screen))
  end)

  it("keeps to one line of a narrow terminal, with what matters most", function()
    local screen <close> = start(MAP, { columns = 26 })
    assert.matches("^6/10  %w+ left  1 failed\n$", screen:await("6/10"))
    assert.equal("the end\n", finish(screen))
  end)

  it("has no colour under NO_COLOR, and only ASCII in its bar outside UTF-8", function()
    local screen <close> = start(MAP, { env = { NO_COLOR = "1", LC_ALL = "C" } })
    assert.matches("  %[#+%.+%]  6/10", screen:await("6/10"))
    assert.is_nil(screen:screen("-e"):find("\27"))
    finish(screen)
  end)

  it("leaves whole all that the tasks and the script print", function()
    local screen <close> = start [[
      local pool <close> = mw.pool { workers = 2 }
      io.write("unfinished")
      for i in pool:imap(function(i)
        gate()
        mw.sleep(0.005)
        print("task out " .. i)
        io.stderr:write("task error ", i, "\n")
      end, range(150)) do
        if i % 2 == 0 then print("script out", i) else io.stderr:write("script error ", i, "\n") end
      end
    ]]
    screen:await("0/150")
    local text, counts = finish(screen), {}
    for line in text:gmatch("[^\n]*\n") do
      local kind = line:match("^(%a+ %a+)%s+%d+\n$") or line
      counts[kind] = (counts[kind] or 0) + 1
    end
    assert.same({
      ["unfinished\n"] = 1, ["task out"] = 150, ["task error"] = 150, ["script out"] = 75,
      ["script error"] = 75,
    }, counts)
  end)

  for _, writing in ipairs { "io.write(i)", "io.write(i):flush()", "io.stderr:write(i)" } do
    it("gives way to a script that builds a line by " .. writing, function()
      local screen <close> = start(([[
        local pool <close> = mw.pool { workers = 1 }
        for i in pool:imap(function() return gate(), mw.sleep(0.05) end, range(9)) do %s end
        print()
      ]]):format(writing))
      screen:await("0/9")
      assert.equal("123456789\n", finish(screen))
    end)
  end

  it("leaves a prompt alone when a task prints", function()
    local screen <close> = start [[
      local pool <close> = mw.pool { workers = 2 }
      local function task(i) return gate(i == 2 and "second" or nil), i == 2 and print("task") end
      for i in pool:imap(task, range(2)) do
        if i == 1 then
          io.write("well? "):flush()
          io.open("second", "w"):close()
          gate("third")
        end
      end
    ]]
    screen:await("0/2")
    screen.dir:write("gate", "")
    assert.equal("well? task\n", screen:await("task"))
    screen.dir:write("third", "")
    finish(screen)
  end)

  it("does not keep a dropped imap alive", function()
    local screen <close> = start [[
      local alive = setmetatable({}, { __mode = "k" })
      ;(function()
        local iterator = mw.pool { workers = 1 }:imap(function() return gate() end, range(2))
        iterator()
        alive[next(require("mw.progress").meters)] = true
      end)()
      collectgarbage()
      collectgarbage()
      mw.submit(math.abs, 1):get()
      print(next(alive) == nil)
    ]]
    screen:await("0/2")
    assert.equal("true\n", finish(screen))
  end)

  it("stays out of output that goes to a file", function()
    local screen <close> = start(MAP, { rest = " >out" })
    screen:await("6/10")
    assert.same({ "", "the end\n" }, { finish(screen), screen.dir:read "out" })
  end)

  it("counts an iterator's items with no total", function()
    local screen <close> = start [[
      local function naturals(_, i) return i + 1 end
      for i in mw.imap(function(i) return i > 5 and gate() end, naturals, nil, 0) do
        if i == 6 then break end
      end
    ]]
    assert.matches("^imap  5 done  %S+  %w+ so far  %d+ workers?\n$", screen:await("5 done"))
    assert.equal("", finish(screen))
  end)

  it("shows a driver's bound and its gap", function()
    local screen <close> = start [[
      mw.drive {
        workers = 1, bound = { min = 200 }, order = { lowest = function(key) return key end },
        setup = function(d) d:add(100) end,
        work = function(key) return key > 100 and gate() end,
        on_result = function(d, key) return key == 100 and d:add(150) and d:add(170) end,
      }
    ]]
    assert.matches("^driver .* 1/3%+ .*%+ left  1 worker  best 200  gap 25%%\n$",
      screen:await("1/3"))
    assert.equal("", finish(screen))
  end)

  it("counts a workflow's tasks, also those that are not ready", function()
    local screen <close> = start [[
      local flow = mw.workflow()
      flow:task { name = "a", shell = "echo > a", outputs = { "a" } }
      flow:task { name = "b", shell = 'until [ -e "$HERE/gate" ]; do sleep 0.01; done; echo > b',
        env = { HERE = require("luv").cwd() }, inputs = { "a" }, outputs = { "b" } }
      flow:task { name = "c", shell = "true", inputs = { "b" } }
      assert(flow:run { workers = 1 }.ok)
    ]]
    assert.matches("^script.lua .* 1/3  33%%", screen:await("1/3"))
    assert.equal("", finish(screen))
  end)

  it("is gone before the message of Ctrl-C", function()
    local screen <close> = start(MAP, { rest = " ; true" })
    screen:await("6/10")
    local pid = screen:tmux("display-message", "-p", "#{pane_pid}"):match("%d+")
    local children <close> = assert(io.open(("/proc/%s/task/%s/children"):format(pid, pid)))
    require("spec.support.probe").kill(children:read("n"), "sigint")
    assert.matches("^lua5.4: [^\n]*interrupted!\n", (screen:finish()))
  end)

  it("leaves a last line if it is forced on, and draws nothing if it is off", function()
    local screen <close> = start [[
      mw.map(math.abs, range(5))
      mw.with { progress = true, name = "on" }:map(math.abs, range(5))
      local written = 0
      require("mw.core").terminal.set_footer = function() written = written + 1 end
      mw.with { progress = false }:map(mw.sleep, { 1.5 })
      print(written)
    ]]
    assert.matches("^on  █[^\n]*  5/5  100%%  [^\n]*took %w+  %d+ workers?\n0\n$", finish(screen))
  end)
end)
