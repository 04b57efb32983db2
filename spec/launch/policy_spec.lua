local mw = require "mw"
local simulator = require "spec.launch.sim"

local function field_of_each(list, name)
  local values = {}
  for i, item in ipairs(list) do values[i] = item[name] end
  return values
end

describe("a launcher's jobs", function()
  it("are submitted as an array, with a smaller job to make the count exact", function()
    local sim = simulator.slurm { workers = 10, slots = 4 }
    sim:run(5)
    assert.same({ 2, 1 }, field_of_each(sim.submissions, "count"))
    assert.same({ 4, 2 }, field_of_each(sim.submissions, "slots"))
    assert.same({ 10, 10 }, sim.expected)
  end)

  it("count while they wait, however long, and the wait is explained", function()
    local sim = simulator.slurm { workers = 3 }
    sim:run(1)
    sim.jobs[1].reason = "Priority"
    sim:run(3600)
    assert.same({ 1, 3 }, { #sim.submissions, sim:workers("pending") })
    assert.is_nil(sim.gave_up)
    assert.equal("slurm: no job has joined in 10 s; 3 queued, 0 starting: Priority", sim.said[1])
    assert.equal(4, #sim.said)
    assert.is_true(#sim.queries < 130)
  end)

  it("are asked about only while the master does not hear from them", function()
    local sim = simulator.slurm { workers = 2 }
    sim:run(1)
    sim:start(sim.jobs[1])
    sim:run(5)
    assert.same({ "2" }, sim.queries[#sim.queries].ids)
    sim:start(sim.jobs[2])
    local before = #sim.queries
    sim:run(600)
    assert.equal(before, #sim.queries)
  end)

  it("are never more than max_pending in the queue", function()
    local sim = simulator.slurm { workers = 10, max_pending = 3 }
    sim:run(60, function()
      assert.is_true(#sim:listed("pending") <= 3)
      if sim.now % 2 == 1 and sim:listed("pending")[1] then sim:start(sim:listed("pending")[1]) end
    end)
    assert.equal(10, sim:workers("running"))
  end)

  it("are not taken for ended while the batch system is down", function()
    local sim = simulator.slurm { workers = 2 }
    sim:run(1)
    sim.is_down = true
    sim:run(9)
    assert.same({ "slurm: cannot ask about the jobs: the controller is down" }, sim.said)
    assert.equal(1, #sim.submissions)
  end)
end)

describe("a job is replaced", function()
  local sim, job
  before_each(function()
    sim = simulator.slurm { workers = 2 }
    sim.backlog = 100
    sim:run(1)
    sim:start_all(1)
    sim:run(1)
    job = sim.jobs[1]
  end)

  it("at once when it is evicted", function()
    sim:finish(job, "evicted")
    sim:run(0.25)
    assert.same({ 1, {} }, { sim:workers("pending"), sim.said })
  end)

  it("while it is still draining, and is left to finish", function()
    job.station.state, job.station.cause = "leaving", "expired"
    sim:run(100)
    assert.equal(1, sim:workers("pending"))
    assert.is_nil(job.cancelled)
  end)

  it("when it dies unannounced, and the master is told", function()
    sim:finish(job)
    sim:run(3)
    assert.same({ true, 1 }, { job.declared_gone, sim:workers("pending") })
  end)

  it("when it is vacated, and does not stay in the queue as well", function()
    sim:finish(job, "evicted")
    job.state = "pending"
    sim:run(3)
    assert.same({ true, 1 }, { job.cancelled, sim:workers("pending") })
  end)

  it("when it has been suspended for long, until it comes back", function()
    job.state, job.station.state = "suspended", "quiet"
    sim:run(20)
    assert.same({ 1, 0 }, { job.suspensions, sim:workers("pending") })
    job.station.state = "lost"
    sim:run(1)
    assert.equal(1, sim:workers("pending"))
    job.state, job.station.state = "running", "serving"
    sim:run(1)
    assert.same({ 0, 2 }, { sim:workers("pending"), sim:workers("running") })
  end)

  it("only so often, if the site suspends every job", function()
    sim:run(600, function()
      sim:start_all(1)
      for _, each in ipairs(sim:listed()) do
        each.state, each.station.state = "suspended", "lost"
      end
    end)
    assert.equal(4, sim:workers())
  end)
end)

describe("a launcher with min and max", function()
  it("grows with the backlog, and shrinks after 10 idle seconds", function()
    local sim = simulator.slurm { workers = { min = 1, max = 6 } }
    for _, step in ipairs { { 0, 1 }, { 4, 4 }, { 1000, 6 } } do
      sim.backlog = step[1]
      sim:run(1)
      assert.same({ step[2], { step[2], 6 } }, { sim:workers(), sim.expected })
    end
    for i = 1, 4 do sim:start(sim.jobs[i], i == 3 and 1 or nil) end
    sim.backlog = 1
    sim:run(9)
    assert.equal(6, sim:workers())
    sim:run(2)
    assert.same({ sim.jobs[3] }, sim:listed())
    assert.same({ true, true }, { sim.jobs[1].dismissed, sim.jobs[6].cancelled })
    assert.same({}, sim.said)
  end)

  it("keeps its jobs through a short lull", function()
    local sim = simulator.slurm { workers = { min = 0, max = 4 } }
    sim:run(120, function() sim.backlog = sim.now % 8 < 1 and 4 or 0 end)
    assert.same({ 1, 4 }, { #sim.submissions, sim:workers() })
  end)
end)

describe("jobs that fail", function()
  local function die_at_start(sim)
    for _, job in ipairs(sim:listed("pending")) do
      job.output = "lua5.4: not found\n"
      sim:finish(job)
    end
  end

  it("count as one round, show their error, and are given up after four", function()
    local sim = simulator.slurm { workers = 50 }
    sim:run(600, function() die_at_start(sim) end)
    assert.same({ 0, 3, 6, 12 }, field_of_each(sim.submissions, "time"))
    assert.equal("slurm: job 1 ended before it joined: lua5.4: not found", sim.said[1])
    assert.equal(3, #sim.said)
    assert.matches("^slurm: gave up, since job %d+ ended .*: lua5.4: not found$", sim.gave_up)
    assert.same({ 0, 0 }, sim.expected)
  end)

  it("show both ends of a long output", function()
    local sim = simulator.slurm { workers = 1 }
    sim:run(1)
    sim.jobs[1].output = "no module gsl\n" .. ("noise\n"):rep(500) .. "the end\n"
    sim:finish(sim.jobs[1])
    sim:run(3)
    assert.equal("slurm: job 1 ended before it joined:\n  no module gsl\n" .. ("  noise\n"):rep(9)
      .. "  ...\n" .. ("  noise\n"):rep(9) .. "  the end", sim.said[1])
  end)

  it("are tried for ever, ever more rarely, once one has served", function()
    local sim = simulator.slurm { workers = 1 }
    sim:run(1)
    sim:start_all(1)
    sim:run(1)
    sim:finish(sim.jobs[1], "evicted")
    sim:run(3600, function() die_at_start(sim) end)
    local last = #sim.submissions
    assert.equal(302, sim.submissions[last].time - sim.submissions[last - 1].time)
    assert.is_nil(sim.gave_up)

    sim:run(400, function() sim:start_all(1) end)
    sim:finish(sim:listed()[1], "evicted")
    last = #sim.submissions
    sim:run(4, function() die_at_start(sim) end)
    assert.equal(last + 2, #sim.submissions)
  end)

  it("include those whose time runs out before any task is done", function()
    for backlog, submissions in pairs { [5] = 4, [0] = 100 } do
      local sim = simulator.slurm { workers = 1 }
      sim.backlog = backlog
      sim:run(50, function()
        for _, job in ipairs(sim:listed("running")) do sim:finish(job, "expired") end
        sim:start_all()
      end)
      assert.equal(submissions, #sim.submissions)
      assert.equal(backlog > 0, (sim.gave_up or ""):find("raise 'walltime'") ~= nil)
    end
  end)

  it("include those whose workers cannot start, and those that are held", function()
    local sim = simulator.slurm { workers = 1 }
    sim:run(1)
    sim:start_all()
    sim.jobs[1].station.why = "init failed"
    sim:finish(sim.jobs[1], "failed")
    sim:run(2)
    sim.jobs[2].state, sim.jobs[2].reason = "failed", "no such file"
    sim:run(3)
    assert.same({ "slurm: job 1 could not serve: init failed",
      "slurm: job 2 cannot run: no such file" }, sim.said)
    assert.is_true(sim.jobs[2].cancelled)
  end)

  it("do not end the run while others still wait", function()
    local sim = simulator.slurm { workers = 4, max_pending = 2 }
    sim:run(1)
    sim.refusal = function() return "too many jobs" end
    sim:finish(sim.jobs[1])
    sim:run(600)
    assert.is_nil(sim.gave_up)
    sim.refusal = nil
    sim:run(5, function() sim:start_all() end)
    assert.equal(4, sim:workers("running"))
  end)
end)

describe("several sites", function()
  it("share an ssh launcher's workers, in whole jobs", function()
    for _, case in ipairs {
      { {}, { 1, 1, 1 } },
      { { workers = 7 }, { 3, 2, 2 } },
      { { workers = 2 }, { 1, 1 } },
      { { slots = 4 }, { 4, 4, 4 } },
      { { workers = 6, slots = 4 }, { 4, 2 } },
    } do
      case[1].hosts = "a, b,c"
      local sim = simulator.new(mw.launch.ssh(case[1]))
      sim:run(2)
      assert.same(case[2], field_of_each(sim.submissions, "slots"))
    end
  end)

  it("share its max_pending", function()
    local sim = simulator.new(mw.launch.ssh { hosts = "a,b,c,d", max_pending = 3 })
    sim:run(5)
    assert.same({ "ssh a", "ssh b", "ssh c" }, field_of_each(sim.submissions, "label"))
  end)

  it("take over from one that is given up, and the last one tells the master", function()
    local sim = simulator.new(mw.launch.ssh { hosts = "a,b", workers = { min = 1, max = 2 } })
    sim.refusal = function(at) return at.host == "a" and "no route" end
    sim:run(10)
    assert.equal("ssh a: gave up, since a submission failed: no route", sim.said[#sim.said])
    assert.same({ 1, { 1, 1 } }, { sim:workers(), sim.expected })
    assert.is_nil(sim.gave_up)
    sim.refusal = function() return "no route" end
    sim:finish(sim.jobs[1])
    sim:run(30)
    assert.matches("^ssh b: gave up", sim.gave_up)
  end)

  it("of different kinds cannot mistake each other's jobs", function()
    local sim = simulator.new(mw.launch.sge(), mw.launch.condor(), mw.launch.sge())
    sim:run(1)
    assert.same({ "1", "condor:2", "3" }, field_of_each(sim.jobs, "name"))
  end)
end)

describe("at the end", function()
  local sim
  before_each(function()
    sim = simulator.slurm { workers = 3 }
    sim:run(1)
    sim:start(sim.jobs[1])
    sim:start(sim.jobs[2])
    sim:run(1)
  end)

  it("dismissed jobs may end by themselves, and the others are cancelled", function()
    sim:close("dismissed")
    assert.is_false(sim:run(1))
    sim:finish(sim.jobs[1], "dismissed")
    assert.is_true(sim:run(8))
    assert.same({ nil, true, true }, field_of_each(sim.jobs, "cancelled"))
  end)

  it("of a killed master, all are cancelled", function()
    sim:close("abandoned")
    assert.is_true(sim:run(1))
    assert.same({}, sim:listed())
  end)

  it("of one that can resume, those that serve are left", function()
    sim:close("lingering")
    assert.is_true(sim:run(1))
    assert.same({ sim.jobs[1], sim.jobs[2] }, sim:listed())
  end)

  it("of one that can resume, so is one that has only just started", function()
    sim.jobs[3].state = "running"
    sim:close("lingering")
    assert.is_true(sim:run(1))
    assert.equal(3, #sim:listed())
  end)

  it("a cancel that fails is tried again", function()
    sim.is_down = true
    sim:close("abandoned")
    assert.is_false(sim:run(8))
    assert.equal("slurm: cannot cancel jobs: the controller is down", sim.said[#sim.said])
    sim.is_down = false
    assert.is_true(sim:run(15))
    assert.same({}, sim:listed())
  end)
end)

describe("a resumed run", function()
  it("keeps the jobs that return, and cancels the rest", function()
    local sim = simulator.slurm { workers = 4 }
    for i, state in ipairs { "running", "running", "pending", false, "running" } do
      sim:inherit({ state = state or nil, title = "old" }, i < 5)
    end
    sim:run(2)
    sim:start(sim.jobs[1])
    assert.same({ nil, nil, true, nil, true }, field_of_each(sim.jobs, "cancelled"))
    assert.equal(4, sim:workers())
    sim:run(30, function() sim:start_all() end)
    assert.same({ 4, nil, true }, { sim:workers(), sim.jobs[1].cancelled, sim.jobs[2].cancelled })
    assert.same({}, sim.said)
  end)

  local LEFT_ALONE = "slurm: these jobs cannot be shown to be the killed run's, and are left alone"

  it("leaves a job that only has the same id, even if it closes before it can ask", function()
    local sim = simulator.slurm { workers = { max = 1 } }
    sim:inherit({ state = "running", title = "thesis" }, false)
    sim:inherit({ state = "running", title = "old" }, false)
    sim.is_down = true
    sim:close("dismissed")
    sim:run(0.25)
    sim.is_down = false
    assert.is_true(sim:run(10))
    assert.same({ nil, true }, field_of_each(sim.jobs, "cancelled"))
    assert.equal(LEFT_ALONE .. ": 1", sim.said[#sim.said])
  end)

  it("on another host cancels what it finds by name, and tells of the rest", function()
    local sim = simulator.slurm { workers = { max = 1 } }
    for _, listed in ipairs { { state = "pending", title = "old" },
      { state = "pending", title = "thesis" }, {} } do
      sim:inherit(listed, true, { host = "far", boot = "then" })
    end
    sim:run(30)
    assert.same({ true }, field_of_each(sim.jobs, "cancelled"))
    assert.same({ "slurm: the killed run submitted these jobs on far, where they may be left:"
      .. " 2 3" }, sim.said)
  end)

  it("with no names to go by, cancels only a job of this boot that has returned", function()
    local sim = simulator.slurm { workers = 3 }
    sim:start(sim:inherit({}, true))
    sim:start(sim:inherit({}, true, { host = "here", boot = "then" }))
    sim:inherit({ state = "running" }, true)
    sim:run(5)
    assert.same({}, sim.said)
    sim:close("abandoned")
    assert.is_true(sim:run(10))
    assert.same({ true }, field_of_each(sim.jobs, "cancelled"))
    assert.same({ LEFT_ALONE .. ": 2 3" }, sim.said)
  end)
end)

describe("a submission that is cut short", function()
  it("is cancelled by a name of its own, at once and at the end", function()
    local sim = simulator.slurm { workers = 3, slots = 2 }
    sim:run(0.25)
    sim.hangs, sim.refusal = true, function() return "sbatch did not finish in 120 s" end
    sim:run(0.25)
    sim.hangs, sim.refusal = nil, nil
    sim:run(5)
    assert.same({ "mw-run-1", "mw-run-2", "mw-run-3" }, field_of_each(sim.submissions, "title"))
    assert.same({ { "mw-run-2" }, 3 }, { sim.cancelled_names, sim:workers() })
    sim:close("dismissed")
    assert.is_true(sim:run(5))
    assert.same({ "mw-run-2", "mw-run-2" }, sim.cancelled_names)
  end)
end)

describe("whatever befalls its jobs", function()
  local function disturb(sim)
    local job = sim:listed()[math.random(#sim:listed() + 1)]
    local event = math.random(10)
    if event == 1 then sim.backlog = math.random(0, 20) end
    if event == 2 then sim.is_down = math.random(5) == 1 end
    if not job then return end
    if event == 3 then sim:finish(job) end
    if event == 4 then sim:finish(job, ({ "evicted", "expired", "failed" })[math.random(3)]) end
    if event == 5 and job.station then job.state, job.station.state = "suspended", "lost" end
    if event == 6 and job.station then
      sim:finish(job, "evicted")
      job.state = "pending"
    end
    if event > 6 then sim:start(job, 1) end
  end

  it("a launcher returns to its size, and leaves the queue empty", function()
    for seed = 1, 100 do
      math.randomseed(seed)
      local sim = simulator.slurm { workers = { min = 2, max = 9 }, slots = math.random(4) }
      sim:run(1, function() sim:start_all(1) end)
      sim:run(60, function() disturb(sim) end)
      sim.is_down, sim.backlog = false, 100
      if seed % 2 == 0 then
        sim:run(400, function()
          for _, job in ipairs(sim:listed()) do sim:start(job, 1) end
        end)
        assert.equal(9, sim:workers(), "seed " .. seed)
      end
      sim:close("abandoned")
      assert.is_true(sim:run(10), "seed " .. seed)
      assert.same({}, sim:listed(), "seed " .. seed)
    end
  end)
end)
