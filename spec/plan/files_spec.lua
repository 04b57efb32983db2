local cjson = require "cjson"
local core = require "mw.core"
local folder = require "spec.support.folder"
local matrices = require "spec.plan.matrices"
local plan = require "mw.plan"
local program = require "spec.support.program"

local TIMES = { { 1.5, 2000, 3 }, { 4, 5.25, 0 } }

local function load(text, shape, name)
  local dir <close> = folder.new()
  local rows, message = plan.load(dir:write(name or "times", text), shape)
  return rows or tostring(message):sub(#dir.path + 2)
end

describe("a file of times", function()
  for name, text in pairs {
    ["Braun's format"] = "2 3 0\n1.5\n2000\n3\n4\n5.25\n0\n",
    ["a short header, and rows"] = "\n2 3\r\n1.5 2e3 3\r\n4 5.25 0",
    ["a header as wide as its rows"] = "2 3 0\n1.5 2000 3\n4 5.25 0\n",
    ["a header, and decimal commas"] = "2 3 0\n1,5\n2000\n3\n4\n5,25\n0\n",
    ["aligned columns"] = "# seconds, measured\n  1.5  2000  3\n  4    5.25  0\n",
    ["plain CSV"] = "1.5,2000,3\n4,5.25,0\n",
    ["a BOM, CRLF and empty rows"] = "\u{FEFF}1.5, 2000, 3,\r\n,,,\r\n4, 5.25, 0,\r\n\r\n",
    ["semicolons and decimal commas"] = "Aufgabe;A;B;C\nx, y;1,5;2.000;3\nz;4;5,25;0\n",
    ["tabs and decimal commas"] = "1,5\t2\u{A0}000\t3\n4\t5,25\t0\n",
    ["quoted decimal commas"] = '"1,5",2000,3\n4,"5,25",0\n',
    ["quoted thousands"] = '1.5,"2,000",3\n4,5.25,0\n',
    ["quotes on every cell"] = '"1.5","2000","3"\n"4","5.25","0"\n',
    ["quoted labels"] = '"a; ""b""\nc",1.5,2000,3\n"d,e",4,5.25,"0"\n',
    ["a title and a heading"] = "Times of 2024\n\nm1,m2,m3\n1.5,2000,3\n4,5.25,0\n",
    ["a declared separator"] = "sep=;\n1.5;2000;3\n4;5.25;0\n",
    ["numbered tasks"] = "Task,a,b,c\n1,1.5,2000,3\n2,4,5.25,0\n",
    ["a heading that ends in a word for labels"] = "task_no,runID,a,b,c\n7,7,1.5,2000,3\n"
      .. "8,8,4,5.25,0\n",
    ["an index that pandas kept"] = "Unnamed: 0,a,b,c\n0,1.5,2000,3\n1,4,5.25,0\n",
    ["a dash in its corner"] = "-,a,b,c\nx,1.5,2000,3\ny,4,5.25,0\n",
    ["an empty margin"] = ",,a,b,c\n,x,1.5,2000,3\n,y,4,5.25,0\n",
    ["machines whose names end like a label's"] = "grid,nano,c\n1.5,2000,3\n4,5.25,0\n",
    ["numbered tasks and machines"] = ",0,1,2\n0,1.5,2000,3\n1,4,5.25,0\n",
    ["no heading above its labels"] = '"a" "b" "c"\n"x" 1.5 2000 3\n"y" 4 5.25 0\n',
    ["no heading above its numbering"] = '"a" "b" "c"\n"1" 1.5 2000 3\n"2" 4 5.25 0\n',
  } do
    it("may have " .. name, function() assert.same(TIMES, load(text)) end)
  end

  it("takes its shape from the caller if it is one column", function()
    local text = "1.5\r\n2000\r\n3\r\n4\r\n5.25\r\n0\r\n"
    assert.same(TIMES, load(text, { machines = 3 }))
    assert.same(TIMES, load(text, { tasks = 2 }))
    assert.equal("times:6: 6 times cannot be shared among 4 tasks", load(text, { tasks = 4 }))
    assert.matches("^times:6: .*give %-%-machines", load(text))
  end)

  it("is 512 by 16 if it is one column of 8192", function()
    local rows = load(("1.5\r\n2\r\n"):rep(4096))
    assert.same({ 512, 16, 2 }, { #rows, #rows[512], rows[512][16] })
  end)

  it("has one machine if it is a sheet with one column", function()
    assert.same({ { 1 }, { 2 } }, load("1\n2\n", nil, "times.csv"))
    assert.same({ { 1 }, { 2 } }, load("seconds\n1\n2\n"))
  end)

  it("has no header if its first row only looks like one", function()
    assert.same({ { 3, 5 }, { 4, 1 } }, load("3 5\n4 1\n"))
    assert.same({ { 1, 2 }, { 4, 1 } }, load("1\t2\n4\t1\n", nil, "times.tsv"))
    assert.same({ { 4, 1 } }, load("1 2\n4 1\n"))
  end)

  it("does not guess whether a column that counts is a machine", function()
    local rows = ""
    for task = 1, 8 do rows = rows .. task .. ",20,30\n" end
    assert.matches('^times:1: the column "sample" could number', load("sample,m1,m2\n" .. rows))
    assert.same({ 20, 30 }, load("sample,m1,m2\n" .. rows, { machines = 2 })[8])
    assert.same({ 8, 20, 30 }, load("sample,m1,m2\n" .. rows, { machines = 3 })[8])
    assert.same({ 8, 20, 30 }, load("m0,m1,m2\n" .. rows)[8])
  end)

  it("takes neither a row nor a column of bad times for names", function()
    for _, cell in ipairs { "N/A", "null", "?", "Infinity", "\u{2014}", "1.5s", "2 min", "1:30" } do
      for line, form in ipairs { "%s,%s\n1,2\n3,4\n", "a,b\n%s,2\n%s,4\n" } do
        assert.matches("^times:" .. line .. ": .* is not a number", load(form:format(cell, cell)))
      end
    end
    assert.equal("times:2: a time is missing", load("a,b\n,2\n,4\n"))
    assert.equal('times:1: "-" is not a number', load("-,-\n1,2\n3,4\n"))
  end)

  for text, message in pairs {
    [""] = "times:1: there are no times",
    ["a,b\n"] = "times:1: there are no times",
    ["1,2\n\n3\n"] = "times:3: this row has 1 cell, and line 1 has 2",
    ["1 2.5\n3 4 5\n"] = "times:2: this row has 3 cells, and line 1 has 2",
    ["a,b,c\n1,2\n"] = "times:2: this row has 2 cells, and the heading on line 1 has 3",
    ["1,2,3\n4,,6\n"] = "times:2: a time is missing",
    ["1,2\n3,-4\n"] = 'times:2: "-4" is negative',
    ["1,x\n3,4\n"] = 'times:1: "x" is not a number',
    ["x,2\n3,4\n"] = 'times:1: "x" is not a number',
    ["nan,nan\n3,4\n"] = 'times:1: "nan" is not a number',
    ["a,b\nc,d\n3,4\n5,6\n"] = 'times:2: "c" is not a number',
    ["1,0x10\n"] = 'times:1: "0x10" is not a number',
    ["1,1e999\n"] = 'times:1: "1e999" exceeds the limit',
    ['"a\nb",1\nc,?\n'] = 'times:3: "?" is not a number',
    ['1,2\n"3,4\n'] = "times:2: a quote is never closed",
    ["1,5;2\n3.5;4\n"] = 'times:2: "3.5" has another decimal mark',
    ['1,"2,000"\n'] = 'times:1: the comma in "2,000" could mark decimals or thousands',
    ["a,1\nTotal,1\n"] = "times:2: a row of totals",
    ["a,b,Total\n1,2,3\n"] = "times:1: a column of totals",
    ["2 2 0\n1\n2\n3\n"] = "times:4: the times end after 3, short of the header's 2 by 2",
    ["1 2 0\n1\n2\n3\n"] = "times:4: there are more times than the header's 1 by 2",
    ["1 2 0\n1\n0x2\n"] = 'times:3: "0x2" is not a number',
    ["1 2 0\n1\n\n-2\n"] = 'times:4: "-2" is negative',
  } do
    it("is refused: " .. message, function() assert.equal(message, load(text):sub(1, #message)) end)
  end

  it("reads the same with and without the quick way for plain rows", function()
    local odd = { "", " 7 ", '"8"', '" 8"', '"1,5"', "1,5", "1.5", "1.234", "2e3", "+1", "-1", "1e",
      "1e99", "0x1", "x", "# a", "Total", '"a""b"', '"a', '4"', "1 2", "5\n", ("1"):rep(70) }
    local random, scan, scanned = matrices.random(1), core.scan_record, 0
    finally(function() core.scan_record = scan end)
    for _ = 1, 600 do
      local separator, lines = ({ ",", ";", "\t", " " })[random(4)], {}
      local label = ({ false, "t", '"t u"' })[random(3)]
      for line = 1, 4 do
        local record = { label or random(99), random(99), random(99) }
        if random(3) == 1 then record[random(4)] = odd[random(#odd)] end
        lines[line] = table.concat(record, separator) .. "\n"
      end
      local text = table.concat(lines)
      core.scan_record = function() end
      local slow = load(text)
      core.scan_record = function(...)
        scanned = scanned + (scan(...) and 1 or 0)
        return scan(...)
      end
      assert.same(slow, load(text), text)
    end
    assert.is_true(scanned > 1000)
  end)

  it("must have the shape that the caller gives", function()
    assert.equal("times: its tasks and machines are 1 by 2, not 1 by 3",
      load("a,b\n1,2\n", { machines = 3 }))
  end)
end)

describe("mw plan", function()
  local function run(text, ...)
    local dir <close> = folder.new()
    dir:write("t.csv", text)
    return program.run({ "mw", "plan", "t.csv", ... }, { cwd = dir.path })
  end

  it("shows each machine's tasks", function()
    assert.equal("makespan     4\nlower bound  4 (the plan is optimal)\n\n"
      .. "machine  ends            tasks\n1        4               1 3\n"
      .. "2        2               2\n3        0               none\n",
      run("1,9,9\n9,2,9\n3,3,9\n").stdout)
  end)

  it("writes JSON, with every digit", function()
    local found = cjson.decode(run("0.1\n9\n0.2\n9\n", "--json", "--machines", "2", "--heuristic",
      "mct", "--seconds", "1", "--seed", "3", "--iterations", "5").stdout)
    assert.same({ 0.1 + 0.2, { 1, 1 } }, { found.makespan, found.assignment })
    assert.near(0.3, found.lower_bound, 1e-9)
  end)

  it("exits with 2 for a wrong file or flag", function()
    local refused = run("1,2\n3,-4\n")
    assert.same({ 2, "", 'mw: t.csv:2: "-4" is negative\n' },
      { refused.status, refused.stdout, refused.stderr })
    for flag, value in pairs { heuristic = "x", seconds = "x", iterations = "1.5", tasks = "0" } do
      refused = run("1,2\n", "--" .. flag, value)
      assert.equal(2, refused.status)
      assert.matches("^mw: [^\n]*" .. flag, refused.stderr)
    end
  end)
end)
