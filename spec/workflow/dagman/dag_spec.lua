local reading = require "spec.workflow.dagman.reading"
local savings = require "spec.workflow.readers.savings"

describe("a DAG file", function()
  local DAG = [[
# Commands come in any order.
PARENT café CHILD b
RETRY b 2 UNLESS-EXIT 3
VARS café a="thé \"\"vert\"\""
JOB café "a b.sub" DIR .
JOB b {
  executable = tell
  arguments = x \
    y
}
SCRIPT POST b tell $RETURN
]]
  local SUBMIT = 'executable = tell\narguments = "$(a)"\nqueue\n'
  local OUTLINE = { [[café () ./tell thé '"vert"']], "b (café) ./tell x y; POST tell $RETURN" }

  local function expect_outline(save)
    assert.same(OUTLINE, reading.outline { ["main.dag"] = save(DAG), ["a b.sub"] = save(SUBMIT) })
  end

  it("gives its nodes and edges", function() expect_outline(tostring) end)

  for name, save in pairs(savings) do
    it("is the same with " .. name, function() expect_outline(save) end)
  end

  it("is the same with tabs, blank lines and indentation", function()
    expect_outline(function(text)
      return (text:gsub("(%u) ", "%1\t \t"):gsub(" = ", "\t=\t"):gsub("([^\\])\n", "%1 \n\n\t"))
    end)
  end)

  it("is the same with keywords in other letter case", function()
    expect_outline(function(text)
      return (text:gsub("%f[%u$]%u[%u-]+%f[ ]", function(word)
        return word:sub(1, 1) .. word:sub(2):lower()
      end):gsub("executable", "EXECUTABLE"):gsub("queue", "Queue"):gsub("%$%(a%)", "$(A)"))
    end)
  end)

  it("may end an inline description with a tag, and give it a queue and a folder", function()
    assert.same({ "a () ./tell 0 (first of 3)" }, reading.outline [[
      JOB a @=end
        executable = ../tell
        arguments = $(Process)
        queue 3
      @end DIR deep
    ]])
  end)

  it("joins a splice by its first and last nodes, at any depth", function()
    assert.same({ "top () NOOP", "s+a (top) NOOP", "s+t+x (s+a) NOOP", "s+t+y (s+a) NOOP",
      "end (s+t+x s+t+y) NOOP" }, reading.outline {
      ["main.dag"] = "JOB top - NOOP\nSPLICE s one.dag DIR in\nJOB end - NOOP\n"
        .. "PARENT top CHILD s\nPARENT s CHILD end",
      ["in/one.dag"] = "JOB a - NOOP\nSPLICE t two.dag\nPARENT a CHILD t",
      ["in/two.dag"] = "JOB x - NOOP\nJOB y - NOOP",
    })
  end)

  it("scopes categories by splice, and lets the outer limit win", function()
    assert.same({ { ["s+own"] = 5, ["+all"] = 6, own = 7 }, "s+own", "+all", -2 }, reading.load({
      ["main.dag"] = "MAXJOBS s+own 5\nSPLICE s in.dag\nMAXJOBS +all 6\nMAXJOBS own 7",
      ["in.dag"] = "JOB a a.sub\nJOB b a.sub\nCATEGORY ALL_NODES own\nCATEGORY b +all\n"
        .. "MAXJOBS own 1\nMAXJOBS +all 2\nPRIORITY b -2",
    }, function(graph)
      local a, b = table.unpack(graph.steps)
      return { graph.limits, a.category, b.category, b.priority }
    end))
  end)

  it("puts one node between the sides of a vast PARENT line", function()
    local nodes = {}
    for i = 1, 400 do nodes[i] = ("JOB n%d - NOOP\n"):format(i) end
    assert.same({ 801, 800, 2 }, reading.load({
      ["main.dag"] = "SPLICE a in.dag\nSPLICE b in.dag\nPARENT a CHILD b",
      ["in.dag"] = table.concat(nodes),
    }, function(graph)
      local join = graph.by_name["b+n9"].parents[1]
      return { #graph.steps, graph.edge_count, (#join.parents + #join.children) // 400 }
    end))
  end)

  it("requires the files of a first node, and only expects those that may yet be made", function()
    assert.same({ { "a.sub", "tell" }, { "late.sub" }, { "in.dag", "deep.sub", "check" } },
      reading.load({
        ["main.dag"] = "JOB a a.sub\nJOB b late.sub\nPARENT a CHILD b\nSUBDAG EXTERNAL c in.dag\n"
          .. "SCRIPT POST c check",
        ["in.dag"] = "JOB x deep.sub",
      }, function(graph)
        return { graph.steps[1].requires, graph.steps[2].expects, graph.steps[3].expects }
      end))
  end)

  it("warns once of each thing that has no meaning here", function()
    assert.same({
      "main.dag:1: DOT has no meaning here",
      "main.dag:3: SCRIPT HOLD has no meaning here",
      "c:1: the setting DAGMAN_MAX_JOBS_IDLE is unknown or has no meaning here",
      "a.sub:2: the key 'log' is unknown or has no meaning here",
      "b.sub:2: the key 'argumnets' is unknown or has no meaning here",
    }, reading.load({
      ["main.dag"] = "DOT a.dot\nDOT b.dot\nSCRIPT HOLD a tell\nJOB a a.sub\nJOB b a.sub\n"
        .. "CONFIG c\nSUBDAG EXTERNAL s in.dag",
      ["in.dag"] = "JOB c b.sub",
      ["c"] = "DAGMAN_MAX_JOBS_IDLE = 5",
      ["a.sub"] = "executable = tell\nlog = $(stem).log\nstem = x\nqueue",
      ["b.sub"] = "executable = tell\nargumnets = 1\nLog = y\nqueue",
    }, function(graph) return graph.warnings end))
  end)

  it("does work in proportion to its size", function()
    local function instructions(count)
      local lines, thousands = { 'VARS ALL_NODES a="x"' }, 0
      for i = 1, count do
        lines[#lines + 1] = ("JOB n%d a.sub\nPARENT n%d CHILD n%d"):format(i, i // 2, i)
      end
      debug.sethook(function() thousands = thousands + 1 end, "", 1000)
      local steps = reading.load("JOB n0 a.sub\n" .. table.concat(lines, "\n"),
        function(graph) return #graph.steps end)
      debug.sethook()
      assert.equal(count + 1, steps)
      return thousands
    end
    assert.is_true(instructions(3000) < 11 * instructions(300))
  end)
end)

describe("a DAG file is refused, with the line and the cause, for", function()
  local JOB = "JOB a a.sub\n"
  for text, message in pairs {
    ["PARNET a CHILD b"] = "'PARNET' is not a DAG command; the nearest is PARENT",
    ["JOB b"] = "JOB lacks a submit file",
    ["JOB b a.sub # last"] = "JOB cannot end with '# last'; a comment needs a line of its own",
    ["JOB Child a.sub"] = "JOB cannot have the reserved name 'Child'",
    ["JOB a a.sub"] = "the name 'a' is already taken, at main.dag:1",
    ["JOB b {\nexecutable = tell"] = "JOB has no '}' to close its description",
    ["PARENT a"] = "PARENT lacks CHILD",
    ["PARENT a CHILD A"] = "there is no node 'A'",
    ["RETRY a -1"] = "RETRY needs a count from 0 to 2147483647, not '-1'",
    ["MAXJOBS c 0"] = "MAXJOBS needs a count from 1 to 2147483647, not '0'",
    ["ABORT-DAG-ON a 1 RETURN 256"] =
      "ABORT-DAG-ON needs a value for RETURN from 0 to 255, not '256'",
    ["VARS a x=1"] = "VARS needs double quotes around x's value",
    ['VARS a x="1'] = "VARS does not close the quotes around x's value",
    ['VARS a x="C:\\data"'] = [[VARS has a backslash in x's value that is not \\ or \"]],
    ['VARS a queue="1"'] = "VARS cannot set 'queue', which begins 'queue'",
    ["SCRIPT PRE a tell $RETURN"] = "SCRIPT has the macro $RETURN, which only a POST script can",
    ["SCRIPT POST a tell $HOME"] = "SCRIPT has the macro $HOME, which is not supported",
    ["SCRIPT POST a"] = "SCRIPT lacks a program",
    ["PARENT a CHILD z\nFINAL z a.sub"] = "PARENT cannot name the FINAL node 'z'",
    ["SUBDAG b in.dag"] = "SUBDAG must be followed by EXTERNAL",
    ["SERVICE b a.sub"] = "SERVICE is not supported",
    ["Provisioner b a.sub"] = "PROVISIONER is not supported",
    ["CONNECT b c"] = "CONNECT is not supported",
    ["ENV SET A=1"] = "ENV is supported only with GET, not SET",
    ["REJECT"] = "REJECT forbids this DAG to run",
    ["INCLUDE absent"] = "cannot read 'absent': No such file or directory",
    ["INCLUDE main.dag"] =
      "'main.dag' is in a loop of INCLUDE or SPLICE, or lies more than 100 deep",
    ["SPLICE s ./main.dag"] =
      "'main.dag' is in a loop of INCLUDE or SPLICE, or lies more than 100 deep",
    ["SUBDAG EXTERNAL s main.dag"] =
      "the SUBDAG 'main.dag' is in a loop, or lies more than 100 deep",
  } do
    it(text, function() assert.equal("main.dag:2: " .. message, reading.refusal(JOB .. text)) end)
  end

  it("a FINAL node in a splice, or a second one", function()
    assert.equal("in.dag:1: a splice cannot have a FINAL node",
      reading.refusal { ["main.dag"] = "SPLICE s in.dag", ["in.dag"] = "FINAL z a.sub" })
    assert.equal("main.dag:2: there is already a FINAL node, at main.dag:1",
      reading.refusal "FINAL y a.sub\nFINAL z a.sub")
  end)

  it("a cycle within a SUBDAG", function()
    assert.equal("in.dag:1: the tasks form a cycle: a -> a", reading.refusal {
      ["main.dag"] = "SUBDAG EXTERNAL s in.dag", ["in.dag"] = JOB .. "PARENT a CHILD a" })
  end)

  local function pyramid(format, bottom)
    local files = { ["main.dag"] = "INCLUDE 1.dag", ["41.dag"] = bottom }
    for i = 1, 40 do files[i .. ".dag"] = format:format(i + 1, i + 1) end
    return files
  end

  it("splices or includes that double forty times", function()
    assert.equal("21.dag:2: the DAG exceeds the limit of 1000000 nodes",
      reading.refusal(pyramid("SPLICE a %d.dag\nSPLICE b %d.dag", JOB)))
    assert.matches("dag:2: the DAG exceeds the limit of 20000000 commands",
      reading.refusal(pyramid("INCLUDE %d.dag\nINCLUDE %d.dag", "")))
  end)

  it("a fault beneath SUBDAGs that double forty times, after each has been read once", function()
    local files = pyramid("SUBDAG EXTERNAL a %d.dag\nSUBDAG EXTERNAL b %d.dag", JOB)
    files["main.dag"], files["bad.dag"] = "INCLUDE 1.dag\nSUBDAG EXTERNAL c bad.dag", "JOB"
    assert.equal("bad.dag:1: JOB lacks a name", reading.refusal(files))
  end)
end)
