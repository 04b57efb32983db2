local disk = require "spec.exec.disk"
local kit = require "spec.remote.kit"
local mw = require "mw"
local site = require "spec.exec.site"
local uv = require "spec.support.uv"

describe("a command", function()
  it("gets its words as they are, and meets a shell only if it asks", function()
    site.everywhere(function()
      local s <close> = site.open()
      local words = { "printf", "[%s]", "a b", "", "$(id)", "*", "-n", "it's \"é\"", 7, 1.5, "\n" }
      assert.equal("[a b][][$(id)][*][-n][it's \"é\"][7][1.5][\n]", s:run(words).stdout)
      local result = s:run { shell = "echo $((6 * 7)) | tr 4 5; echo oops >&2" }
      assert.same({ 0, "52\n", "oops\n" }, { result.exit_code, result.stdout, result.stderr })
      assert.is_nil(result.signal)
      assert.equal(kit.variant == "remote" and "alpha" or uv.os_gethostname(), result.host)
    end)
  end)

  it("reports its own time, and its CPU time apart", function()
    site.everywhere(function()
      local s <close> = site.open()
      local idle = s:run { "sleep", 0.1 }
      assert.is_true(idle.seconds >= 0.1 and idle.cpu_seconds < idle.seconds)
      local busy = s:run { uv.exepath(), "-e", "repeat until os.clock() > 0.05" }
      assert.is_true(busy.cpu_seconds >= 0.04)
    end)
  end)

  it("has the worker's variables with its own changes, which do not last", function()
    site.everywhere(function()
      uv.os_setenv("KEPT", "kept")
      uv.os_setenv("GONE", "here")
      local s <close> = site.open()
      local line = 'echo "$KEPT ${GONE-unset} ${NEW-unset} $N"'
      assert.equal("kept unset a=b c 7\n",
        s:run { shell = line, env = { GONE = false, NEW = "a=b c", N = 7 } }.stdout)
      assert.equal("kept here unset \n", s:run { shell = line }.stdout)
      disk.write(disk.common("own/greet"), "#!/bin/sh\necho hello", "755")
      assert.equal("hello\n", s:run { "greet", env = { PATH = disk.common("own") } }.stdout)
    end)
  end)

  it("adds `nice` to the worker's niceness, for itself alone", function()
    site.everywhere(function()
      local s <close> = site.open()
      local base = tonumber(s:run { "nice" }.stdout)
      assert.equal(math.min(19, base + 3), tonumber(s:run { "nice", nice = 3 }.stdout))
      assert.equal(base, tonumber(s:run { "nice" }.stdout))
      disk.write(disk.common("own/greet"), "#!/bin/sh\necho hello", "755")
      assert.equal("hello\n",
        s:run { "greet", nice = 1, env = { PATH = disk.common("own") } }.stdout)
    end)
  end)

  it("reads text, a file or nothing", function()
    site.everywhere(function()
      local s <close> = site.open()
      local noise = kit.noise(300000)
      assert.equal("", s:run { "cat" }.stdout)
      assert.is_true(noise == s:run { "cat", input = noise }.stdout)
      assert.equal(0, s:run { "true", input = noise }.exit_code)
      assert.is_true(noise == s:run { "cat", stdin = disk.write("in", noise) }.stdout)
      assert.equal("", s:run { "cat", stdin = "/dev/null" }.stdout)
      s:fail("error", "is a folder", { "cat", stdin = "." })
    end)
  end)

  it("writes its streams to files on the master, and its errors even if it fails", function()
    site.everywhere(function()
      local s <close> = site.open()
      local line = "echo one; echo two >&2; echo three"
      local result = s:run { shell = line, stdout = "logs/out", stderr = "err" }
      assert.same({ "", "" }, { result.stdout, result.stderr })
      s:run { shell = line, stdout = "both", stderr = "./both" }
      assert.equal("two\n", s:run { shell = line, stdout = "/dev/null" }.stderr)
      s:fail("exit", "status 1:\ntwo$",
        { shell = line .. "; false", stdout = "no", stderr = "why" })
      s:run { "sort", "-r", stdin = "both", stdout = "both" }
      assert.same({
        logs = "directory", ["logs/out"] = "one\nthree\n", err = "two\n", why = "two\n",
        both = "two\nthree\none\n",
      }, disk.tree())
      assert.equal("char", uv.fs_stat("/dev/null").type)
    end)
  end)

  it("runs a script that has no #! line", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write("script", 'echo "[$1]"', "755")
      assert.equal("[a b]\n", s:run { "./script", "a b", inputs = "script" }.stdout)
    end)
  end)

  it("runs on the default pool, within a task, and after another", function()
    site.everywhere(function()
      local s <close> = site.open()
      local made = s.pool:exec { shell = "echo made > a", outputs = "a" }
      assert.equal("made\n", s:run { "cat", "a", inputs = "a", after = made }.stdout)
      s:fail("dependency", "status 1", { "note", "ran", after = s.pool:exec { "false" } })
      assert.same({}, disk.take_notes())
      assert.same({ "inner\n", "exit", 4 }, s.pool:submit(function()
        local file = os.getenv("TMPDIR") .. "/common/nested"
        mw.exec { shell = "echo inner > out", outputs = { out = file } }:get()
        local _, failure = pcall(function() return mw.exec { shell = "exit 4" }:get() end)
        return { mw.exec { "cat", stdin = file }:get().stdout, failure.kind,
          failure.value.exit_code }
      end):get())
      if kit.variant == "local" then assert.equal("x\n", mw.exec { "echo", "x" }:get().stdout) end
    end)
  end)
end)
