local program = require "spec.support.program"
local uv = require "spec.support.uv"

local pages = { "README.md" }
for name in uv.fs_scandir_next, (uv.fs_scandir("docs")) do
  pages[#pages + 1] = name:find("%.md$") and "docs/" .. name or nil
end

local function read(path)
  local file <close> = assert(io.open(path))
  return file:read("a")
end

local function prose(page) return (read(page):gsub("```.-```", "")) end

local function has_heading(page, anchor)
  for heading in ("\n" .. prose(page)):gmatch("\n#+ ([^\n]*)") do
    if heading:lower():gsub("[^%w_ -]", ""):gsub(" ", "-") == anchor then return true end
  end
  return false
end

local function check_example(source)
  local expected = ""
  for line in source:gmatch("\n%-%-> ([^\n]*)") do expected = expected .. line .. "\n" end
  assert.not_equal("", expected)
  local run = program.run_lua(source)
  local message = source:match("\n%-%-! ([^\n]*\n)") or ""
  assert.same({ 0, expected, message },
    { run.status, run.stdout, (run.stderr:gsub("%b''", "'...'")) })
end

describe("the manual", function()
  local count = 0
  for _, page in ipairs(pages) do
    local number = 0
    for source in read(page):gmatch("```lua\n(.-\n) *```") do
      number = number + 1
      local example = ("example %d of %s"):format(number, page)
      -- One that loads nothing and shows no output is a part of some script.
      if source:find("require") or source:find("%-%->") then
        count = count + 1
        it("prints what " .. example .. " says", function() check_example(source) end)
      else
        it("has valid Lua in " .. example, function() assert(load(source)) end)
      end
    end
  end

  it("has examples", function() assert.is_true(count > 0) end)

  it("links only to files and headings that exist", function()
    local links, broken = 0, {}
    for _, page in ipairs(pages) do
      for file, anchor in prose(page):gmatch("%]%(([^:#)]*)#?([^:)]*)%)") do
        local target = file == "" and page or page:gsub("[^/]*$", "") .. file
        links = links + 1
        if not uv.fs_stat(target) or anchor ~= "" and not has_heading(target, anchor) then
          broken[#broken + 1] = ("%s: %s#%s"):format(page, file, anchor)
        end
      end
    end
    assert.is_true(links > 0)
    assert.same({}, broken)
  end)
end)
