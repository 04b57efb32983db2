local api = require "spec.api.kit"
local folder = require "spec.support.folder"
local kit = require "spec.patterns.kit"
local mw = require "mw"

describe("the objective", function()
  it("latency starts the shortest task first", function()
    assert.same({ 3, 1, 2 },
      kit.order_of({ objective = "latency" }, { { cost = 5 }, { cost = 50 }, { cost = 1 } }))
  end)

  it("deadline orders by the deadline, and puts tasks with none last", function()
    for _, pattern in ipairs(kit.PATTERNS) do
      assert.same({ 5, 3, 4, 2, 1 }, kit.order_of({ objective = "deadline", pattern = pattern }, {
        {}, { deadline = 3000 }, { deadline = 1000 }, { deadline = 2000 }, { priority = 1 },
      }))
    end
  end)

  it("deadline starts a long task before a short one that is due sooner", function()
    assert.equal(2, kit.order_of({ objective = "deadline" },
      { { deadline = 1000, cost = 1 }, { deadline = 2000, cost = 1500 } })[1])
  end)

  it("deadline hurries the steps of a workflow that an urgent one waits for", function()
    local dir <close> = folder.new()
    local flow, trace = mw.workflow(), dir:file "trace"
    local function add(name, more)
      more.name, more.command = name, { "sh", "-c", 'printf %s "$0" >>"$1"', name, trace }
      flow:task(more)
    end
    add("a", { deadline = 5000 })
    add("b", {})
    add("c", { after = "b", deadline = 1000 })
    local outcome = flow:run { workers = 1, objective = "deadline", folder = dir:file "own" }
    assert.same({ "b", 0 }, { dir:read("trace"):sub(1, 1), outcome.stats.missed })
  end)
end)

describe("a task that ends after its deadline", function()
  it("still gives its result, and is reported", function()
    local output, messages = api.script [[
      local pool <close> = mw.pool { workers = 1, objective = "deadline" }
      print(pool:with { deadline = 0.001, name = "late" }:submit(function()
        mw.sleep(0.05)
        return 7
      end):get())
      pool:with { deadline = 1000 }:map(math.abs, { 1, 2, 3 })
      local stats = pool:stats()
      local miss = stats.late[1]
      print(stats.missed, #stats.late, miss.name, miss.seconds > 0.04, miss.submitted:match("%d+$"))
    ]]
    assert.equal("7\n1\t1\tlate\ttrue\t2\n", output)
    assert.matches("^mw: task 'late' missed its deadline by [%d.]+ s\n$", messages)
  end)

  it("is named by its index in a map, and only the first thousand are listed", function()
    local output, messages = api.script [[
      local list = {}
      for i = 1, 1500 do list[i] = i end
      local pool = mw.pool { workers = 1 }
      pool:with { deadline = 0 }:map(math.abs, list)
      local stats = pool:stats()
      print(stats.missed, #stats.late, stats.late[1].index, stats.late[1000].index)
      os.exit(true)
    ]]
    assert.equal("1500\t1000\t1\t1000\n", output)
    api.contains("1500 tasks missed their deadlines", messages)
  end)

  it("counts from its own submission, and not from its view's making", function()
    local output = api.script [[
      local pool <close> = mw.pool { workers = 1 }
      local view = pool:with { deadline = 0 }
      local made = mw.clock()
      mw.sleep(0.2)
      local submitted = mw.clock()
      view:submit(math.abs, 1):get()
      print(pool:stats().late[1].seconds <= mw.clock() - submitted, submitted > made)
    ]]
    assert.equal("true\ttrue\n", output)
  end)
end)
