-- Whole runs with real workers, on stand-ins for PBS.
local await = require "spec.support.await"
local new_cluster = require "spec.launch.pbs"
local probe = require "spec.support.probe"
local uv = require "spec.support.uv"

describe("on stand-ins for PBS", function()
  it("a job that is deleted is replaced, and the queue is emptied", function()
    local cluster <close> = new_cluster(3)
    local master <close> = cluster:start [[
      local pool <close> = open(mw.launch.pbs { workers = 4, slots = 2, queue = "short@head",
        account = "it's $(x)", walltime = "90m", memory = "1G", extra = "-m a" })
      pool:wait_for(4)
      print("ready")
      local jobs = pool:with { max_crashes = 1 }:map(function(x)
        await_file("go")
        return x * x
      end, { 1, 2, 3, 4, 5 })
      print(table.concat(jobs, " "))
    ]]
    master:await_output("ready")
    assert.equal(0, cluster:run("qdel", "100[1].head.example").status)
    cluster:await_queue("100[2].head.example R\n102.head.example R\n")
    cluster.dir:write("go", "")
    assert.equal("ready\n1 4 9 16 25\n", cluster:succeed(master).stdout)
    for _, line in ipairs { "J 1-2", "A it's $(x)", "q short@head", "m a",
      "select select=1:ncpus=2:mem=1024mb", "walltime walltime=01:30:00" } do
      assert.matches(line .. "\n", cluster.dir:read("options"), 1, true)
    end
  end)

  it("a job that dies at its start shows its error, and is tried again", function()
    local cluster <close> = new_cluster(9)
    local master <close> = cluster:start [[
      local preamble = "[ -e tried ] || { : >tried; echo 'no module lua' >&2; exit 1; }"
      local pool <close> = open(mw.launch.pbs { preamble = preamble })
      print(pool:submit(math.abs, -1):get(), pool:workers()[1].job)
    ]]
    assert.equal("1\t101.head.example\n", cluster:succeed(master).stdout)
    assert.matches("mw: pbs: job 100.head.example ended before it joined: no module lua\n",
      master.stderr, 1, true)
  end)

  it("a server that does not answer is not taken for an empty queue", function()
    local cluster <close> = new_cluster(0)
    cluster.dir:write("down", "")
    local master <close> = cluster:start "local _ <close> = open(mw.launch.pbs()) await_file 'go'"
    await("its message", function() return master.stderr:find("cannot ask.*cannot connect") end)
    os.remove(cluster.dir:file("down"))
    cluster:await_queue("100.head.example Q\n")
    cluster.dir:write("go", "")
    cluster:succeed(master)
  end)

  it("a task that would outlast its allocation waits for the next, and is not charged", function()
    local cluster <close> = new_cluster(9)
    local master <close> = cluster:start [[
      local pool <close> = open(mw.launch.pbs { walltime = 4 })
      local attempts = pool:with { max_crashes = 1 }:map(function()
        print("begun in " .. os.getenv("PBS_JOBID"))
        mw.sleep(2.1)
        return true
      end, { 1, 2 })
      assert(#attempts == 2 and pool:stats().retried == 0)
    ]]
    local seen, count = {}, 0
    for job in cluster:succeed(master).stdout:gmatch("begun in (%S+)") do
      assert.is_nil(seen[job])
      seen[job], count = true, count + 1
    end
    assert.is_true(count >= 2)
  end)

  local KILLED = [[
    local pool <close> = open(mw.launch.pbs { workers = 3, linger = "1h" }, { %s })
    pool:wait_for(2)
    print("ready")
    await_file("go")
    for _, worker in ipairs(pool:workers()) do print(worker.job) end
  ]]

  local function kill_master(cluster, options)
    local master <close> = cluster:start(KILLED:format(options))
    master:await_output("ready")
    cluster:await_queue("100[1].head.example R\n100[2].head.example R\n100[3].head.example Q\n")
  end

  it("a killed master's jobs are all deleted", function()
    local cluster <close> = new_cluster(2)
    kill_master(cluster, "")
    cluster:await_no_process()
    assert.equal("", cluster:run("left").stdout)
    cluster:expect_no_files()
  end)

  it("with a checkpoint, those that run are kept for the rerun", function()
    local cluster <close> = new_cluster(2)
    kill_master(cluster, "checkpoint = 'run.mw'")
    cluster:await_queue("100[1].head.example R\n100[2].head.example R\n")
    cluster.dir:write("go", "")
    local master <close> = cluster:start(KILLED:format("checkpoint = 'run.mw'"))
    assert.matches("^ready\n100%[%d%].head.example\n100%[%d%].head.example\n$",
      cluster:succeed(master).stdout)
  end)

  -- Leaves two jobs in the queue, and nobody to tidy up.
  local function kill_all(cluster)
    do
      local _ <close> = cluster:start [[
        local pool = open(mw.launch.pbs { workers = 2 }, { checkpoint = "run.mw" })
        mw.sleep(999)
      ]]
      await("the record", function() return cluster.dir:read("run.mw.jobs") end)
      local pids = probe.processes_in(cluster.dir.path)
      for _, signal in ipairs { "sigstop", "sigkill" } do
        for _, pid in ipairs(pids) do uv.kill(pid, signal) end
      end
    end
    cluster:await_queue("100[1].head.example Q\n100[2].head.example Q\n")
  end

  local RERUN = 'open(mw.launch.slurm { workers = 0 }, { checkpoint = "run.mw" }):close()'

  it("a rerun with another launcher deletes them, also if nobody was left to tidy up", function()
    local cluster <close> = new_cluster(0)
    kill_all(cluster)
    local master <close> = cluster:start(RERUN)
    cluster:succeed(master)
  end)

  it("a rerun leaves other jobs that have their ids", function()
    local cluster <close> = new_cluster(0)
    kill_all(cluster)
    cluster.dir:write("100.name", "thesis\n")
    local master <close> = cluster:start(RERUN)
    assert.matches("cannot be shown to be the killed run's, and are left alone: 100[1].head",
      master:finish().stderr, 1, true)
    assert.equal("100[1].head.example Q\n100[2].head.example Q\n", cluster:run("left").stdout)
  end)

  it("a submission that hangs at the close is explained, and deleted by its name", function()
    local cluster <close> = new_cluster(0)
    cluster.dir:write("slow", "")
    local master <close> = cluster:start [[
      local pool <close> = open(mw.launch.pbs { workers = 2 })
      await_file("go")
    ]]
    cluster:await_queue("100[1].head.example Q\n100[2].head.example Q\n")
    cluster.dir:write("go", "")
    local said = cluster:succeed(master).stderr
    assert.matches("the pool is closing, and waits up to 45 s for a submission to return\n", said)
    assert.matches(("jobs named %s may be left; any that had reached the queue are cancelled")
      :format(cluster.dir:read("100.name"):match("%S+")), said, 1, true)
  end)

  it("a failing init is shown from its start, and so is the job's output", function()
    local cluster <close> = new_cluster(9)
    local master <close> = cluster:start [[
      local pool <close> = open(mw.launch.pbs { preamble = "no-such-module load gsl" }, {
        init = function() return io.open("go") or error("no gsl" .. ("\nnor here"):rep(30)) end,
      })
      pool:wait_for(1)
    ]]
    await("its message", function() return master.stderr:find("began") end)
    cluster.dir:write("go", "")
    local said = cluster:succeed(master).stderr
    assert.matches("job 100.head.example could not serve:\n[^\n]*no gsl\n", said)
    assert.matches("output of job 100.head.example began: [^\n]*no%-such%-module", said)
  end)

  it("a file in the record's place is left alone", function()
    local cluster <close> = new_cluster(1)
    cluster.dir:write("run.mw.jobs", "my notes")
    local master <close> = cluster:start [[
      local pool <close> = open(mw.launch.pbs(), { checkpoint = "run.mw" })
      pool:wait_for(1)
    ]]
    assert.matches("run.mw.jobs is some other file", master:finish().stderr)
    assert.equal("my notes", cluster.dir:read("run.mw.jobs"))
  end)
end)
