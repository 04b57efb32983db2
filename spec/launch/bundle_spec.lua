local folder = require "spec.support.folder"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local await = require "spec.support.await"
local uv = require "spec.support.uv"

-- A sanitizer's runtime must be preloaded, which a bundle does not do.
describe("mw bundle #plain", function()
  local dir, temporary

  local function mw(...) return program.run({ "mw", ... }, { cwd = dir.path }) end

  -- The host has only the four tools that the manual names.
  local function start(file, ...)
    return program.start({ "env", "-i", "PATH=" .. dir:file("tools"), "TMPDIR=" .. temporary,
      dir:file(file), ... }, { cwd = "/" })
  end

  setup(function()
    dir = folder.new()
    temporary = dir:file("it's temporary")
    for _, path in ipairs { temporary, dir:file("tools"), dir:file("kit"), dir:file("kit/a") } do
      assert(uv.fs_mkdir(path, tonumber("700", 8)))
    end
    for _, tool in ipairs { "chmod", "dd", "mkdir", "rm" } do
      assert(uv.fs_symlink("/bin/" .. tool, dir:file("tools/" .. tool)))
    end
    dir:write("kit/init.lua", "return '%s <block> \\\\ \\'é\0'")
    dir:write("kit/a/b.lua", "return 'below'")
    local run = mw("bundle", "--module", "kit", "--module", "lfs")
    assert.equal(0, run.status, run.stderr)
  end)

  teardown(function() local _ <close> = dir end)

  it("makes a file that runs a pool on its own interpreter, libraries and modules", function()
    local script = dir:write("script.lua", [[
      local mapped, kit, below = require("mw").submit(function()
        require "lfs"
        return io.open("/proc/self/maps"):read("a"), require "kit", (require "kit.a.b")
      end):get()
      for path in mapped:gmatch("(/[^\n]*)") do
        assert(path:find("/mw-bundle-", 1, true) or path:find("^/memfd:mw "), path)
      end
      io.write(kit, " ", below, " ", ...)
    ]])
    local run <close> = start("mw-bundle", "run", script, "a b")
    run:finish()
    assert.same({ 0, "%s <block> \\ 'é\0 below a b", "" }, { run.status, run.stdout, run.stderr })
    assert.same({}, probe.list(temporary))
  end)

  it("makes one that leaves nothing behind when it is killed", function()
    local script = dir:write("wait.lua", "print 'ready' io.flush() require('mw').sleep(999)")
    local run <close> = start("mw-bundle", "run", script)
    run:await_output("ready")
    assert.equal(1, #probe.list(temporary))
    run:kill("sigkill")
    await("its folder to go", function() return #probe.list(temporary) == 0 end)
  end)

  it("makes one that says so if it has been cut short", function()
    local whole = dir:read("mw-bundle")
    for _, missing in ipairs { 20000, #whole // 2 } do
      uv.fs_chmod(dir:write("cut", whole:sub(1, -missing)), tonumber("700", 8))
      local run <close> = start("cut", "--version")
      assert.equal(1, run:finish().status)
      assert.matches("^mw: this bundle is not whole", run.stderr)
      assert.same({}, probe.list(temporary))
    end
  end)

  it("names a module that it cannot find, and a file that it cannot write", function()
    for message, case in pairs {
      ["there is no module 'absent' on the search path"] = { 2, "--module", "absent" },
      ['"../x" is not the name of a module'] = { 2, "--module", "../x" },
      ["cannot write no/such/file: No such file"] = { 1, "-o", "no/such/file" },
    } do
      local run = mw("bundle", table.unpack(case, 2))
      assert.equal(case[1], run.status)
      assert.matches(message, run.stderr, 1, true)
    end
  end)
end)
