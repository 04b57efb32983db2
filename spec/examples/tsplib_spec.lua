local folder = require "spec.support.folder"

package.path = "examples/tsp/?.lua;" .. package.path
local tsplib = require "tsplib"

local function read(text)
  local dir <close> = folder.new()
  return tsplib.read(dir:write("in.tsp", text))
end

local function points(kind, rows)
  return ("TYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: %s\nNODE_COORD_SECTION\n%s\nEOF\n")
    :format(kind, rows)
end

local function explicit(format, numbers)
  return ("DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: %s\n"):format(format)
    .. ("EDGE_WEIGHT_SECTION\n%s\n"):format(numbers)
end

local PLAIN = points("EUC_2D", "1 0 0\n2 3 0\n3 3 4")

describe("the TSPLIB reader", function()
  for kind, case in pairs {
    EUC_2D = { "1 0 0\n2 2.5 0\n3 0 -1.04e1", 3, 10 },
    CEIL_2D = { "1 0 0\n2 3 4\n3 0 10.1", 5, 11 },
    ATT = { "1 0 0\n2 30 10\n3 0 10", 10, 4 },
    -- A degree is 111.3 km, and 0.30 is half of one.
    GEO = { "1 0 0\n2 0 1.00\n3 -0.30 0", 112, 56 },
  } do
    it("measures " .. kind, function()
      assert.same({ 0, case[2], case[3] }, assert(read(points(kind, case[1])))[1])
    end)
  end

  for format, numbers in pairs {
    FULL_MATRIX = "9999 12 13 14\n12 9999 23 24\n13 23 9999 34\n14 24 34 9999",
    UPPER_ROW = "12 13 14 23 24 34",
    LOWER_ROW = "12 13 23 14 24 34",
    UPPER_DIAG_ROW = "0 12 13 14 0 23 24 0 34 0",
    LOWER_DIAG_ROW = "0 12 0 13\n23 0 14 24\n34 0",
    UPPER_COL = "12 13 23 14 24 34",
    LOWER_COL = "12 13 14 23 24 34",
    UPPER_DIAG_COL = "0 12 0 13 23 0 14 24 34 0",
    LOWER_DIAG_COL = "0 12 13 14 0 23 24 0 34.0 0",
  } do
    it("unfolds " .. format, function()
      assert.same({ { 0, 12, 13, 14 }, { 12, 0, 23, 24 }, { 13, 23, 0, 34 }, { 14, 24, 34, 0 } },
        assert(read(explicit(format, numbers))))
    end)
  end

  for name, text in pairs {
    ["CRLF"] = PLAIN:gsub("\n", "\r\n"),
    ["a byte-order mark"] = "\u{FEFF}" .. PLAIN,
    ["UTF-16"] = "\xFF\xFE" .. PLAIN:gsub(".", "%0\0"),
    ["tabs"] = PLAIN:gsub(" ", "\t"),
    ["spaces before colons"] = PLAIN:gsub(":", " :"),
    ["no spaces after colons"] = PLAIN:gsub(": ", ":"),
    ["lower case"] = PLAIN:lower(),
    ["empty lines and indents"] = PLAIN:gsub("\n", " \n\n  "),
    ["no EOF"] = PLAIN:gsub("\nEOF\n", ""),
    ["text after EOF"] = PLAIN .. "the end",
    ["comments"] = "COMMENT: a: b\nCOMMENT: 100%\n" .. PLAIN,
    ["display data"] = PLAIN:gsub("EOF", "DISPLAY_DATA_SECTION\n1 9 9\n2 8 8\n3 7 7"),
    ["cities out of order"] = points("EUC_2D", "3 3 4\n1 0 0\n2 3 0"),
  } do
    it("accepts " .. name, function()
      assert.same({ { 0, 3, 5 }, { 3, 0, 4 }, { 5, 4, 0 } }, assert(read(text)))
    end)
  end

  for message, text in pairs {
    ["1: the file ends with no DIMENSION"] = "",
    ["1: expected 'KEYWORD: value'"] = "1 0 0\n",
    ["1: TYPE 'ATSP' is not supported"] = PLAIN:gsub("TSP", "ATSP"),
    ["2: DIMENSION '99999999' is not"] = PLAIN:gsub(": 3", ": 99999999"),
    ["3: DIMENSION appears twice"] = "DIMENSION: 4\n" .. PLAIN,
    ["3: EDGE_WEIGHT_TYPE 'XRAY1' is not supported"] = points("XRAY1", ""),
    ["3: EDGE_WEIGHT_FORMAT 'FUNCTION' is not supported"] = explicit("FUNCTION", ""),
    ["4: city 3 of 3 has no coordinates"] = points("ATT", "1 0 0\n2 1 1"),
    ["5: expected a number such as 12 or 1.5, found '0,5'"] = points("GEO", "1 0,5 0"),
    ["5: expected a city, x and y"] = points("GEO", "1 0"),
    ["5: city 0 is not from 1 to 3"] = points("GEO", "0 0 0"),
    ["6: city 1 appears twice"] = points("GEO", "1 0 0\n1 1 1"),
    ["6: distance inf is not"] = points("EUC_2D", "1 0 0\n2 1e999 0\n3 0 0"),
    ["8: FIXED_EDGES_SECTION is not supported"] = PLAIN:gsub("EOF", "FIXED_EDGES_SECTION"),
    ["5: expected 6 weights for 4 cities in this format, found 2"] = explicit("UPPER_ROW", "1 2"),
    ["6: expected 6 weights"] = explicit("UPPER_ROW", "1 2 3 4 5 6\n7\n8"),
    ["5: distance 1.5 is not"] = explicit("UPPER_ROW", "1.5 2 3 4 5 6"),
    ["5: distance -1 is not"] = explicit("UPPER_ROW", "-1 2 3 4 5 6"),
    ["6: not symmetric"] = explicit("FULL_MATRIX", "0 1 1 1\n2 0 1 1\n1 1 0 1\n1 1 1 0"),
  } do
    it("reports line " .. message, function()
      local distances, why = read(text)
      assert.is_nil(distances)
      assert.matches("in.tsp:" .. message, why, 1, true)
    end)
  end
end)
