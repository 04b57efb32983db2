-- The limits of values, tasks and options.
local kit = require "spec.limits.kit"
local mw = require "mw"

local equal, list, ONE = kit.equal, kit.list, kit.ONE_WORKER

local function echo(...) return ... end

local function length(value) return #value end

-- A string takes a count, a tag and its size, which has seven bits a byte.
local function longest_string(bytes) return bytes - 2 - (math.floor(math.log(bytes, 128)) + 1) end

local KIB = { workers = 1, max_value_size = 1024 }
local OVER_KIB, OVER_GIB = "limit of 1024 bytes (max_value_size)", "limit of 1073741824 bytes"

local function option(name, limit, refusal, try)
  return { name = name, limit = limit, far = math.maxinteger, refusal = refusal, pool = ONE,
    try = try }
end

local function pool_with(name, make)
  return function(n)
    local pool <close> = mw.pool { workers = 1, [name] = (make or echo)(n) }
    equal(1, pool:submit(echo, 1):get())
  end
end

return {
  { name = "an argument's size", limit = longest_string(1024), far = 45 << 20, pool = KIB,
    refusal = OVER_KIB,
    try = function(n, pool) equal(n, pool:submit(length, ("x"):rep(n)):get()) end },
  { name = "a result's size", limit = longest_string(1024), far = 45 << 20, pool = KIB,
    refusal = OVER_KIB,
    try = function(n, pool) equal(n, #pool:submit(string.rep, "x", n):get()) end },
  -- Far past it, the cap has room for the table, and not for its bytes too.
  { name = "an array's size", limit = 1012 // 31, far = 1 << 21, pool = KIB, refusal = OVER_KIB,
    try = function(n, pool)
      local word = ("x"):rep(29)
      equal(n, pool:submit(length, list(n, function() return word end)):get())
    end },
  { name = "a value of 1 GiB, there and back", limit = longest_string(1 << 30), far = 3 << 29,
    pool = ONE, refusal = OVER_GIB, is_heavy = true, cap = 6500, far_cap = 3200,
    try = function(n, pool) equal(n, #pool:submit(echo, ("x"):rep(n)):get()) end },
  option("max_value_size", 1 << 31, "from 1024 to 2^31", pool_with "max_value_size"),
  option("max_transfers", 1 << 20, "from 1 to 1048576", pool_with "max_transfers"),
  option("workers", 4096, "up to 4096",
    pool_with("workers", function(n) return { min = 1, max = n } end)),
  option("cores", 1 << 20, "from 1 to 1048576", function(n, pool) pool:with { cores = n } end),
  { name = "a pool's name", limit = 255, far = 1 << 20, refusal = "1 to 255 bytes",
    try = pool_with("name", function(n) return ("n"):rep(n) end) },
  { name = "a key", limit = 4096, far = 200 << 20, refusal = "over 4096 bytes",
    try = function(n)
      assert(os.execute(("umask 077; echo secret >key; truncate -s %d key"):format(n)))
      mw.pool { workers = 0, listen = "tcp://127.0.0.1:0", key_file = "key" }:close()
    end },
  { name = "a launcher's workers", limit = 4096, far = math.maxinteger, refusal = "4096",
    try = function(n) mw.launch.slurm { workers = n } end },
  { name = "a launcher's slots", limit = 4096, far = math.maxinteger, refusal = "from 1 to 4096",
    try = function(n) mw.launch.slurm { slots = n } end },
  { name = "a team", limit = 3, far = 1 << 24, pool = { workers = 3 }, refusal = "at most 3",
    try = function(n, pool)
      equal(n, pool:team(n, function(comm) return comm.rank end):get()[n])
    end },
  { name = "a team in a task", limit = 2000, past = (1 << 24) + 1, far = math.maxinteger,
    pool = ONE, refusal = "from 1 to 16777216",
    try = function(n, pool)
      equal(n, pool:submit(function()
        return mw.team(n, function(comm) return comm.rank end):get()[n]
      end):get())
    end },
  { name = "arguments", limit = 400000, past = 500000, far = 990000, pool = ONE,
    refusal = "too many arguments", cap = 256, far_cap = 256,
    try = function(n, pool)
      local first = pool:submit(echo, 0)
      equal(n, pool:submit(math.max, first, table.unpack(list(n))):get())
    end },
  { name = "results", limit = 400000, past = 999000, far = 999900, pool = ONE,
    cap = 256, far_cap = 256,
    try = function(n, pool)
      equal(n, select("#", pool:submit(function() return table.unpack({}, 1, n) end):get()))
    end },
  { name = "tasks inside tasks", limit = 35, past = 50, far = 1000000, pool = ONE,
    refusal = "nested too deeply",
    try = function(n, pool)
      local function descend(levels)
        if levels == 0 then return 0 end
        local future = mw.submit(descend, levels - 1)
        if future:error() then error(future:error().value, 0) end
        return 1 + future:get()
      end
      equal(n, pool:submit(descend, n):get())
    end },
  { name = "codecs inside codecs", limit = 64, far = 100000, pool = ONE,
    refusal = "nest too deeply (over 64)",
    try = function(n, pool)
      local Box, box = {}, 0
      mw.register("Box", Box, {
        encode = function(self) return self[1] end, decode = function(depth) return depth + 1 end,
      })
      for _ = 1, n do box = setmetatable({ box }, Box) end
      equal(n, pool:submit(echo, box):get())
    end },
  { name = "an error's message", limit = 64 << 10, far = 4 << 20, pool = ONE,
    try = function(n, pool)
      local future = pool:submit(function() error(("x"):rep(n), 0) end)
      future:wait()
      equal(64 << 10, #future:error().message)
      equal(n, #future:error().value)
    end },
  { name = "a line that a task prints", limit = 1 << 20, far = 160 << 20, pool = ONE,
    try = function(n, pool)
      pool:submit(function()
        local block = ("x"):rep(1 << 16)
        for at = 1, n, #block do io.write(block:sub(1, n - at + 1)) end
        print()
      end):get()
      pool:submit(echo):get()
      local printed <close> = assert(io.open ".stdout")
      equal(n + 1, printed:seek("end"))
    end },
  { name = "retries", limit = 65534, far = math.maxinteger, is_heavy = true,
    pool = { transport = "inline" },
    try = function(n, pool)
      local future = pool:with { retries = n }:submit(function()
        -- luacheck: globals calls
        calls = (calls or 0) + 1
        return calls > 65540 or error("again", 0)
      end)
      future:wait()
      equal(n == 65534 and "failed" or "done", future:state())
      if future:error() then equal(n + 1, future:error().attempts) end
    end },
  { name = "what imap reads ahead", limit = 1 << 17, far = 1 << 20, pool = ONE,
    try = function(n, pool)
      local read, ahead = 0, 0
      local function source()
        read = read + 1
        return read <= n and read or nil
      end
      for index in pool:imap(echo, source) do ahead = math.max(ahead, read - index) end
      assert(read > n and ahead <= 1 << 17, ahead)
    end },
  { name = "a grid", limit = 62, far = 10000, refusal = "more combinations than an integer",
    try = function(n)
      local axes = {}
      for i = 1, n do axes["a" .. i] = { false, true } end
      equal(true, mw.grid(axes)[1 << n].a1)
    end },
  { name = "the late tasks that are listed", limit = 1000, far = 5000, pool = ONE,
    try = function(n, pool)
      local view = pool:with { deadline = -1 }
      for _, future in ipairs(list(n, function() return view:submit(echo) end)) do future:get() end
      equal(n, pool:stats().missed)
      equal(1000, #pool:stats().late)
    end },
  { name = "the failures in a log", limit = 1000, far = 2000,
    try = function(n)
      local pool = mw.pool { workers = 1, log = "log", save_failures = 0 }
      pool:with { keep_going = true }:map(error, list(n))
      pool:close()
      equal(1000, select(2, kit.read("log"):gsub('"event": "failure"', "")))
    end },
  { name = "a message in a log", limit = 16 << 10, far = 1 << 20,
    try = function(n)
      local pool = mw.pool { workers = 1, log = "log", save_failures = 0 }
      pool:submit(error, ("x"):rep(n), 0):wait()
      pool:close()
      equal(16 << 10, #kit.read("log"):match('"message": "(x*)'))
    end },
}
