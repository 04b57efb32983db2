local scenario = require "spec.support.scenario"
local uv = require "spec.support.uv"

-- Its jobs are processes of this machine. `changes` is source text.
local function run(changes, body)
  return scenario.run(([[
    local mw, probe = require "mw", require "spec.support.probe"
    local home = os.getenv("TMPDIR")
    local launcher = {
      submit = function(job, run)
        return run { "sh", "-c", 'SPEC_ID=job-$$ "$0" & echo $! >$TMPDIR/job-$$; echo job-$$',
          job.file }
      end,
      variable = "SPEC_ID",
      query = function(ids)
        local states = {}
        for _, id in ipairs(ids) do
          states[id] = probe.is_alive(io.open(home .. "/" .. id):read("n")) and "running"
        end
        return states
      end,
      cancel = function(ids)
        for _, id in ipairs(ids) do probe.kill(io.open(home .. "/" .. id):read("n"), "sigterm") end
      end,
    }
    do %s end
    assert(require("lfs").chdir(home))
    local pool <close> = mw.pool { launch = launcher, listen = "files://link", key_file = "key" }
    %s
  ]]):format(changes, body), { env = { LUA_PATH_5_4 = uv.cwd() .. "/?.lua;" .. package.path } })
end

describe("a user's own launcher", function()
  it("gives workers as the backlog grows", function()
    local master = run("launcher.workers = { max = 3 }", [[
      local jobs = pool:map(function()
        probe.mark("here")
        probe.await_mark("here", 3)
        return os.getenv("SPEC_ID")
      end, { 1, 2, 3 })
      assert(jobs[1] ~= jobs[2] and jobs[2] ~= jobs[3] and jobs[1] ~= jobs[3])
      print(#pool:workers())
    ]])
    assert.equal("3\n", master.stdout)
  end)

  it("may be slow, and the master goes on", function()
    run([[
      local submit = launcher.submit
      function launcher.submit(...)
        if probe.marks("first")[1] then probe.await_mark("done") end
        probe.mark("first")
        return submit(...)
      end
      launcher.workers = 2
    ]], [[
      pool:submit(probe.mark, "done"):get()
      assert(pool:wait_for(2))
    ]])
  end)

  it("is told of a wrong call of run, and of a variable that its jobs lack", function()
    local master = run([[
      local submit, tries = launcher.submit, 0
      function launcher.submit(job, run)
        tries = tries + 1
        if tries == 1 then run("sh x") end
        if tries == 3 then probe.mark("third") end
        return submit(job, run)
      end
      launcher.variable = "SPEC_OTHER_ID"
    ]], 'probe.await_mark("third")')
    assert.matches([[%d: bad argument #1 to 'run' %(list of strings expected, got "sh x"%)]],
      master.stderr)
    assert.matches("'variable', SPEC_OTHER_ID, is not set in the job", master.stderr)
  end)

  it("is given up if it keeps failing, with what was wrong each time", function()
    local master = run([[
      local tries = 0
      function launcher.submit(_, run)
        tries = tries + 1
        if tries == 1 then return nil, "the queue is full" end
        if tries == 2 then return "Job <1> is submitted" end
        if tries == 3 then return {} end
        run { "no-such-bsub" }
      end
    ]], [[
      local task = pool:submit(os.time)
      local failure = select(2, pcall(task.get, task))
      print(failure.kind, failure.message)
    ]])
    assert.matches("^unschedulable\t.*gave up, .*cannot run no%-such%-bsub", master.stdout)
    for _, text in ipairs { "a submission failed: the queue is full",
      "'submit' must return ids with no space or slash, but gave \"Job <1> is submitted\"",
      "'submit' must return a job's id or a list of ids, but gave {}" } do
      assert.matches(text, master.stderr, 1, true)
    end
  end)
end)
