local launch = require "mw.launch"
local mw = require "mw"

local function refusal(fn, ...)
  local arguments = table.pack(...)
  local ok, message = pcall(function() return (fn(table.unpack(arguments, 1, arguments.n))) end)
  assert.is_false(ok)
  assert.matches("^[^:]*options_spec%.lua:%d+: ", message)
  return message
end

describe("a launcher", function()
  for _, case in ipairs {
    { "slurm", "workers", -1, 1.5, "4", { min = 2 }, { min = 3, max = 2 } },
    { "slurm", "slots", 0, "2" },
    { "slurm", "groups", "", { {} }, { a = "b" }, ("x"):rep(256) },
    { "slurm", "queue", "", "a\nb", 3 },
    { "sge", "account", "a\0b" },
    { "pbs", "walltime", 0, "10:00", "soon", math.huge },
    { "pbs", "memory", 512, "lots" },
    { "slurm", "preamble", true, { "a", 1 } },
    { "slurm", "extra", { "a\0" }, { x = "y" } },
    { "slurm", "dry_run", "yes" },
    { "slurm", "max_pending", 0 },
    { "slurm", "linger", -1 },
    { "condor", "queue", "short" },
    { "condor", "account", "$(HOME)", "a b" },
    { "condor", "extra", "queue 1000", { "a = 1\nqueue" }, { "a = \\" }, "-pool" },
    { "condor", "bundle", "/no/such/file" },
    { "ssh", "hosts", {}, "", "-oProxyCommand=x", { "a b" } },
    { "ssh", "account", "physics" },
  } do
    local system, name = case[1], case[2]
    it(("for %s names a bad '%s', at the caller's line"):format(system, name), function()
      for i = 3, #case do
        local options = { hosts = system == "ssh" and "a" or nil }
        options[name] = case[i]
        assert.matches(("bad option '%s' to '%s'"):format(name, system),
          refusal(mw.launch[system], options))
      end
    end)
  end

  it("suggests the nearest option, and asks for those that it needs", function()
    assert.matches("did you mean 'walltime'", refusal(mw.launch.slurm, { wall_time = 60 }))
    assert.matches("table of options expected, got 200", refusal(mw.launch.slurm, 200))
    assert.matches("bad option 'hosts' to 'ssh' .* got nil", refusal(mw.launch.ssh, {}))
    assert.matches("bad option 'cancel' to 'launch' %(function expected, got nil",
      refusal(launch.prepare, { submit = print, query = print }, { key_file = "key" }))
  end)

  it("prints its system and size", function()
    assert.equal("mw.launcher (slurm, 1 worker)", tostring(mw.launch.slurm()))
    assert.equal("mw.launcher (pbs, 0 to 8 workers)",
      tostring(mw.launch.pbs { workers = { max = 8 } }))
  end)

  it("is told from other values", function()
    local one = mw.launch.sge()
    for _, value in ipairs { one, { one }, { one, { submit = print } } } do
      assert.is_true(launch.is_launchers(value))
    end
    for _, value in ipairs { "slurm", mw.launch.sge, {}, { one, 3 }, { x = one }, { { one } } } do
      assert.is_false(launch.is_launchers(value))
    end
  end)
end)
