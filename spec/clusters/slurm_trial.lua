local folder = require "spec.support.folder"
local kit = require "spec.clusters.kit"
local program = require "spec.support.program"

local slurm = {
  name = "slurm",
  queue = "squeue --noheader --array",
  cancel = "scancel %s",
  suspend = "scontrol suspend %s",
  continue = "scontrol resume %s",
  vacate = "scontrol requeue %s",
}

describe("on Slurm", function()
  it("the TSP example is exact while jobs are cancelled, suspended and requeued", function()
    kit.disturbed_search(slurm)
  end)

  it("a killed run's pending jobs go, and its running ones serve the next", function()
    kit.killed_search(slurm, 8, 6)
  end)

  it("options reach the job, and text stays text", function()
    local options = { slots = 2, queue = "day", account = "it's #1; $(x)", walltime = "90m",
      memory = "100M", extra = { "--comment=a b" } }
    assert.equal("day|it's #1; $(x)|1:30:00|100M|2|a b\n", kit.ask_worker(slurm, options, [[
      function(job) return io.popen("squeue -h -o '%P|%a|%l|%m|%c|%k' -j " .. job):read("a") end]]))
  end)

  it("a job that dies at its start is quoted", function()
    assert.matches("ended before it joined %(FAILED%): no such module",
      kit.refusal(slurm, { preamble = "echo no such module >&2; exit 3" }))
  end)

  it("a request that would be pending for ever is given up", function()
    assert.matches("cannot run: Partition.*[Tt]ime", kit.refusal(slurm, { walltime = "2d" }))
  end)

  it("a job that is too large for the partition is given up, with advice", function()
    assert.matches("lower slots or memory", kit.refusal(slurm, { slots = 512, queue = "day" }))
  end)

  it("a submission that hangs is cancelled by its name", function()
    kit.hung_submission(slurm, "sbatch")
  end)

  it("a killed run's jobs are known by their name", function() kit.disowned_run(slurm) end)

  it("a refused submission is quoted", function()
    assert.matches("invalid partition specified: night", kit.refusal(slurm, { queue = "night" }))
  end)

  it("mw run takes a script there unchanged", function()
    local dir <close> = folder.new()
    dir:write("script.lua", [[
      print(require("mw").submit(function() return os.getenv("SLURM_JOB_NAME") end):get())]])
    local master <close> = program.start(
      { "mw", "run", "--launch", "slurm", "--workers", "0-4", "script.lua" }, { cwd = dir.path })
    assert.matches("^mw%-%x+%-%d+\n$", kit.succeed(slurm, dir, master))
  end)
end)
