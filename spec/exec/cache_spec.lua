local await = require "spec.support.await"
local disk = require "spec.exec.disk"
local hosts = require "spec.exec.hosts"
local kit = require "spec.remote.kit"
local site = require "spec.exec.site"

local it = hosts.where_possible(it, pending)

local SIZE, LITTLE = 300000, 30000

describe("a host", function()
  it("is sent equal contents once, whatever their names and however many ask", function()
    kit.run(function()
      local s <close> = site.listen()
      s:add("alpha", { slots = 3 })
      local noise, futures, before = kit.noise(SIZE), {}, s.pool:stats().bytes_sent
      for i = 1, 6 do disk.write("in" .. i, noise) end
      for i = 1, 6 do futures[i] = s.pool:exec { "cat", "in" .. i, inputs = "in" .. i } end
      for i = 1, 6 do assert.is_true(noise == futures[i]:get().stdout) end
      assert.near(SIZE, s.pool:stats().bytes_sent - before, LITTLE)
      s:add("beta")
      assert.near(SIZE, s:traffic { "true", inputs = "in1", groups = "beta" }, LITTLE)
      assert.near(0, s:traffic { "true", inputs = "in2", groups = "beta" }, LITTLE)
    end)
  end)

  it("is not sent what it has made, but is sent a file that has changed", function()
    kit.run(function()
      local s <close> = site.listen()
      s:add("alpha")
      s:run { shell = "tr a b < in > out", inputs = disk.write("in", kit.noise(SIZE)),
        outputs = "out" }
      assert.near(0, s:traffic { "true", inputs = "out" }, LITTLE)
      for seed = 2, 4 do
        local noise = kit.noise(1 << 20, seed)
        assert.is_true(noise == s:run { "cat", "in", inputs = disk.write("in", noise) }.stdout)
      end
    end)
  end)

  it("gets and sends files compressed", function()
    kit.run(function()
      local s <close> = site.listen()
      s:add("alpha")
      local text = ("a line of text\n"):rep(200000)
      local sent, received =
        s:traffic { "tr", "a", "b", stdin = disk.write("in", text), stdout = "out" }
      assert.is_true(sent < #text // 20 and received < #text // 20)
      assert.is_true(text:gsub("a", "b") == disk.read("out"))
    end)
  end)
end)

describe("a host's cache", function()
  it("stays within its size, and drops what was used longest ago", function()
    kit.run(function()
      local s <close> = site.listen()
      local limit = 4.5 * SIZE // 1 | 0
      local host = s:add("alpha", { env = { MW_CACHE_SIZE = tostring(limit) } })
      local function use(name)
        local sent, total = s:traffic { "true", inputs = name }, 0
        for _, size in pairs(host:files("cache")) do total = total + size end
        assert.is_true(total > 0 and total <= limit)
        return sent > LITTLE and "sent" or "cached"
      end
      assert.equal("sent", use(disk.write("often", kit.noise(SIZE, 100))))
      for i = 1, 8 do
        assert.equal("sent", use(disk.write("in" .. i, kit.noise(SIZE, i))))
        assert.equal("cached", use("often"))
      end
      disk.write("huge", kit.noise(limit + 1))
      assert.same({ "sent", "sent", "cached", "sent" },
        { use("huge"), use("huge"), use("in8"), use("in1") })
    end)
  end)

  it("is not spoilt by a task that changes its input, or the cache itself", function()
    kit.run(function()
      local s <close> = site.listen()
      local host, noise = s:add("alpha"), kit.noise(SIZE)
      disk.write("in", noise)
      local function after(line)
        s:run { shell = line, inputs = "in" }
        local sent = s:traffic { "cp", "in", "out", inputs = "in", outputs = "out" }
        assert.is_true(noise == disk.read("out"))
        return sent
      end
      assert.near(0, after "printf spoilt 1<> in; chmod +x in", LITTLE)
      assert.is_false(disk.runs("out"))
      local cached = '"$TMPDIR"/' .. next(host:files("cache"))
      assert.near(SIZE, after("printf spoilt 1<> " .. cached), LITTLE)
      assert.near(SIZE, after("rm " .. cached), LITTLE)
      assert.near(SIZE, after('rm -r "$TMPDIR"/mw-*/cache'), LITTLE)
    end)
  end)
end)

describe("max_transfers", function()
  it("lets only so many files travel at once, until a silent worker is lost", function()
    kit.run(function()
      local s <close> = site.listen { max_transfers = 1, lost_after = 1 }
      local slow, size = s:add("alpha"), 64 << 20
      s:add("beta")
      local large =
        s.pool:exec { "head", "-c", size, "/dev/zero", stdout = "out", groups = "alpha" }
      await("a part to arrive", function() return next(disk.sizes(".", "")) end)
      slow:signal("sigstop")
      local is_under_way = select(2, next(disk.sizes(".", ""))) < size - (2 << 20)
      local small = s.pool:exec { "cat", stdin = disk.write("../in", "text"), groups = "beta" }
      assert.equal("text", small:get().stdout)
      if is_under_way then assert.equal(1, s.pool:stats().workers_lost) end
      large:cancel()
      slow:kill()
    end)
  end)
end)
