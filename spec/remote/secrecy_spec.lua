local await = require "spec.support.await"
local blake2b = require "spec.remote.blake2b"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local uv = require "spec.support.uv"
local wire = require "spec.remote.wire"

describe("a capture of the link", function()
  it("holds no task text, argument, result, output, name or key", function()
    local run = kit.run(function()
      local site <close> = cluster.open { name = "secret name" }
      local proxy = wire.proxy(site.pool.address)
      site:add({ "--name", "secret name", "--group", "secret group" }, { address = proxy.address })
      -- Noise would pass through compression unchanged.
      local share = site.pool:share(kit.noise(20000, 5))
      assert.equal("SECRET ARGUMENT", kit.get(site.pool:submit(function(text)
        print("secret text")
        return text:upper(), share:get()
      end, "secret argument")))
      site:evict_all()
      local capture, key = proxy.connections[1].up .. proxy.connections[1].down, kit.read(kit.key())
      assert.is_true(#capture > 40000)
      for _, text in ipairs {
        "secret", "SECRET", "\27Lua", "secrecy_spec", share:get():sub(9000, 9007), key:sub(1, 16),
        blake2b(key:sub(1, -2)):sub(1, 8),
      } do assert.is_nil(capture:find(text, 1, true), text) end
    end)
    assert.equal("secret text\n", run.stdout)
  end)

  it("through a folder holds none either", function()
    kit.run(function()
      local link = kit.path("link")
      local site <close> = cluster.open { listen = "files://" .. link }
      local station, argument = site:add(), ("secret argument"):rep(150)
      site.pool:submit(string.upper, ""):get()
      probe.freeze(station.pid)
      local future = site.pool:submit(string.upper, argument)
      local box = link .. "/" .. table.concat(probe.list(link), " "):match("to%-%x+")
      local frame = await("the task's frame", function()
        for _, name in ipairs(probe.list(box)) do
          local bytes = kit.read(box .. "/" .. name) or ""
          if #bytes // 1000 == #argument // 1000 then return bytes end
        end
      end)
      probe.thaw(station.pid)
      assert.is_nil(frame:find("secret"))
      assert.equal(argument:upper(), future:get())
    end)
  end)
end)

describe("the key", function()
  it("is in no command line, environment, message or checkpoint", function()
    local run = kit.run(function()
      local path = kit.path("run.mw")
      local site <close> = cluster.open { workers = 1, checkpoint = path }
      local station = site:add()
      site:await_workers(2)
      site.pool:submit(math.abs, -7):get()
      local texts = { station.stderr, kit.read(path), kit.read(path .. ".run") }
      local pids = probe.processes_in(os.getenv("TMPDIR"))
      for _, pid in ipairs(pids) do
        texts[#texts + 1] = kit.read(("/proc/%d/cmdline"):format(pid))
        texts[#texts + 1] = kit.read(("/proc/%d/environ"):format(pid))
      end
      assert.same({ 4, 11 }, { #pids, #texts })
      local text = kit.read(kit.key()):sub(1, -2)
      local digest = blake2b(text)
      local in_hex = digest:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)
      for _, form in ipairs { text, digest, in_hex } do
        assert.is_nil(table.concat(texts):find(form, 1, true))
      end
    end)
    assert.equal("", run.stderr)
  end)
end)

describe("a port", function()
  it("is open only while a pool listens on tcp://", function()
    kit.run(function()
      local function count_sockets()
        local tables, count = "", 0
        for _, kind in ipairs { "tcp", "tcp6", "udp", "udp6" } do
          tables = tables .. (kit.read("/proc/net/" .. kind) or "")
        end
        for _, pid in ipairs(probe.processes_in(os.getenv("TMPDIR"))) do
          for _, fd in ipairs(probe.list(("/proc/%d/fd"):format(pid))) do
            local target = uv.fs_readlink(("/proc/%d/fd/%s"):format(pid, fd)) or ""
            local inode = target:match("^socket:%[(%d+)%]$")
            count = count + (inode and tables:find(" " .. inode .. " ", 1, true) and 1 or 0)
          end
        end
        return count
      end
      local pool <close> = mw.pool { workers = 1, name = "quiet", key_file = kit.key() }
      local in_folder <close> = cluster.open { listen = "files://" .. kit.path("link") }
      in_folder:add()
      assert.is_true(pool:wait_for(1) and in_folder.pool:wait_for(1))
      assert.equal(0, count_sockets())
      local site <close> = cluster.open()
      assert.equal(1, count_sockets())
      site.pool:close()
      assert.equal(0, count_sockets())
    end)
  end)
end)
