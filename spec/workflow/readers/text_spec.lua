local folder = require "spec.support.folder"
local problem = require "mw.reading.problem"
local savings = require "spec.workflow.readers.savings"
local text = require "mw.reading.text"

local function read(bytes)
  local dir <close> = folder.new()
  return problem.catch(text.read, dir:write("file", bytes), "outer:3")
end

describe("a workflow's text", function()
  local clean = ("task é 日本 😀\n\nsecond line\n"):rep(300)

  for name, save in pairs(savings) do
    it("is the same when saved with " .. name, function()
      assert.equal(clean, read(save(clean)))
    end)
  end

  it("keeps bytes that are not UTF-8", function() assert.equal("caf\233\n", read("caf\233\n")) end)

  it("may be empty", function() assert.equal("", read("")) end)

  for cause, bytes in pairs {
    ["binary"] = "\127ELF\2\1\1\0\0\0\0\0\0\0\0\0\3\0>\0",
    ["UTF-32"] = "\255\254\0\0a\0\0\0",
    ["middle of a character"] = "\255\254a\0b",
    ["half a character at byte 5"] = "\255\254a\0\0\216b\0",
  } do
    it("is refused with the cause: " .. cause, function()
      local _, message = read(bytes)
      assert.matches("^outer:3: cannot read '.*/file': ", message)
      assert.matches(cause, message, 1, true)
    end)
  end

  it("cannot come from a missing file, a folder or an endless device", function()
    local dir <close> = folder.new()
    local function cause(file) return select(2, problem.catch(text.read, file)):match("': (.*)") end
    assert.equal("No such file or directory", cause(dir:file("a: b")))
    assert.equal("it is a folder", cause(dir.path))
    assert.equal("it exceeds the limit of 256 MiB", cause("/dev/zero"))
  end)
end)
