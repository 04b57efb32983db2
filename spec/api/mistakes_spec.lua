local kit = require "spec.api.kit"
local mw = require "mw"

describe("a caller's mistake", function()
  local env
  lazy_setup(function()
    local pool = mw.pool { workers = 1, transport = "inline" }
    pool:wait_for(1)
    env = { mw = mw, pool = pool, worker = pool:workers()[1], future = pool:submit(math.abs, 1),
      shared = pool:share(1), f = math.abs, file = io.stdout }
    env.future:wait()
  end)
  lazy_teardown(function() env.pool:close() end)

  local function refuses(cases)
    for _, case in ipairs(cases) do
      it(("raises at its line: %s"):format(case[1]), function()
        local problem = kit.raised(assert(load("\n\n" .. case[1], "=caller", "t", env)))
        assert.matches("^caller:3: ", problem)
        for i = 2, #case do kit.contains(case[i], problem) end
      end)
    end
  end

  refuses {
    { "pool:submit()", "#1 to 'submit'", "function expected" },
    { "pool:submit('f')", "#1 to 'submit'", "got string" },
    { "pool:submit(f, file)", "argument #1" },
    { "pool:map({}, f)", "#1 to 'map'" },
    { "pool:map(f)", "#2 to 'map'", "list expected, got nil" },
    { "pool:map(f, f)", "#2 to 'map'", "got function" },
    { "pool:map(f, { a = 1 })", "#2 to 'map'", '"a"' },
    { "pool:map(f, { file })", "item 1" },
    { "pool:imap(nil, {})", "#1 to 'imap'" },
    { "pool:imap(f, 3)", "#2 to 'imap'", "list or iterator" },
    { "for _ in pool:imap(f, { file }) do end", "item 1" },
    { "pool:with()", "#1 to 'with'" },
    { "pool:share(file)", "the shared value" },
    { "pool:resize(-1)", "#1 to 'resize'" },
    { "pool:wait_for('1')", "#1 to 'wait_for'" },
    { "pool:wait_for(1, 'soon')", "#2 to 'wait_for'" },
    { "future:get('soon')", "#1 to 'get'" },
    { "future:wait(0/0)", "#1 to 'wait'" },
    { "future:on_done()", "#1 to 'on_done'" },
    { "worker:join(1.5)", "#1 to 'join'" },
    { "worker:leave()", "#1 to 'leave'" },
    { "mw.pool(4)", "#1 to 'pool'" },
    { "mw.as_completed(future)", "#1 to 'as_completed'" },
    { "mw.as_completed { future, 1 }", "index 2" },
    { "mw.grid { a = 1 }", "'grid'", "'a'" },
    { "mw.grid { { 1 } }", "'grid'", "name" },
    { "mw.encode(1, file)", "argument #2" },
    { "mw.decode()", "#1 to 'decode'" },
    { "mw.register({})", "#1 to 'register'" },
    { "mw.register('name')", "#2 to 'register'" },
    { "mw.register('name', {}, { encode = f })", "#3 to 'register'" },
    { "mw.sleep()", "#1 to 'sleep'" },
    { "mw.serve()", "'command'" },
  }

  describe("of a dot for a colon", function()
    for object, methods in pairs {
      pool = "submit map imap with share workers wait_for resize reload poll fd stats close",
      future = "get wait state error cancel on_done",
      worker = "join leave",
      shared = "get",
    } do
      for method in methods:gmatch("%S+") do
        refuses { { ("%s.%s(f)"):format(object, method), "bad self", ":" .. method } }
      end
    end
  end)

  describe("in an option's value", function()
    for call, options in pairs {
      ["pool:with"] = { "groups = 1.5", "groups = { a = 1 }", "priority = '1'", "priority = 0/0",
        "retries = -1", "retries = 0.5", "max_crashes = 0", "timeout = 0", "cost = -1",
        "after = { 1 }", "name = 1", "version = {}", "ordered = 0", "keep_going = 'yes'" },
      ["mw.pool"] = { "workers = -1", "workers = '2'", "workers = 1e9", "workers = { 1, 2 }",
        "workers = { min = 3, max = 2 }", "transport = 'udp'", "init = 1", "benchmark = {}",
        "on_worker = true", "seed = 0.5", "lost_after = 0", "on_suspend = 'ignore'", "command = {}",
        "command = 1", "max_value_size = 1" },
    } do
      for _, option in ipairs(options) do
        local name = option:match("%S+")
        refuses { { ("%s { %s }"):format(call, option), ("option '%s'"):format(name) } }
      end
    end
  end)

  describe("in an option's name", function()
    refuses {
      { "mw.pool { worker = 2 }", "'worker'", "did you mean 'workers'?" },
      { "mw.pool { Seed = 2 }", "did you mean 'seed'?" },
      { "pool:with { retry = 2 }", "did you mean 'retries'?" },
      { "pool:with { timeuot = 2 }", "did you mean 'timeout'?" },
      { "pool:with { keepgoing = true }", "did you mean 'keep_going'?" },
      { "mw.pool { retries = 2 }", "task option" },
      { "pool:with { workers = 2 }", "pool option" },
      { "mw.pool { 4 }", "by name" },
    }
  end)
end)
