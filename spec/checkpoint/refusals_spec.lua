local desk = require "spec.checkpoint.desk"
local uv = require "spec.support.uv"

-- The arguments are `resume` and the path; "-" stands for the usual one.
local OPTIONS = [[workers = 1, resume = arg[1] ~= "-" and arg[1] or nil,
  checkpoint = arg[2] or "run.mw"]]
local POOL = ([[
  local pool <close> = mw.pool { %s }
  print(pool:submit(math.abs, -1):get(), pool:stats().reused)]]):format(OPTIONS)
local DRIVER = ([[
  mw.drive {
    %s, checkpoint_every = { tasks = 1 },
    setup = function(d) d:add(1) end,
    work = math.abs,
    on_result = function(d, x) if x == 1 then d:add(2) elseif hold then hold() end end,
  }]]):format(OPTIONS)

describe("a path that holds", function()
  for _, case in ipairs {
    { "text", "my thesis\n", "some other file" },
    { "one byte", "x", "some other file" },
    { "an image", "\x89PNG\r\n\x1a\n" .. ("\0"):rep(100), "some other file" },
    { "a later format", "\x89MWJ\r\n\x1a\n\2\0\1\0more", "later version" },
  } do
    it(case[1] .. " is refused, however it is resumed, and left untouched", function()
      local place <close> = desk.new()
      place:write("run.mw", case[2])
      place:write("run.mw.rewriting", "beside it")
      for _, script in ipairs { POOL, DRIVER } do
        for _, resume in ipairs { "-", "fresh", "force" } do
          assert.matches("script.lua:%d+: cannot open checkpoint 'run.mw': [^\n]*" .. case[3],
            place:fail(script, { args = { resume } }))
          assert.same({ case[2], "beside it" }, { place:read(), place:read("run.mw.rewriting") })
        end
      end
    end)
  end

  it("a folder or a device, or that lies in no folder, is refused", function()
    local place <close> = desk.new()
    assert(uv.fs_mkdir(place:path("folder"), tonumber("700", 8)))
    place:write("folder/file", "kept")
    for path, why in pairs {
      folder = "it is a folder", ["/dev/null"] = "not a regular file", ["no/run.mw"] = "No such",
    } do
      assert.matches(why, place:fail(POOL, { args = { "fresh", path } }))
    end
    assert.equal("kept", place:read("folder/file"))
  end)

  it("the other kind of checkpoint is refused, and left untouched", function()
    for _, case in ipairs { { POOL, DRIVER, "it is a pool's" }, { DRIVER, POOL, "a driver's" } } do
      local place <close> = desk.new()
      place:succeed(case[1])
      local before = place:read()
      assert.matches(case[3], place:fail(case[2]))
      assert.equal(before, place:read())
    end
  end)

  it("a link is followed, and stays a link through snapshots", function()
    local place <close> = desk.new()
    assert(uv.fs_symlink("run.mw", place:path("link")))
    place:succeed(DRIVER, { args = { "-", "link" } })
    assert.equal("link", uv.fs_lstat(place:path("link")).type)
    assert.equal("driver", place:contents().kind)
  end)
end)

describe("a second master", function()
  local HOLD = "function hold() print('holding'); io.stdout:flush(); io.read() end"

  it("is refused, even with fresh, and the first goes on", function()
    local place <close> = desk.new()
    local first <close> = place:start(POOL .. " hold() print(pool:submit(math.abs, -2):get())",
      { prelude = HOLD, name = "first.lua" })
    first:await_output("holding")
    local before = place:read()
    assert.matches("another master is using it", place:fail(POOL, { args = { "fresh" } }))
    assert.equal(before, place:read())
    assert.equal("1\t0\nholding\n2\n", first:finish().stdout)
    assert.equal("1\t1", (place:succeed(POOL)))
  end)

  it("is refused after snapshots have replaced the file, until the first is killed", function()
    local place <close> = desk.new()
    local first <close> = place:start(DRIVER, { prelude = HOLD, name = "first.lua" })
    first:await_output("holding")
    local before = place:read()
    assert.matches("another master is using it", place:fail(DRIVER))
    assert.equal(before, place:read())
    first:kill("sigkill")
    first:finish()
    assert.matches("resuming", select(2, place:succeed(DRIVER)))
  end)
end)
