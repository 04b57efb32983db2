local kit = require "spec.driver.kit"
local mw = require "mw"

-- Each task's draw, by its path in a tree that grows over two cycles.
local function draws(options)
  local cycles = 0
  options.setup = kit.adding { "a", "b", "c" }
  options.work = options.work or function() return math.random(0) end
  function options.on_result(d, path, draw)
    d.state[path] = draw
    for child = 1, #path < 4 and 2 or 0 do d:add(path .. child) end
  end
  function options.on_cycle(d)
    cycles = cycles + 1
    if cycles < 3 then d:add(("z"):rep(cycles)) end
  end
  return (mw.drive(options))
end

describe("a driver with a seed", function()
  local expected
  lazy_setup(function() expected = draws { seed = 11, workers = 1, transport = "inline" } end)

  it("gives each task a stream of its own", function()
    local seen, count = {}, 0
    for _, draw in pairs(expected) do
      assert.is_nil(seen[draw])
      seen[draw], count = true, count + 1
    end
    assert.equal(3 * 15 + 15 + 7, count)
    for _, draw in pairs(draws { seed = 12, transport = "inline" }) do assert.is_nil(seen[draw]) end
  end)

  it("draws the same whatever the workers, the transport and the order", function()
    assert.same(expected, draws { seed = 11, workers = 3 })
    assert.same(expected, draws { seed = 11, workers = 2, order = "lifo" })
    assert.same(expected, draws { seed = 11, workers = 1, order = { highest = string.len } })
  end)

  it("draws the same on a retry and after a crash", function()
    assert.same(expected, draws {
      seed = 11, workers = 2, retries = 1,
      work = function(path)
        local draw, is_first = math.random(0), mw.current().attempt == 1
        if is_first and path == "a1" then os.exit(1) end
        return is_first and path == "b2" and error("once") or draw
      end,
    })
  end)

  it("draws the same when on_worker adds tasks in the middle of another callback", function()
    local function run(interrupted)
      return (mw.drive {
        seed = 11, workers = 1, transport = "inline",
        setup = function(d)
          d:add("before")
          if interrupted then d.pool:wait_for(1) end
          d:add("after")
        end,
        on_worker = function(d) d:add("arrival") end,
        work = function() return math.random(0) end,
        on_result = function(d, task, draw) d.state[task] = draw end,
      })
    end
    assert.same(run(false), run(true))
  end)
end)
