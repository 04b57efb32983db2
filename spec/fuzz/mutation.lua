-- Changes a text at random, by math.random, as careless editors, tools and people might.
local random = math.random

local function pick(list) return list[random(#list)] end

local NUMBERS = { "0", "-0", "-1", "1", "2", "007", "255", "256", "0.5", "1e308", "1e999", "1e-400",
  "2147483648", "4294967296", "9007199254740993", "9223372036854775807", "9223372036854775808",
  "-9223372036854775808", ("9"):rep(400), "0x10", "0x1p9999", "nan", "inf", "-inf", "1,5", "1.",
  "" }

local ODDITIES = { "\0", "\r", "\r\n", "\t", "\n", " ", "\\\n", "\27[2J", "\127", "\255",
  "\192\128", "\u{FEFF}", "\u{A0}", "\u{201C}", "\u{E9}", "%", "%s", "%1", "..", "../", "//",
  "null", "true", "[]", "{}", '""' }
for mark in ("!\"#$&'()*+,-./:;<=>?@[\\]^_`{|}~"):gmatch(".") do ODDITIES[#ODDITIES + 1] = mark end

local PARTS = { "[%w_.]+", "%S+", "[^\n]*\n", "%p", '"[^"\n]*"', "%b()", "%b{}", "%b[]", "%b<>" }

local MOST_BYTES = 64 << 10

-- The first and the last position of a match near a random place, or of nothing at that place.
local function find(text, pattern)
  local from = random(#text + 1)
  local first, last = text:find(pattern, from)
  if first and first == from then first, last = text:find(pattern, last + 1) end
  if not first then first, last = text:find(pattern) end
  return first or from, last or from - 1
end

local function part_of(text, pattern) return text:sub(find(text, pattern)) end

-- Each gives what takes the place of a part. `donor` is another text of the format.
local EDITS = {
  function() return "" end,
  function(part) return part .. part end,
  function(part) return part:sub(1, random(0, #part)) end,
  function(part) return part:upper() end,
  function() return pick(NUMBERS) end,
  function() return pick(ODDITIES) end,
  function(part) return pick(ODDITIES) .. part end,
  function(part) return part .. pick(ODDITIES) end,
  function(part) return part .. string.char(random(0, 255)) end,
  function(_, donor, pattern) return part_of(donor, pattern) end,
  function(_, donor, pattern) return part_of(donor, pattern) end,
  function(part, donor, pattern) return part_of(donor, pattern) .. part end,
  function(part, donor) return part .. " " .. part_of(donor, pick(PARTS)) end,
}

local function replace(text, pattern, edit, donor)
  local first, last = find(text, pattern)
  return text:sub(1, first - 1) .. edit(text:sub(first, last), donor, pattern) .. text:sub(last + 1)
end

local function utf16(text)
  return pick { "\255\254", "" } .. text:gsub(".", pick { "%0\0", "\0%0" })
end

local function multiply(part)
  return part:rep(math.min(1 << random(12), MOST_BYTES // (#part + 1)))
end

local function heap() return multiply(pick(ODDITIES)) end

local RARE = {
  function(text) return text:sub(1, random(0, #text)) end,
  function(text, donor) return text:sub(1, random(0, #text)) .. donor:sub(random(#donor + 1)) end,
  function(text) return replace(text, pick(PARTS), multiply) end,
  function(text) return replace(text, pick(PARTS), heap) end,
  function(text) return (text:gsub(pick { "%d+", "\n", " ", "," }, { [" "] = "\t", ["\n"] = "\r",
    [","] = ";", ["1"] = pick(NUMBERS) })) end,
  function(text) return random(4) == 1 and utf16(text) or text:lower() end,
}

return function(text, donor)
  for _ = 1, pick { 1, 1, 1, 2, 2, 3, 6 } do
    local choice = random(12)
    if choice == 1 then
      text = pick(RARE)(text, donor)
    elseif choice <= 3 then
      text = replace(text, "%d[%d.]*", function() return pick(NUMBERS) end)
    else
      text = replace(text, pick(PARTS), pick(EDITS), donor)
    end
    text = text:sub(1, 2 * MOST_BYTES)
  end
  return text
end
