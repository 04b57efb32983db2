local await = require "spec.support.await"
local kit = require "spec.remote.kit"
local new_cluster = require "spec.launch.pbs"
local program = require "spec.support.program"

local MASTER = [[
  local pool <close> = mw.pool { workers = 0, listen = "tcp://127.0.0.1:0", key_file = "key" }
  print(pool.address)
]]

local function start_manager(cluster, master, ...)
  return program.start(kit.words {
    program.LUA, kit.COMMAND, "manager", master:await_output("^(tcp:.-)\n"), "--site", "batch",
    "--key-file", "key", "--listen", "tcp://127.0.0.1:0", "--launch", "pbs", ...,
  }, cluster.options)
end

describe("a manager's launcher", function()
  it("follows the master's backlog, replaces a deleted job, and empties the queue", function()
    local cluster <close> = new_cluster(3)
    local master <close> = cluster:start(MASTER .. [[
      local sites = pool:map(function(n)
        io.open("began" .. n, "w"):close()
        await_file("go")
        return mw.current().site
      end, { 1, 2, 3, 4 })
      print(table.concat(sites, " "), #pool:workers() <= 4, pool:stats().requeued)
    ]])
    local manager <close> = start_manager(cluster, master, "--workers", "0-4", "--job-slots", 2)
    for n = 1, 4 do
      await("a task", function() return kit.read(cluster.dir:file("began" .. n)) end)
    end
    local job = cluster:run("left").stdout:match("%S+")
    cluster:run("qdel", job)
    await("another job", function()
      local queue = cluster:run("left").stdout
      return not queue:find(job, 1, true) and select(2, queue:gsub("\n", "")) == 2
    end)
    cluster.dir:write("go", "")
    assert.equal("batch batch batch batch\ttrue\t2", master:await_output("\n(.-)\n"))
    kit.expect(0, manager)
    cluster:succeed(master)
    cluster:await_no_process()
  end)

  it("cancels its jobs when the manager is killed", function()
    local cluster <close> = new_cluster(1)
    local master <close> = cluster:start(MASTER .. 'pool:wait_for(1) print "up" await_file("go")')
    local manager <close> = start_manager(cluster, master, "--workers", 2)
    master:await_output("up")
    manager:kill("sigkill")
    cluster:await_queue("")
  end)

  it("only prints its script in a dry run", function()
    local cluster <close> = new_cluster(1)
    local master <close> = cluster:start(MASTER .. 'await_file("go")')
    local manager <close> = start_manager(cluster, master, "--dry-run", "--job-walltime", "90m",
      "--memory", "1G")
    assert.matches("walltime=01:30:00", kit.expect(0, manager).stdout)
    assert.matches("its jobs take %-%-job%-memory", manager.stderr)
    assert.equal("", cluster:run("left").stdout)
  end)
end)
