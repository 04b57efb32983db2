local folder = require "spec.support.folder"
local kit = require "spec.workflow.readers.kit"
local savings = require "spec.workflow.readers.savings"
local uv = require "spec.support.uv"

local function script(dir, name, body)
  assert(uv.fs_chmod(dir:write(name, "#!/bin/sh\n" .. body .. "\n"), tonumber("755", 8)))
end

local function succeed(dir, ...)
  local run = kit.mw(dir, "run", ...)
  assert(run.status == 0, run.stdout .. run.stderr)
end

describe("running Figure 2 of GRAND", function()
  local BODIES = {
    square = 'read n <$1.in && echo $((n * n)) >$1.out',
    join = "cat 1.out 2.out 3.out 4.out 5.out >data.out",
  }

  local function with_executables(dir)
    for i = 1, 5 do script(dir, i .. ".sh", (BODIES.square:gsub("%$1", i))) end
    script(dir, "6.sh", BODIES.join)
    return "sh"
  end

  local function with_submit_files(extra)
    return function(dir)
      for name, body in pairs(BODIES) do script(dir, name, body) end
      for i = 1, 6 do
        dir:write(i .. ".sub", ("executable = %s\narguments = %d\n%s\nqueue\n")
          :format(i < 6 and "square" or "join", i, extra))
      end
      return "sub"
    end
  end

  for programs, prepare in pairs {
    ["executables"] = with_executables,
    ["submit files"] = with_submit_files "",
    ["submit files that transfer"] = with_submit_files "should_transfer_files = YES",
  } do
    for _, separator in ipairs { '";"', "" } do
      it(("leaves only the result, with %s and '+ %s'"):format(programs, separator), function()
        local dir <close> = folder.new()
        for i = 1, 5 do dir:write(i .. ".in", i + 10 .. "\n") end
        dir:write("figure.adl", kit.figure(separator, prepare(dir)))
        succeed(dir, "--workers", "2", "figure.adl")
        assert.equal("121\n144\n169\n196\n225\n", dir:read("data.out"))
        for i = 1, 5 do assert.is_nil(dir:read(i .. ".out")) end
      end)
    end
  end
end)

describe("running GRID-ADL", function()
  it("carries odd names from a file that Windows saved, and leaves outputs beside it", function()
    local dir <close> = folder.new()
    local elsewhere <close> = folder.new()
    for i, name in ipairs { "a b", "-n", "x--y", "$(id)", "it's", "é" } do dir:write(name, i) end
    succeed(elsewhere, "--workers", "2", dir:write("w.adl", savings["UTF-16 LE"] [[
      foreach F in "a b" -n x--y $(id) "it's" é {
        task ${F} cp -- "${F}" "copy of ${F}" -i "${F}" -o "copy of ${F}"
      }
      task join sh -c "cat copy*" > "all é" \
        -i "copy of a b;copy of -n" "copy of $(id)"
    ]]))
    assert.same({ "3", "5", "6" },
      { dir:read("copy of x--y"), dir:read("copy of it's"), dir:read("copy of é") })
    assert.matches("^[124][124][124]$", dir:read("all é"))
  end)
end)

describe("running a PSS problem", function()
  it("stops the key search once its monitor sees the key, and reports it", function()
    local dir <close> = folder.new()
    for _, name in ipairs { "problem.xml", "search.cpp", "monitor.sh", "report.sh" } do
      assert(uv.fs_copyfile("examples/keysearch/" .. name, dir:file(name)))
    end
    succeed(dir, "--workers", "2", "problem.xml")
    assert.equal("key 2718281\n", dir:read("result.txt"))
    assert.is_nil(dir:read("digits13.out"))
  end)

  it("tries a failing task again, and makes it as nice as its priority says", function()
    local dir <close> = folder.new()
    local task = "<task><taskid>%s</taskid><taskpriority>%d</taskpriority>"
      .. "<taskexecutioncommand>%s</taskexecutioncommand></task>"
    dir:write("p.xml", "<problem><tasks>" .. task:format("urgent", 100, "nice > urgent")
      .. task:format("flaky", 90, "nice >> flaky; test $(wc -l &lt; flaky) = 3")
      .. "</tasks></problem>")
    succeed(dir, "--workers", "1", "p.xml")
    local nice = math.min(19, tonumber(dir:read("urgent")) + 2)
    assert.equal((nice .. "\n"):rep(3), dir:read("flaky"))
  end)
end)
