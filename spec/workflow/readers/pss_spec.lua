local kit = require "spec.workflow.readers.kit"
local savings = require "spec.workflow.readers.savings"

local CLEAN = [=[
<problem>
  <description><name>Café</name></description>
  <tasks>
    <task>
      <taskid> first </taskid>
      <taskpriority>100</taskpriority>
      <dependencies> </dependencies>
      <tasktimeout>2</tasktimeout>
      <networklatencytime>0.5</networklatencytime>
      <tasksourcepath><ts>a.cpp</ts></tasksourcepath>
      <taskinputsetpath><ti>é.in</ti><ti>./a.cpp</ti></taskinputsetpath>
      <taskoutputsetpath><to>a.out</to></taskoutputsetpath>
      <taskcompilecommand><tc>c++ -c a.cpp</tc><tc>c++ -o a a.o</tc></taskcompilecommand>
      <taskexecutioncommand>./a &lt; é.in <![CDATA[&& true]]></taskexecutioncommand>
    </task>
    <task>
      <taskid>second</taskid>
      <taskpriority>1</taskpriority>
      <dependencies><do>first</do></dependencies>
      <taskexecutioncommand>true</taskexecutioncommand>
    </task>
  </tasks>
  <rcp><rcpsourcepath>./rcp</rcpsourcepath></rcp>
  <emp>
    <emptimeout>3</emptimeout>
    <checkpoints><cp>first</cp></checkpoints>
    <executioncommands><ec>./one</ec><ec>./two</ec></executioncommands>
  </emp>
</problem>
]=]

local function load(source) return kit.load("p.xml", source) end

local function changed(old, new)
  local first, last = assert(CLEAN:find(old, 1, true))
  return CLEAN:sub(1, first - 1) .. new .. CLEAN:sub(last + 1)
end

describe("a PSS file", function()
  it("gives each task its files, commands and time", function()
    local job = load(CLEAN).by_name.first.job
    assert.same({ "/bin/sh", "-c", "./a < é.in && true" }, job.words)
    assert.equal("( c++ -c a.cpp\n) && ( c++ -o a a.o\n)", job.compile[3])
    assert.same({ { "a.cpp", "é.in" }, { "a.out" } },
      { kit.names(job.inputs), kit.names(job.outputs) })
    assert.same({ 2.5, 2 }, { job.timeout, job.options.retries })
  end)

  it("orders tasks by dependency and priority, and makes the least urgent the nicest", function()
    local first, second = table.unpack(load(CLEAN).steps)
    assert.same({ "first" }, kit.names(second.parents))
    assert.same({ 100, 0, 1, 19 },
      { first.priority, first.job.nice, second.priority, second.job.nice })
  end)

  it("has a monitor and a last step", function()
    local graph = load(CLEAN)
    local monitor = graph.monitors[1]
    local one, two = table.unpack(monitor.jobs)
    assert.same({ { "first" }, "./one", "./two", 3 },
      { monitor.names, one.words[3], two.words[3], two.timeout })
    assert.equal("./rcp", graph.finals[1].job.words[3])
  end)

  it("may leave those two empty", function()
    local graph = load((CLEAN:gsub("<rcp>.*</emp>", "<rcp><rcpsourcepath/></rcp><emp> </emp>")))
    assert.same({ {}, {}, {} }, { graph.monitors, graph.finals, graph.warnings })
  end)

  it("warns once of a tag that is unknown", function()
    local warnings = load((CLEAN:gsub("<task>", "%0<colour>red</colour>"))).warnings
    assert.equal(1, #warnings)
    assert.matches("p.xml:4: the tag <colour> is unknown", warnings[1], 1, true)
  end)

  local declared = '<?xml version="1.0" encoding="%s"?>\n%s'
  local forms = {
    ["capitals"] = CLEAN:gsub("</?%l+>", string.upper),
    ["tabs, comments and blank lines"] = CLEAN:gsub("\n +", "\n\n<!-- x -->\t"),
    ["a blank line before its declaration"] = "\n " .. declared:format("UTF-8", CLEAN),
    ["declared UTF-16"] = savings["UTF-16 LE"](declared:format("UTF-16", CLEAN)),
    ["declared Latin-1"] = declared:format("ISO-8859-1", CLEAN:gsub("é", "\233")),
  }
  for name, save in pairs(savings) do forms[name] = save(CLEAN) end
  for name, source in pairs(forms) do
    it("is the same with " .. name, function()
      assert.same(kit.essence(load(CLEAN)), kit.essence(load(source)))
    end)
  end

  for expected, source in pairs {
    ["1: a <!DOCTYPE> is not accepted"] =
      '<!DOCTYPE problem [<!ENTITY e SYSTEM "other.txt">]>' .. changed("true<", "&e;<"),
    ["2: a <!DOCTYPE> is not accepted"] =
      '\n<!DOCTYPE problem [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>' .. changed("true<", "&b;<"),
    ["2: invalid XML: it is not UTF-8"] = changed("é", "\233"),
    ["14: invalid XML: not well-formed (invalid token); in text, &"] = changed("&lt;", "<"),
    ["15: invalid XML: <taskid>, from line 5, is not closed"] = changed("</taskid>", ""),
    ["1: the tags exceed the limit of 100"] = ("<problem>"):rep(200),
    ["1: a PSS file begins with <problem>, not <html>"] = "<html/>",
    ["1: <problem> lacks <tasks>"] = "<problem/>",
    ["16: <task> lacks <taskid>"] = changed("second", ""),
    ["16: there is already a task 'first'"] = changed("second", "first"),
    ["17: <task> has a second <taskid>"] = changed("second", "a</taskid><taskid>b"),
    ["6: <taskpriority> must be a whole number from 1 to 100, not '101'"] = changed("100", "101"),
    ["9: <networklatencytime> must be seconds"] = changed("0.5", "0,5"),
    ["19: there is no task 'third'"] = changed("<do>first", "<do>third"),
    ["26: there is no task 'third'"] = changed("<cp>first", "<cp>third"),
    ["19: <dependencies> holds tags such as <do>, not"] = changed("<do>first</do>", "first"),
    ["12: <ti> belongs in <taskinputsetpath>"] = changed("<to>a.out</to>", "<ti>a.out</ti>"),
    ["4: the tasks form a cycle"] = changed("<dependencies> ", "<dependencies><do>second</do>"),
  } do
    it("is refused with the line and the cause: " .. expected, function()
      assert.equal("p.xml:" .. expected, kit.refusal("p.xml", source):sub(1, 6 + #expected))
    end)
  end
end)
