local kit = require "spec.clusters.kit"

local condor = {
  name = "condor",
  queue = "condor_q -af:j JobStatus",
  cancel = "condor_rm %s",
  suspend = "condor_suspend %s",
  continue = "condor_continue %s",
  vacate = "condor_vacate_job %s",
}

describe("on HTCondor", function()
  it("the TSP example is exact while jobs are cancelled, suspended and vacated", function()
    kit.disturbed_search(condor)
  end)

  it("a killed run's pending jobs go, and its running ones serve the next", function()
    kit.killed_search(condor, 8, 6)
  end)

  it("options reach the job, which has a private key and runs the bundle", function()
    local details = kit.ask_worker(condor, { slots = 2, account = "physics", walltime = "90m",
      memory = "100M", extra = { '+Note = "a b"' } }, [[
      function()
        return package.searchpath("mw.core", package.cpath) .. "\n"
          .. io.popen("cd $_CONDOR_SCRATCH_DIR; stat -c 'key %a' key; cat .job.ad"):read("a")
      end]])
    assert.matches("^[^\n]*/mw%-bundle%-", details)
    for _, line in ipairs { "key 600", "RequestCpus = 2", 'AcctGroup = "physics"', 'Note = "a b"',
      "AllowedExecuteDuration = 5460", "RequestMemory = 100" } do
      assert.matches("\n" .. line .. "\n", details, 1, true)
    end
    assert.not_matches(kit.shell("cat $HOME/.config/mw/key"):match("%S+"), details, 1, true)
  end)

  it("a submission that hangs is cancelled by its name", function()
    kit.hung_submission(condor, "condor_submit")
  end)

  it("a killed run's jobs are known by their name", function() kit.disowned_run(condor) end)

  it("a job that dies at its start is quoted", function()
    assert.matches("ended before it joined: no such module",
      kit.refusal(condor, { preamble = "echo no such module >&2; exit 3" }))
  end)

  it("a held job is explained and removed", function()
    assert.matches("cannot run: held: .*/no/such/program", kit.refusal(condor,
      { extra = "executable = /no/such/program\ntransfer_executable = false" }))
  end)
end)
