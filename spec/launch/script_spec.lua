local folder = require "spec.support.folder"
local program = require "spec.support.program"
local shell = require "mw.system.shell"
local uv = require "spec.support.uv"
local version = require "mw.version"

local HOSTILE = "-n a'b\"c $(touch pwned) `touch pwned` \\ <id> %s\n#$ -q x\n#PBS -q x\né"

describe("text in a shell script", function()
  it("arrives unchanged, and starts no line", function()
    math.randomseed(1)
    local lines, expected = {}, {}
    for i = 1, 300 do
      local word, bytes = "", ""
      for _ = 1, math.random(0, 8) do
        local at = math.random(#HOSTILE)
        word, bytes = word .. HOSTILE:sub(at, at), bytes .. string.char(math.random(0, 255))
      end
      assert.not_matches("\n[^']", shell.quote(word))
      lines[i] = ("printf '%%s|' %s; %s; %s")
        :format(shell.quote(word), shell.print(word), shell.print(bytes))
      expected[i] = word .. "|" .. word .. bytes
    end
    local dir <close> = folder.new()
    local script = dir:write("script", table.concat(lines, "\n"))
    for _, name in ipairs { "sh", "bash" } do
      assert.equal(table.concat(expected), program.run { name, script }.stdout)
    end
  end)
end)

-- What a dry run prints. `options` and `changes` are source text; the second changes the plan.
local function dry_run(dir, system, options, changes)
  local run = program.run_lua(([[
    local mw, HOSTILE = require "mw", %q
    local options, context = { dry_run = true, %s }, { address = "tcp://h:1", key_file = "k" }
    do %s end
    assert(require("mw.launch").prepare(mw.launch.%s(options), context) == nil)
  ]]):format(HOSTILE, options, changes or "", system), { cwd = dir.path })
  assert.same({ 0, "" }, { run.status, run.stderr })
  return run.stdout
end

describe("a dry run", function()
  local OPTIONS = [[workers = 200, slots = 20, account = "physics", walltime = "26h",
    memory = "4G", preamble = { "module load lua" }]]
  for system, lines in pairs {
    slurm = { "#SBATCH --partition=short", "#SBATCH --account=physics", "#SBATCH --time=26:00:00",
      "#SBATCH --mem=4096M", "#SBATCH --nodes=1 --ntasks=1 --cpus-per-task=20",
      "# Submitted by: sbatch --parsable --array=1-10 mw-jobs-XXXXXX/job.sh" },
    sge = { "#$ -q short", "#$ -A physics", "#$ -l h_rt=26:00:00", "#$ -l mem_free=205M",
      "#$ -pe smp 20", "#$ -notify", "# Submitted by: qsub -terse -t 1-10 mw-jobs-XXXXXX/job.sh" },
    pbs = { "#PBS -q short", "#PBS -A physics", "#PBS -l walltime=26:00:00",
      "#PBS -l select=1:ncpus=20:mem=4096mb" },
    condor = { "request_cpus = 20", "request_memory = 4096", "accounting_group = physics",
      "queue 10" },
  } do
    it("prints the job for " .. system .. ", and makes no file", function()
      local dir <close> = folder.new()
      local text = dry_run(dir, system, OPTIONS, system ~= "condor" and "options.queue = 'short'")
      for _, line in ipairs { "module load lua", table.unpack(lines) } do
        assert.matches("\n" .. line .. "\n", text, 1, true)
      end
      assert.is_nil(uv.fs_scandir_next(uv.fs_scandir(dir.path)))
    end)
  end

  it("also prints the smaller job that makes the count exact", function()
    local dir <close> = folder.new()
    assert.matches("%-%-cpus%-per%-task=2\n.*%-%-array=1%-2 .*%-%-cpus%-per%-task=1\n.*=1%-1 ",
      dry_run(dir, "slurm", "workers = 5, slots = 2"))
  end)

  it("puts a name that needs quotes on the command line", function()
    local dir <close> = folder.new()
    local text = dry_run(dir, "sge", "account = 'a #b', extra = { '-ac', HOSTILE }")
    assert.matches("# Submitted by: qsub -terse -t 1-1 -A 'a #b' -ac '-n a", text, 1, true)
    assert.not_matches("\n#%$ %-[qA]", text)
  end)
end)

describe("a job script", function()
  local SHOW = '#!/bin/sh\n[ "$1" = --version ] && echo "mw %s" || printf "%%s\\0" %s "$PWD" "$@"\n'
  local ELSEWHERE = "require 'mw.launch.systems.%s' package.cpath = '/nowhere/?.so'"
  local ENVIRONMENT = { SLURM_ARRAY_JOB_ID = "12", SLURM_ARRAY_TASK_ID = "3", JOB_ID = "12",
    SGE_TASK_ID = "3", PBS_JOBID = "12[3].server" }

  -- Runs it on a host where the master's own paths lead nowhere, and `mw` has this version.
  local function run_elsewhere(dir, home, system, options, mw_version)
    local text = dry_run(home, system, options,
      ELSEWHERE:format(system) .. " context.command = { 'host', HOSTILE }")
    uv.fs_chmod(dir:write("mw", SHOW:format(mw_version, "path")), tonumber("755", 8))
    dir:write("bundle", SHOW:format(version, "bundle"))
    dir:write("key", "")
    local env = { PATH = dir.path .. ":/usr/bin:/bin" }
    for name, value in pairs(ENVIRONMENT) do env[name] = value end
    uv.fs_chmod(dir:write("job.sh", text:match("#!.*")), tonumber("755", 8))
    local run = program.run({ dir:file("job.sh"), "12.3", dir.path }, { env = env, cwd = dir.path })
    run.words = {}
    for word in run.stdout:gmatch("([^\0]*)\0") do run.words[#run.words + 1] = word end
    return run
  end

  for system, id in pairs { slurm = "12_3", sge = "12.3", pbs = "12[3].server", condor = "12.3" } do
    it("for " .. system .. " gives mw the user's text as it is", function()
      local dir <close> = folder.new()
      local home = { path = uv.fs_realpath(dir.path) .. "/" .. HOSTILE }
      assert(uv.fs_mkdir(home.path, tonumber("700", 8)))
      local run = run_elsewhere(dir, home, system,
        "slots = 2, groups = { HOSTILE, 7 }, linger = '2m', walltime = 90, memory = '1G'", version)
      local key = system == "condor" and uv.fs_realpath(dir:file("key")) or home.path .. "/k"
      assert.same({ "path", home.path, "worker", "tcp://h:1", "--slots=2", "--memory=1073741824",
        "--linger=120", "--group=" .. HOSTILE, "--group=7", "--command=host",
        "--command=" .. HOSTILE, "--key-file=" .. key, "--job=" .. id, "--walltime=90" }, run.words)
      assert.is_nil(uv.fs_stat(home.path .. "/pwned") or dir:read("pwned"))
    end)
  end

  it("passes over an mw of another version, for the bundle or for an error", function()
    local dir <close> = folder.new()
    assert.equal("bundle", run_elsewhere(dir, dir, "condor", "", "0.0.1").words[1])
    local run = run_elsewhere(dir, dir, "slurm", "", "0.0.1")
    assert.equal(127, run.status)
    assert.matches("neither where the master has it, nor on PATH", run.stderr)
  end)

  it("takes the preamble's time off the walltime", function()
    local dir <close> = folder.new()
    local words = run_elsewhere(dir, dir, "slurm", "walltime = '1h', preamble = 'SECONDS=3000'",
      version).words
    local left = tonumber(words[#words]:match("^%-%-walltime=(%d+)$"))
    assert.is_true(left <= 600 and left > 500)
  end)
end)
