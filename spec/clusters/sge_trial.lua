local kit = require "spec.clusters.kit"

local sge = {
  name = "sge",
  queue = "qstat -g d | tail -n +3",
  cancel = "qdel %s",
  suspend = "qmod -sj %s",
  continue = "qmod -usj %s",
  vacate = "qmod -rj %s",
}

describe("on Grid Engine", function()
  it("the TSP example is exact while jobs are cancelled, suspended and rescheduled", function()
    kit.disturbed_search(sge)
  end)

  it("a killed run's pending jobs go, and its running ones serve the next", function()
    kit.killed_search(sge, 8, 6)
  end)

  local DETAILS = [[function()
    return io.popen("echo $NSLOTS $PE $QUEUE; SGE_QMASTER_PORT=7001 $SGE_BINARY_PATH/qstat -j"
      .. " $JOB_ID 2>&1"):read("a")
  end]]

  it("options reach the job, text stays text, and the parallel environment is found", function()
    local details = kit.ask_worker(sge, { slots = 2, queue = "day", account = "a#1;$(x)",
      walltime = "90m", memory = "100M", extra = "-ac note=yes" }, DETAILS)
    assert.matches("^2 threads day\n", details)
    assert.matches("\naccount: +a#1;%$%(x%)\n", details)
    assert.matches("\nhard resource_list: +h_rt=5400,mem_free=50M\n", details)
    assert.matches("\nnotify: +TRUE\n", details)
    assert.matches("\ncontext: +note=yes\n", details)
  end)

  it("with no parallel environment, the workers come in jobs of one slot", function()
    kit.shell("qconf -rattr queue pe_list NONE day")
    finally(function() kit.shell("qconf -rattr queue pe_list threads day") end)
    assert.matches("^1 day\n", kit.ask_worker(sge, { slots = 2 }, DETAILS))
  end)

  it("a submission that hangs is cancelled by its name", function()
    kit.hung_submission(sge, "qsub")
  end)

  it("a killed run's jobs are known by their name", function() kit.disowned_run(sge) end)

  it("a job that dies at its start is quoted", function()
    assert.matches("ended before it joined: no such module",
      kit.refusal(sge, { preamble = "echo no such module >&2; exit 3" }))
  end)

  it("a job in the error state is explained and deleted", function()
    assert.matches("cannot run: .*/no/such/file", kit.refusal(sge, { extra = "-i /no/such/file" }))
  end)
end)
