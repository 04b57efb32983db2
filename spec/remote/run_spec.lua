local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"

describe("mw run", function()
  it("gives the script its own arguments, even those that look like flags", function()
    kit.run(function()
      local script = kit.write(kit.path("a b.lua"), [[
        print(arg[0], #arg, select("#", ...), table.concat(arg, "|"), os.getenv("MW_SEED"))]])
      local own = { "--seed", "9", "", "-h", "--", "x y" }
      for _, flags in ipairs { { "--seed", "-1" }, { "--seed=-1" }, { "--seed", "-1", "--" } } do
        local run = kit.expect(0, kit.start_mw(kit.words({ "run" }, flags, { script }, own)))
        assert.equal(script .. "\t6\t6\t--seed|9||-h|--|x y\t-1\n", run.stdout)
      end
    end)
  end)

  it("sets the defaults of the script's pools, over those of the variables", function()
    kit.run(function()
      local script = kit.write(kit.path("draw.lua"), [[
        local mw = require "mw"
        local pool <close> = mw.pool {}
        local seeded <close> = mw.pool { seed = 5, workers = 1 }
        local function draw(from) return from:submit(math.random, 1 << 40):get() end
        print(draw(pool) == draw(seeded), #pool:workers(), pool:stats().reused)
        print((pcall(pool.share, pool, ("x"):rep(3000))))]])
      local words = { "run", "--workers", 3, "--seed", 5, "--max-value-size", "2K",
        "--lost-after", "2m", "--checkpoint", kit.path("run.mw") }
      local function run(...)
        local env = { MW_WORKERS = "1", MW_SEED = "6" }
        return kit.expect(0, kit.start_mw(kit.words(words, { ... }), { env = env })).stdout
      end
      assert.equal("true\t3\t0\nfalse\n", run(script))
      assert.equal("true\t3\t1\nfalse\n", run(script))
      assert.equal("true\t3\t0\nfalse\n", run("--resume", "fresh", script))
    end)
  end)

  it("exits with 1 and the error if the script fails, and passes on its own status", function()
    kit.run(function()
      for source, expected in pairs {
        ["\nerror('no luck')"] = { 1, "^mw: [^\n]*s%.lua:2: no luck\nstack.*main chunk\n$" },
        ["error {}"] = { 1, "^mw: %(error object is a table value%)" },
        ["require('mw').submit(error, 'in a task'):get()"] = { 1, "^mw: [^\n]*in a task" },
        ["os.exit(7)"] = { 7, "^$" },
        ["return false"] = { 0, "^$" },
        ["require('mw').submit(io.read, 0) require('mw').submit(require('mw').sleep, 999)"] =
          { 0, "cancelled %d unfinished task" },
      } do
        local run = kit.start_mw { "run", "--workers", 1, kit.write(kit.path("s.lua"), source) }
        assert.matches(expected[2], kit.expect(expected[1], run).stderr)
      end
    end)
  end)

  it("ends its workers and fails when it is interrupted", function()
    kit.run(function()
      local script = kit.write(kit.path("s.lua"),
        "require('mw').submit(require('spec.support.probe').sleep_in_shell):get()")
      local run = kit.start_mw { "run", "--workers", 1, script }
      local job = probe.await_mark("job")
      run:kill("sigint")
      assert.is_true(run:finish().status ~= 0 or run.signal ~= 0)
      probe.await_end(job)
    end)
  end)

  it("exits with 2, and runs nothing, on wrong use or an unreadable script", function()
    kit.run(function()
      local script = kit.write(kit.path("s.lua"), "print 'ran'")
      for message, words in pairs {
        ["missing argument 'file'"] = {},
        ["cannot open " .. kit.path("absent.lua")] = { kit.path("absent.lua") },
        ["garbled.lua:1:"] = { kit.write(kit.path("garbled.lua"), "print 'ran' )") },
        ["Did you mean '--workers'"] = { "--worker", 2, script },
        ["'--workers' requires an argument"] = { "--workers" },
        ["bad MW_WORKERS or --workers (count up to"] = { "--workers", "many", script },
        ["got '8-2'"] = { "--workers", "8-2", script },
        ["bad MW_LISTEN or --listen"] = { "--listen", "localhost:7000", script },
        ["bad MW_LOST_AFTER or --lost-after"] = { "--lost-after", "1:30", script },
        ["slurm, condor, sge, pbs or ssh expected, got 'lsf'"] = { "--launch", "lsf", script },
        ["or MIN-MAX with MIN <= MAX, expected"] = { "--launch=pbs", "--workers=8-2", script },
        ["mw: --launch ssh needs --hosts\n"] = { "--launch", "ssh", script },
        ["--hosts does not apply to --launch slurm"] = { "--launch=slurm", "--hosts=a", script },
        ["mw: bad --bundle (/none: No such"] = { "--launch=condor", "--bundle=/none", script },
        ["bad MW_MAX_TRANSFERS or --max-transfers"] = { "--max-transfers", 0, script },
        ["--queue needs --launch"] = { "--queue", "short", script },
      } do
        local run = kit.expect(2, kit.start_mw(kit.words({ "run" }, words)))
        assert.matches(message, run.stderr, 1, true)
        assert.equal("", run.stdout)
      end
    end)
  end)

  it("tells in one line why a pool cannot be set up", function()
    kit.run(function()
      local busy <close> = cluster.open { checkpoint = kit.path("run.mw") }
      local open_key = kit.write(kit.path("open.key"), ("k"):rep(32), "644")
      for _, source in ipairs { "mw.pool { workers = 0 }", "mw.drive { work = print }" } do
        local script = kit.write(kit.path("s.lua"), "local mw = require 'mw' " .. source)
        for message, case in pairs {
          ["%-%-announce needs %-%-name"] = { 2, "--announce" },
          ["%-%-announce needs %-%-listen with a tcp"] = { 2, "--announce", "--name=n" },
          ["cannot use key file"] = { 2, "--listen", cluster.address(), "--key-file", open_key },
          ["cannot listen on"] = { 1, "--listen", busy.pool.address, "--key-file", kit.key() },
          ["another master is using it"] = { 1, "--checkpoint", kit.path("run.mw") },
        } do
          local run = kit.start_mw(kit.words({ "run", table.unpack(case, 2) }, { script }))
          assert.matches("^mw: [^\n]*" .. message .. "[^\n]*\n$", kit.expect(case[1], run).stderr)
        end
      end
    end)
  end)

  it("lists its flags on request", function()
    kit.run(function()
      assert.matches("%-%-lost%-after TIME", kit.expect(0, kit.start_mw { "run", "--help" }).stdout)
    end)
  end)
end)
