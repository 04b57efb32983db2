-- Runs DAGs under the real DAGMan and under `mw run`, and compares the calls and the files.
-- DAGMAN_SAMPLES may name a folder of the published DAGs that dagman_samples.lua has programs for.
local await = require "spec.support.await"
local cases = require "spec.workflow.dagman.cases"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local stage = require "spec.workflow.dagman.stage"
local stand_ins = require "spec.clusters.dagman_samples"
local uv = require "spec.support.uv"

local SAMPLES = os.getenv("DAGMAN_SAMPLES")
local SIDE_BY_SIDE = 12

local trials = {}
for name, case in pairs(cases) do
  trials[#trials + 1] = { name = name, dag = "main.dag", files = case.files, env = case.env,
    expected = stage.expected(case) }
end

local function add_samples(folder)
  local files = stage.files_in(SAMPLES .. "/" .. folder)
  for name, text in pairs(assert(stand_ins[folder], "no programs for " .. folder)) do
    files[name] = text
  end
  for dag in pairs(files) do
    for _, should in ipairs(dag:find("%.dag$") and { "IF_NEEDED", "YES" } or {}) do
      trials[#trials + 1] = { name = ("%s/%s, transferring %s"):format(folder, dag, should),
        dag = dag, files = files, env = { _CONDOR_SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES = should } }
    end
  end
end

for _, name in ipairs(SAMPLES and probe.list(SAMPLES) or {}) do
  if uv.fs_stat(SAMPLES .. "/" .. name).type == "directory" then add_samples(name) end
end
table.sort(trials, function(a, b) return a.name < b.name end)

local function submit(trial)
  trial.real = stage.new(trial.files)
  for name, text in pairs(trial.files) do -- HTCondor has dropped the standard universe
    trial.real:write(name, (text:gsub("(Universe%s*=%s*)standard", "%1vanilla")))
  end
  assert(program.run { "chown", "-R", "guest", trial.real.path }.status == 0)
  local run = program.run({ "condor_submit_dag", trial.dag },
    { cwd = trial.real.path, env = trial.env })
  assert(run.status == 0, run.stdout .. run.stderr)
end

local function log_of(trial) return trial.real:read(trial.dag .. ".dagman.out") or "" end

local function status_of(trial)
  trial.status = trial.status or log_of(trial):match("EXITING WITH STATUS (%d+)")
  return trial.status
end

-- Keeps several DAGs under way, since each mostly waits.
local function await_dagman(awaited)
  await("DAGMan to end", function()
    local under_way = 0
    for _, trial in ipairs(trials) do
      if not trial.real and (under_way < SIDE_BY_SIDE or trial == awaited) then submit(trial) end
      if trial.real and not status_of(trial) then under_way = under_way + 1 end
    end
    return awaited.status or uv.sleep(100)
  end)
  return awaited.real:result(awaited.status == "0")
end

-- Cluster numbers differ. The samples have them in names, and in what one of them echoes.
local function without_clusters(result)
  local files = {}
  for name, text in pairs(result.made) do
    local plain = name:gsub("cat%.%d+%.out$", "cat.N.out"):gsub("(fragile%.%a+)%.%d+$", "%1.N")
    files[#files + 1] = plain .. ": " .. text:gsub(" %d+ OK\n", " N OK\n")
  end
  table.sort(files)
  return { succeeded = result.succeeded, calls = result.calls, made = files }
end

describe("DAGMan and mw run agree on", function()
  teardown(function()
    for _, trial in ipairs(trials) do local _ <close> = trial.real end
  end)

  for _, trial in ipairs(trials) do
    it(trial.name, function()
      local real = await_dagman(trial)
      local log = log_of(trial):sub(-3000)
      if trial.expected then assert.same(trial.expected, real, log) end
      assert(trial.expected or real.succeeded, log)
      local own <close> = stage.new(trial.files)
      local result, messages = own:run(trial.dag, trial.env)
      assert.same(without_clusters(real), without_clusters(result), messages)
    end)
  end
end)
