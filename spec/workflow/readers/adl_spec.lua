local kit = require "spec.workflow.readers.kit"
local savings = require "spec.workflow.readers.savings"

local function load(source, others) return kit.load("w.adl", source, others) end
local function job_of(source, others) return load(source, others).steps[1].job end
local function tasks(source) return table.concat(kit.names(load(source).steps), " ") end

describe("Figure 2 of GRAND", function()
  local clean = kit.figure('";"', "sub")

  it("gives five tasks and one that joins them, even without its submit files", function()
    local graph = load(clean)
    local last = graph.by_name["6"]
    assert.same({ "1", "2", "3", "4", "5" }, kit.names(last.parents))
    assert.same({ "1.out", "2.out", "3.out", "4.out", "5.out" }, kit.names(last.job.inputs))
    assert.same({ 6, 5, "loosely-coupled" }, { #graph.steps, graph.edge_count, graph.hint })
    assert.same({ graph.folder .. "/6.sub" }, last.requires)
    assert.matches("w.adl:8$", graph.transients[graph.folder .. "/3.out"])
    assert.is_nil(graph.transients[graph.folder .. "/data.out"])
  end)

  local forms = {
    ["its lost separator"] = kit.figure("", "sub"),
    ["commas"] = kit.figure('","', "sub"),
    ["spaces"] = kit.figure("' '", "sub"),
    ["tabs"] = clean:gsub(" ", "\t"),
    ["blank lines and comments"] = clean:gsub("\n", " # café's \"{\n\n  # more\n"),
    ["no spaces around + and ="] = clean:gsub(" ([+=]) ", "%1"),
    ["the brace on its own line"] = clean:gsub(" {", "\n{"),
    ["continued lines"] = clean:gsub(" %-", " \\\n  -"),
    ["capitals"] = clean:gsub(" in ", " IN "):gsub("[%l-]+", {
      graph = "GRAPH", foreach = "ForEach", task = "Task", transient = "TRANSIENT",
      ["-i"] = "-I", ["-o"] = "-O", ["loosely-coupled"] = "Loosely-Coupled",
    }),
  }
  for name, save in pairs(savings) do forms[name] = save(clean) end
  for name, source in pairs(forms) do
    it("is the same with " .. name, function()
      assert.not_equal(clean, source)
      assert.same(kit.essence(load(clean)), kit.essence(load(source)))
    end)
  end
end)

describe("GRID-ADL", function()
  it("nests loops over ranges and lists", function()
    assert.equal("a1 a2 b1 b2 c1 c2",
      tasks 'N = 2\nforeach X in a;b, c { foreach ${I} in 1 .. ${N} { task ${X}${I} p } }')
    assert.equal("08 09 10", tasks "foreach I in 08..10 { task ${I} p }")
    assert.equal("-1 0", tasks "foreach I in -1..0 { task ${I} p }")
    assert.equal("x y z", tasks 'L = x y\nforeach I in ${L} z { task ${I} p }')
  end)

  it("lets an inner range depend on an outer loop", function()
    assert.equal("11 21 22", tasks "foreach I in 1..2 { foreach J in 1..${I} { task ${I}${J} p } }")
    assert.equal("1 2", tasks [[
      N = 99999999
      foreach I in 1..2 {
        foreach K in x { N = 1 }
        foreach J in 1..${N} { task ${I} p }
      }]])
  end)

  it("gives a loop's variable its old value afterwards", function()
    assert.equal("1 old", tasks "I = old\nforeach I in 1..1 { task ${I} p }\ntask ${I} p")
  end)

  it("warns of an empty range and of a variable with no braces", function()
    local warnings = load("task a p $X\nforeach I in 2..1 { task b p }").warnings
    assert.matches("w.adl:1: '$X' is plain text", warnings[1], 1, true)
    assert.matches("w.adl:2: the range 2..1 is empty", warnings[2], 1, true)
  end)

  it("keeps long values right, however they were put together", function()
    local ahead, behind = {}, {}
    for i = 1, 300 do ahead[i], behind[301 - i] = "f" .. i, "f" .. i end
    local half = table.concat(behind, "-") .. "-|" .. table.concat(ahead, "-") .. "-"
    local job = job_of [[
      L = "|"
      foreach I in 1..300 {
        OLD = ${L}
        L = f${I}- + ${L} + f${I}-
      }
      BOTH = ${L} + ${L}
      task a p ${BOTH} ${OLD}]]
    assert.same({ "p", half .. half, half:sub(6, -6) }, job.words)
  end)

  it("takes odd names as they are", function()
    local job = job_of [[task "é 1" p -i "a b" -n x--y $(id) "it's" 'c;"${d}' "e,f;g" a#b é "-o"]]
    assert.same({ "a b", "-n", "x--y", "$(id)", "it's", 'c;"${d}', "e,f", "g", "a#b", "é", "-o" },
      kit.names(job.inputs))
  end)

  it("names a file once, however often it is listed", function()
    assert.same({ "a", "b" }, kit.names(job_of("task t p -i a ./a -o c -i b;a").inputs))
  end)

  it("gives the program the words before its files", function()
    local job = job_of 'L = "a;b"\ntask t cut -d, "" ${L} "${L}" "-o" < a > c 2> d -i a -o c e'
    assert.same({ "cut", "-d,", "", "a", "b", "a;b", "-o" }, job.words)
    assert.same({ job.folder .. "/a", job.folder .. "/c", job.folder .. "/d" },
      { job.stdin, job.stdout, job.stderr })
    assert.same({ "e" }, kit.names(job.outputs))
  end)

  it("sends along a program that is beside it, and leaves any other name to PATH", function()
    local job = job_of("task t sim -o out", { sim = "" })
    assert.same({ "./sim", "sim", true }, { job.words[1], job.inputs[1].name, job.inputs[1].runs })
    job = job_of "task t sim -o out"
    assert.same({ { "sim" }, {} }, { job.words, job.inputs })
  end)

  it("makes a task wait for the one that builds its program", function()
    local graph = load "task run sim\ntask build cc sim.c -i sim.c -o sim"
    assert.same({ "build" }, kit.names(graph.by_name.run.parents))
  end)

  for source, expected in pairs {
    ["\ntsak a p"] = "2: expected graph, task, foreach, transient or an assignment, but found 'ts",
    ["task a -i x"] = "1: 'task' needs a name and a program",
    ["task a \\\n p\ntask b ${P}"] = "3: the variable 'P' has no value",
    ['task "" p'] = "1: the task's name is empty",
    ["task a p ${X"] = "1: a name and '}' must follow",
    ['task a p "x\ntask b p "'] = '1: the quote " is not closed',
    ["task a p\n}"] = "2: this '}' closes no 'foreach'",
    ["task a p {"] = "1: unexpected '{'",
    ["\nforeach I in 1..2 {\ntask a p"] = "2: the '{' of this 'foreach' is not closed",
    ["foreach I in 1..2\ntask a p"] = "1: 'foreach' lacks its '{'",
    ["foreach I 1..2 { }"] = "1: a loop begins",
    ["foreach I in 1..n { }"] = "1: '1..n' is not a range",
    ["graph tight"] = "1: a graph is independent, loosely-coupled or tightly-coupled, not 'tight'",
    ["A = + b"] = "1: a value must come before '+'",
    ["task a p | q"] = "1: no shell reads '|'",
    ["task a p >"] = "1: a file must follow '>'",
    ["task a p -i data\\x"] = "1: '\\' continues a line",
    ["task a p \u{2013}i x"] = "1: '\u{2013}i' has a long dash",
    ["A = \u{201C}\u{201D}"] = "1: '\u{201C}\u{201D}' has a curly quote",
    ["task a a.sub x"] = "1: task 'a' takes its arguments and streams from 'a.sub'",
    ["foreach I in 1..2 {\ntask a p }"] = "2: there is already a task 'a'",
    ["task a p -o x\ntask b p -o ./x"] = "2: task 'b' writes 'x', and so does task 'a'",
    ["task a p -i y -o x\ntask b p -i x -o y"] = "1: the tasks form a cycle: a -> b -> a",
    ["task a p\ntransient x"] = "2: no task writes the transient file 'x'",
    ["foreach I in 1..99999999999999999999 { }"] = "1: the loops exceed the limit of 5000000",
    ["foreach I in 1..2000000 { task ${I} p }"] = "1: the workflow exceeds the limit of 1000000",
    ["N = 600000\nforeach I in 1..9 {\nforeach J in 1..${N} { task ${I}.${J} p } }"] =
      "3: the workflow exceeds the limit of 1000000 tasks",
    ["foreach I in 2;1000000 {\n\nforeach J in 1..${I} { task ${I}.${J} p } }"] =
      "3: the workflow exceeds the limit of 1000000",
    ["A = x\nforeach I in 1..99 {\nA = ${A}${A} }"] = "3: the variable 'A' exceeds the limit of",
    ['A = ""\nforeach I in 1..99999 {\nA = ${A} + ${I} +\ntask ${I} p -i ${A} }'] =
      "4: the variables and lists expand past the limit of",
    [("foreach I in 1..1 {"):rep(101)] = "1: the loops exceed the limit of 100 within one another",
  } do
    it("is refused with the line and the cause: " .. expected, function()
      assert.equal("w.adl:" .. expected, kit.refusal("w.adl", source):sub(1, 6 + #expected))
    end)
  end
end)
