require "mw"
local api = require "spec.api.kit"
local cjson = require "cjson"
local folder = require "spec.support.folder"
local kit = require "spec.report.kit"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local LOG = kit.lines { kit.START, kit.ready(0, 1), kit.task(0, 2, 1), { "end", 2, done = 1 } }

local function with_log()
  local dir = folder.new()
  dir:write("run.jsonl", LOG)
  return dir
end

-- What each file besides the log is.
local function outputs(dir)
  local found = {}
  for name in uv.fs_scandir_next, (uv.fs_scandir(dir.path)) do
    local text = name ~= "run.jsonl" and dir:read(name)
    found[name] = text and (text:find("^<!DOCTYPE html>.*</html>\n$") and "page"
      or cjson.decode(text).traceEvents and "trace") or nil
  end
  return found
end

local function shell(dir, line)
  return program.run({ "sh", "-c", line, program.LUA, kit.MW }, { cwd = dir.path })
end

describe("mw report", function()
  for line, expected in pairs {
    ["run.jsonl"] = { ["run.html"] = "page" },
    ["run.jsonl -o a"] = { a = "page" },
    ["run.jsonl --trace"] = { ["run.trace.json"] = "trace" },
    ["run.jsonl --trace a"] = { a = "trace" },
    ["run.jsonl --trace -o a"] = { a = "trace" },
    ["--trace run.jsonl -o a"] = { a = "trace" },
    ["run.jsonl --trace a -o b"] = { a = "trace", b = "page" },
    ["- <run.jsonl"] = { ["report.html"] = "page" },
    ["- -o - <run.jsonl >a"] = { a = "page" },
  } do
    it("writes what is asked by " .. line, function()
      local dir <close> = with_log()
      assert.equal(0, shell(dir, '"$0" "$1" report ' .. line).status)
      assert.same(expected, outputs(dir))
    end)
  end

  it("never writes over a log", function()
    local dir <close> = with_log()
    assert(uv.fs_symlink("run.jsonl", dir:file("link")))
    dir:write("other.jsonl", LOG)
    for _, line in ipairs {
      "run.jsonl -o ./run.jsonl", "run.jsonl -o link", "- -o run.jsonl <run.jsonl",
      "run.jsonl -o - >>run.jsonl", "run.jsonl --trace other.jsonl",
    } do
      local run = shell(dir, '"$0" "$1" report ' .. line)
      assert.equal(2, run.status, line)
      api.contains("will not write", run.stderr)
    end
    assert.same({ LOG, LOG }, { dir:read("run.jsonl"), dir:read("other.jsonl") })
  end)

  it("keeps what may be the source of a piped log, and the run's other files", function()
    local dir <close> = with_log()
    assert.equal(0, shell(dir, "gzip <run.jsonl >packed").status)
    dir:write("sorted", (LOG:gsub('{"event"', '{"date": "today", "event"')))
    dir:write("mixed", "a task's print\n" .. LOG)
    dir:write("wide", (LOG:gsub(".", "%0\0")))
    dir:write("run.jsonl.age", "ciphertext")
    dir:write("sweep.lua", "print(1)")
    assert(uv.fs_copyfile("spec/fixtures/checkpoints/pool-1.mw", dir:file "saved"))
    for _, name in ipairs {
      "packed", "sorted", "mixed", "wide", "run.jsonl.age", "sweep.lua", "saved",
    } do
      local before = dir:read(name)
      local run = shell(dir, 'gzip -d <packed | "$0" "$1" report - -o ' .. name)
      assert.same({ 2, before }, { run.status, dir:read(name) })
      api.contains("will not write", run.stderr)
    end
  end)

  it("adds to a file that the caller has opened", function()
    local dir <close> = with_log()
    local page = kit.page_of(LOG)
    assert(uv.fs_symlink("/dev/stdout", dir:file("link")))
    for _, ending in ipairs {
      "/dev/fd/1 >>f", "/dev/stderr 2>>f", "/dev/fd/5 5>>f", "/dev/./stdout >>f", "link >>f",
    } do
      dir:write("f", "kept\n")
      assert.equal(0, shell(dir, '"$0" "$1" report run.jsonl -o ' .. ending).status, ending)
      assert.equal("kept\n" .. page, dir:read("f"), ending)
    end
  end)

  it("refuses one place for both outputs, by whatever names", function()
    local dir <close> = with_log()
    assert(uv.fs_symlink(".", dir:file("here")))
    for _, ending in ipairs {
      "a -o ./a", "a -o here/a", "- -o /dev/stdout", "- -o /dev/fd/1 >b", "- -o b >b",
    } do
      local run = shell(dir, '"$0" "$1" report run.jsonl --trace ' .. ending)
      assert.equal(2, run.status, ending)
      api.contains("cannot both go to", run.stderr)
    end
  end)

  it("keeps the permissions of the file that it replaces", function()
    local dir <close> = with_log()
    assert(uv.fs_chmod(dir:write("it's", "old"), tonumber("600", 8)))
    assert.equal(0, kit.command(dir, "run.jsonl", "-o", "it's").status)
    assert.same({ ["it's"] = "page" }, outputs(dir))
    assert.equal("600", ("%o"):format(uv.fs_stat(dir:file("it's")).mode & 511))
  end)

  it("keeps the last report, and leaves nothing else, if the new one does not fit", function()
    local dir <close> = with_log()
    kit.command(dir, "run.jsonl", "--trace", "out")
    local run = shell(dir, 'trap "" XFSZ; ulimit -f 8; "$0" "$1" report run.jsonl -o out')
    assert.same({ 1, "mw: cannot write 'out': File too large\n" }, { run.status, run.stderr })
    assert.same({ out = "trace" }, outputs(dir))
  end)

  it("fails if the output cannot be written", function()
    local dir <close> = with_log()
    for path, cause in pairs { ["no/out"] = "No such file", ["/dev/full"] = "No space" } do
      local run = kit.command(dir, "run.jsonl", "-o", path)
      assert.equal(1, run.status)
      api.contains(("cannot write '%s': %s"):format(path, cause), run.stderr)
    end
  end)

  it("refuses wrong use with its cause, and status 2", function()
    local dir <close> = with_log()
    for part, words in pairs {
      ["name the log"] = {},
      ["cannot read log 'none': No such file"] = { "none" },
      ["cannot read log '.': it is a folder"] = { ".", "-o", "a" },
      ["will not write '.': it is a folder"] = { "run.jsonl", "-o", "." },
      ["cannot both go to 'a'"] = { "run.jsonl", "-o", "a", "--trace", "a" },
      ["from 1 to 1 expected, got '2'"] = { "run.jsonl", "--run", "2" },
      ["from 1 to 1 expected, got 'x'"] = { "run.jsonl", "--run", "x" },
    } do
      local run = kit.command(dir, table.unpack(words))
      assert.same({ 2, "" }, { run.status, run.stdout })
      api.contains(part, run.stderr)
    end
    assert.same({}, outputs(dir))
  end)

  it("makes the same page from a bundle #plain", function()
    local dir <close> = with_log()
    assert.equal(0, shell(dir, '"$0" "$1" bundle').status)
    local run = program.run({ "./mw-bundle", "report", "run.jsonl", "-o", "-" }, {
      cwd = dir.path, env = { LUA_PATH_5_4 = "./?.lua", LUA_CPATH_5_4 = "./?.so" },
    })
    assert.same({ 0, "" }, { run.status, run.stderr })
    assert.equal(kit.page_of(LOG), run.stdout)
  end)
end)
