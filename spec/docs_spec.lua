local program = require "spec.support.program"
local uv = require "spec.support.uv"

local pages = { "README.md" }
for name in uv.fs_scandir_next, (uv.fs_scandir("docs")) do pages[#pages + 1] = "docs/" .. name end

describe("the manual", function()
  local count = 0
  for _, page in ipairs(pages) do
    local file <close> = assert(io.open(page))
    local number = 0
    for source in file:read("a"):gmatch("\n```lua\n(.-\n)```") do
      number, count = number + 1, count + 1
      it(("prints what example %d of %s says"):format(number, page), function()
        local expected = ""
        for line in source:gmatch("\n%-%-> ([^\n]*)") do expected = expected .. line .. "\n" end
        assert.not_equal("", expected)
        local run = program.run_lua(source)
        local message = source:match("\n%-%-! ([^\n]*\n)") or ""
        assert.same({ 0, expected, message },
          { run.status, run.stdout, (run.stderr:gsub("%b''", "'...'")) })
      end)
    end
  end

  it("has examples", function() assert.is_true(count > 0) end)
end)
