local kit = require "spec.remote.kit"
local uv = require "spec.support.uv"

describe("mw doctor", function()
  it("passes a sound installation, makes the default key, and opens no checkpoint", function()
    kit.run(function()
      local env = { HOME = kit.path("home"), MW_CHECKPOINT = kit.path("run.mw"), MW_WORKERS = "0" }
      local run = kit.expect(0, kit.start_mw({ "doctor" }, { env = env }))
      assert.equal("", run.stdout:gsub("ok  [^\n]*\n", ""):gsub(" +nothing uses MW_SPEC_.-\n", "")
        .. run.stderr)
      for _, line in ipairs {
        "version +mwlua " .. require("mw.version"):gsub("%p", "%%%0"),
        "variables +MW_WORKERS, MW_CHECKPOINT\n",
        "local worker +ran a task",
        "key +/[^\n]*/home/%.config/mw/key\n",
        "remote worker +ran a task",
        "addresses [^\n]*127%.0%.0%.1",
      } do assert.matches(line, run.stdout) end
      assert.is_nil(uv.fs_stat(kit.path("run.mw")))
    end)
  end)

  it("names the launchers whose commands are all on PATH", function()
    kit.run(function()
      assert(uv.fs_mkdir(kit.path("bin"), tonumber("700", 8)))
      for _, name in ipairs { "sbatch", "squeue", "scancel", "qsub", "ssh" } do
        kit.write(kit.path("bin/" .. name), "#!/bin/sh\nexit 1\n", "700")
      end
      local env = { MW_KEY_FILE = kit.key(), PATH = kit.path("bin") }
      assert.matches("launchers +slurm, ssh\n",
        kit.expect(0, kit.start_mw({ "doctor" }, { env = env })).stdout)
    end)
  end)

  it("exits with 1, shows each fault, and goes on with the other checks", function()
    kit.run(function()
      local env = { MW_KEY_FILE = kit.write(kit.path("key"), ("k"):rep(32), "644"), MW_SEED = "x" }
      local output = kit.expect(1, kit.start_mw({ "doctor" }, { env = env })).stdout
      assert.matches("\nFAILED variables +bad MW_SEED", output)
      assert.matches("\nok +local worker", output)
      assert.matches("\nFAILED key +cannot use key file [^\n]*chmod 600", output)
      assert.matches("\nFAILED remote worker", output)
    end)
  end)

  it("checks a launcher's variables, and names a misspelt one and a worker's own", function()
    kit.run(function()
      local function examine(status, name, value)
        local env = { MW_KEY_FILE = kit.key(), [name] = value }
        return kit.expect(status, kit.start_mw({ "doctor" }, { env = env })).stdout
      end
      assert.matches("\nFAILED variables +bad MW_SLOTS", examine(1, "MW_SLOTS", "x"))
      assert.matches("without MW_LAUNCH, nothing uses MW_SLOTS", examine(0, "MW_SLOTS", "2"))
      assert.matches("nothing uses MW_TRANSPROT; the nearest is MW_TRANSPORT",
        examine(0, "MW_TRANSPROT", "ipc"))
      assert.not_matches("MW_CACHE_SIZE;", examine(0, "MW_CACHE_SIZE", "1G"))
      assert.matches("\nFAILED local worker [^\n]*MW_WORKER is set", examine(1, "MW_WORKER", "3"))
    end)
  end)

  it("still checks the installation when a resource's variable is bad", function()
    kit.run(function()
      local env = { MW_KEY_FILE = kit.key(), MW_LISTEN = "nowhere" }
      local output = kit.expect(1, kit.start_mw({ "doctor" }, { env = env })).stdout
      assert.matches("\nFAILED variables +bad MW_LISTEN", output)
      assert.equal(1, select(2, output:gsub("FAILED", "")))
    end)
  end)
end)
