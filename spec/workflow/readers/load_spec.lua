require "mw" -- first, so that its parts are not loaded a second time
local folder = require "spec.support.folder"
local format = require "mw.workflow.format"
local kit = require "spec.workflow.readers.kit"
local load = require "mw.workflow.load"
local program = require "spec.support.program"

local SOURCES = {
  adl = "# a comment\nN = 1\ntask adl true\n",
  xml = "\n\t<problem><tasks><task><taskid>xml</taskid>"
    .. "<taskexecutioncommand>true</taskexecutioncommand></task></tasks></problem>",
  json = '{ "workflow": { "specification": { "tasks": [{ "id": "json" }] } } }',
}

local function is_workflow(name, source)
  local dir <close> = folder.new()
  return load.is_workflow(dir:write(name, source))
end

describe("a workflow's format", function()
  for extension, source in pairs(SOURCES) do
    it("is told by its extension in any case, or else by its content: " .. extension, function()
      for _, name in ipairs { "w." .. extension:upper(), "w.in", "w" } do
        assert.is_true(is_workflow(name, source))
        assert.same({ extension }, kit.names(kit.load(name, source).steps))
      end
    end)
  end

  it("may be DAGMan's by its content", function()
    local dir <close> = folder.new()
    assert.equal("dagman", format.of(dir:write("w", "# two\r\nJob A a.sub\r\nJob B b.sub")))
  end)

  it("is never that of a Lua script, whatever its name", function()
    local script = "#!/usr/bin/env lua\nlocal text = [[\ntask a b\n]]\nprint(text)"
    for _, name in ipairs { "s.lua", "s", "s.in", "s.dag", "s.xml" } do
      assert.is_false(is_workflow(name, script))
    end
    assert.is_false(is_workflow("s.adl", "print(1)"))
    assert.is_false(is_workflow("s", string.dump(function() end)))
    assert.is_false(is_workflow("broken", "task = (\n"))
    assert.is_false(is_workflow("broken.lua", SOURCES.adl))
  end)

  it("is not looked for in a pipe, which would lose what was read", function()
    local child <close> = program.start { "/bin/sh", "-c", 'echo "task a b" | "$0" -e "$1"',
      program.LUA, "print(require('mw.workflow.load').is_workflow('/dev/stdin'), io.read())" }
    assert.equal("false\ttask a b\n", child:finish().stdout)
  end)

  it("is refused if it is unknown, or there are no tasks", function()
    assert.matches("^notes: cannot tell its format", kit.refusal("notes", "Dear reader,"))
    assert.equal("w.adl: the workflow has no tasks", kit.refusal("w.adl", "graph independent"))
    assert.equal("w.xml: the file is empty", kit.refusal("w.xml", "\n"))
    assert.equal("cannot read 'w.adl': it is binary, not text", kit.refusal("w.adl", "\0\0\1\2"))
  end)

  for extension, package in pairs { xml = "lua-expat", json = "lua-cjson" } do
    it("names the library that it lacks: " .. package, function()
      local dir <close> = folder.new()
      local run = program.run_lua([[
        local load = require "mw.workflow.load"
        package.cpath = ""
        print(#load.file(arg[1]).steps, select(2, pcall(load.file, arg[2])))
      ]], { args = { dir:write("w.adl", SOURCES.adl), dir:write("w", SOURCES[extension]) } })
      assert.matches("^1\t.*needs the Lua module", run.stdout)
      assert.matches(package, run.stdout, 1, true)
    end)
  end
end)

describe("what a workflow lacks", function()
  local function missing(name, source, change)
    local dir <close> = folder.new()
    dir:write("here", "")
    local graph = load.file(dir:write(name, source))
    if change then change(graph) end
    local lists = { load.missing(graph) }
    for _, list in ipairs(lists) do
      for i, message in ipairs(list) do list[i] = message:match("/w%.%a+:(.-), which") end
    end
    return lists
  end

  it("is an error for inputs and for programs beside it, once each", function()
    assert.same({ {
      "1: task 'a' reads 'gone'", "1: task 'a' reads 'here/x'", "2: task 'b' reads 'in'",
      "3: task 'c' reads 'c'", "4: task 'd' needs 'd.sub'",
    }, {} }, missing("w.adl", [[
      task a sh -i here gone here/x -o made/a
      task b sh < in -i gone made -o folder
      task c ./c
      task d d.sub -i folder/inner]]))
  end)

  it("is a warning for programs that a worker may have", function()
    assert.same({ {}, { "1: task 'a' runs 'no-such-program'", "2: task 'b' runs '/no/such'" } },
      missing("w.adl", "task a no-such-program\ntask b /no/such -o x\ntask c no-such-program"))
  end)

  it("leaves out optional inputs and tasks that count as done", function()
    assert.same({ {}, { "1: task 'a' needs '/no/such'" } },
      missing("w.adl", "task a sh -i x\ntask b sh -i y", function(graph)
        local a, b = table.unpack(graph.steps)
        a.job.inputs[1].optional, a.expects, b.is_done = true, { "/no/such" }, true
      end))
  end)

  it("includes the programs of the monitor and of the last step", function()
    local source = SOURCES.xml:gsub("</problem>", [[

      <emp><checkpoints><cp>xml</cp></checkpoints>
        <executioncommands><ec>./emp -x</ec><ec>./built</ec></executioncommands></emp>
      <rcp><rcpsourcepath>./rcp</rcpsourcepath></rcp>%0]])
    assert.same({
      { "3: the monitor runs 'emp'", "5: the last step runs 'rcp'" },
      { "3: the monitor runs 'built'" },
    }, missing("w.xml", source))
  end)
end)
