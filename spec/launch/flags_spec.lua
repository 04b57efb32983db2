-- The flags and variables for launchers, with scripts that have ideas of their own.
local folder = require "spec.support.folder"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local MW = uv.fs_realpath("lua/bin/mw")

-- Runs the source with `mw run` and these flags, or with none under plain Lua. Slurm's commands
-- only note that they were called.
local function run(dir, source, flags, variables)
  for _, name in ipairs { "sbatch", "squeue", "scancel" } do
    assert(uv.fs_chmod(dir:write(name, "#!/bin/sh\n: >called; exit 1\n"), tonumber("755", 8)))
  end
  local env = { PATH = dir.path .. ":" .. os.getenv("PATH"), MW_KEY_FILE = "key" }
  for name, value in pairs(variables or {}) do env[name] = value end
  local words = flags and { program.LUA, MW, "run", table.unpack(flags) } or { program.LUA }
  words[#words + 1] = dir:write("s.lua", [[
    local mw = require "mw"
    local function open(options)
      options.listen = "tcp://127.0.0.1:0"
      return mw.pool(options)
    end ]] .. source)
  local ended = program.run(words, { cwd = dir.path, env = env })
  assert.equal(0, ended.status, ended.stderr)
  return ended
end

local function said(source, flags, variables)
  local dir <close> = folder.new()
  return run(dir, source, flags, variables).stderr
end

local DRY = "mw: this is a dry run; no job has been submitted\n"

describe("a dry run", function()
  local OWN = "local pool <close> = open { launch = mw.launch.slurm { queue = 'q' } } print 'on'"

  it("by its flag holds for the script's own launcher, and ends the script", function()
    local dir <close> = folder.new()
    local ended = run(dir, OWN, { "--dry-run" })
    assert.matches("#SBATCH %-%-partition=q\n.*job%.sh\n$", ended.stdout)
    assert.same({ DRY }, { ended.stderr, dir:read("called"), dir:read("key") })
  end)

  it("by its variable holds for every pool, and the script goes on", function()
    local dir <close> = folder.new()
    local ended = run(dir, OWN .. " " .. OWN, nil, { MW_DRY_RUN = "1" })
    assert.matches("job%.sh\non\n.*job%.sh\non\n$", ended.stdout)
    assert.same({ DRY .. DRY }, { ended.stderr, dir:read("called") })
  end)

  it("leaves a checkpoint alone, even one that is to be started afresh", function()
    local dir <close> = folder.new()
    run(dir, "mw.submit(math.abs, -1):get()", { "--workers=1", "--checkpoint=run.mw" })
    local before = assert(dir:read("run.mw"))
    run(dir, OWN, { "--dry-run", "--checkpoint=run.mw", "--resume=fresh" })
    assert.same({ before }, { dir:read("run.mw"), dir:read("run.mw.run"), dir:read("run.mw.jobs") })
  end)

  it("by its variable holds for a workflow too", function()
    local dir <close> = folder.new()
    dir:write("a.sub", "executable = /bin/touch\narguments = ran\nqueue\n")
    local ended = program.run({ program.LUA, MW, "run", dir:write("a.dag", "JOB A a.sub\n") },
      { cwd = dir.path, env = { MW_DRY_RUN = "1" } })
    assert.matches("^A: .*touch ran\n$", ended.stdout)
    assert.same({ 0, "" }, { ended.status, ended.stderr, dir:read("ran") })
  end)

  it("warns of an announcement that would not leave the machine", function()
    assert.matches("announced on 127.0.0.1, a loopback address",
      said(OWN, { "--dry-run", "--announce", "--name=n" }), 1, true)
  end)
end)

describe("a file in the place of CHECKPOINT.run", function()
  it("is kept", function()
    local dir <close> = folder.new()
    dir:write("run.mw.run", "my notes")
    local ended = run(dir, "open { workers = 0, checkpoint = 'run.mw' }:close()")
    assert.matches("run.mw.run' is some other file", ended.stderr)
    assert.equal("my notes", dir:read("run.mw.run"))
  end)
end)

describe("defaults for a launcher", function()
  local LOCAL, LAUNCH = "mw.pool { workers = 1 }:close() ", { "--launch=slurm", "--workers=0" }

  it("draw one warning if there is none", function()
    local WHY = " no effect, since this pool has no launcher, and runs its tasks\n"
    assert.equal("mw: MW_SLOTS, MW_QUEUE have" .. WHY,
      said(LOCAL:rep(2), nil, { MW_SLOTS = "2", MW_QUEUE = "q" }))
    assert.equal("mw: --dry-run has" .. WHY, said(LOCAL:rep(2), { "--dry-run" }))
  end)

  it("draw one if the script has its own, or makes no pool", function()
    assert.equal("mw: --workers, --launch have no effect, since the script has its own launcher\n",
      said("open { launch = mw.launch.slurm { workers = 0 } }:close()", LAUNCH))
    assert.equal("mw: --workers, --launch have no effect, since the script made no pool\n",
      said("", LAUNCH))
  end)

  it("say when tasks still run on the master's machine, and only then", function()
    assert.equal("", said("open {}:close()", LAUNCH))
    assert.equal("mw: the script's own 'workers' run tasks on this machine, beside those of"
      .. " --launch\n", said("open { workers = 1 }:close()", LAUNCH))
    assert.matches("^mw: %-%-workers counts workers on this machine",
      said("open { launch = mw.launch.slurm { workers = 0 } }:close()", { "--workers=1" }))
    assert.equal("mw: --launch is for the first pool only; a later one runs its tasks on this"
      .. " machine\n", said("open {}:close() " .. LOCAL:rep(2), LAUNCH))
  end)
end)
