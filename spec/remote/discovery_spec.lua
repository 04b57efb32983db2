local kit = require "spec.remote.kit"
local lan = require "spec.remote.lan"

local it = lan.where_possible(it, pending)

-- It serves a few tasks on each of two workers, waits to be told, and names its workers' hosts.
local SCRIPT = [[
  local pool <close> = mw.pool { announce = true }
  pool:wait_for(2)
  local hosts, sum = {}, 0
  local function square(n) return n * n end
  for _, value in pool:imap(square, probe.range(100)) do sum = sum + value end
  probe.mark("served")
  probe.await_mark("finish")
  for i, worker in ipairs(pool:workers()) do hosts[i] = worker.host end
  print(sum, table.concat(hosts, " "))]]

describe("a worker with a name and no address", function()
  it("finds its own master among those with another name or another key", function()
    lan.run_each({ "IPv4", "IPv6" }, function()
      local pools = {
        { name = "render", key = "shared" },
        { name = "search", key = "shared" },
        { name = "render", key = "other" },
      }
      local listen = kit.variant == "IPv6" and "tcp://[::]:0" or "tcp://*:0"
      for i, pool in ipairs(pools) do
        pool.head, pool.node = lan.host("head" .. i), lan.host("node" .. i)
        for _, host in ipairs(kit.variant == "IPv6" and { pool.head, pool.node } or {}) do
          host:switch_to_ipv6()
        end
        pool.flags = { "--name", pool.name, "--key-file", kit.key(pool.key) }
        pool.station = pool.node:mw(kit.words({ "worker", "--slots", 2 }, pool.flags))
      end
      -- So the later stations first hear only masters that are not theirs.
      for _, pool in ipairs(pools) do
        pool.master = pool.head:master(SCRIPT, kit.words({ "--listen", listen }, pool.flags))
        pool.head:await_mark("served")
      end
      for i, pool in ipairs(pools) do
        pool.head:mark("finish")
        kit.expect(0, pool.master)
        assert.equal(("338350\tnode%d node%d\n"):format(i, i), pool.master.stdout)
        assert.not_matches("refused", pool.master.stderr)
        local number = kit.variant == "IPv6" and "[" .. pool.head.v6 .. "]" or pool.head.v4
        kit.expect(0, pool.station)
        assert.matches("serving tcp://" .. number .. ":", pool.station.stderr, 1, true)
      end
    end)
  end)

  it("finds a master on its own host, and gives up on one that does not announce", function()
    lan.run(function()
      local head, node = lan.host("head"), lan.host("node")
      local quiet = head:master('local pool <close> = mw.pool {} probe.await_mark("finish")',
        { "--listen", "tcp://*:0", "--name", "quiet" })
      local seeker = head:mw { "worker", "--name", "quiet", "--linger", 0 }
      local master = node:master(SCRIPT, { "--listen", "tcp://127.0.0.1:0", "--name", "near" })
      node:mark("finish")
      kit.expect(0, node:mw { "worker", "--name", "near", "--slots", 2 })
      assert.equal("338350\tnode node\n", kit.expect(0, master).stdout)
      assert.equal("mw: found no master that announces the name 'quiet' under this key\n",
        kit.expect(1, seeker).stderr)
      head:mark("finish")
      kit.expect(0, quiet)
    end)
  end)
end)
