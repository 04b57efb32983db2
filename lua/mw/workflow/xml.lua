-- Parses XML into a tree. With no document type, there are no entities to fetch or to multiply.
local library = require "mw.workflow.library"
local problem = require "mw.reading.problem"

local xml = {}

local MOST_DEPTH = 100

---@class (private) mw.XmlElement
---@field [integer] mw.XmlElement
---@field tag string in lower case
---@field where string
---@field text string its own, with no blanks at the ends

---@param text string
---@return string
local function trim(text)
  local first = text:find("%S")
  return first and text:match(".*%S", first) or ""
end

---Expat wants the declaration first, and would believe it about text that is UTF-8 by now.
---@param source string
---@return string source with its lines where they were
local function settle_declaration(source)
  local blank, declaration, rest = source:match("^(%s*)(<%?[xX][mM][lL]%s[^>]*>)()")
  if not blank then return source end
  local kept = utf8.len(source) and declaration:gsub("[^\n]", "") or declaration
  return kept .. blank .. source:sub(rest)
end

---@param source string
---@param message string Expat's
---@param position integer
---@return string
local function explain(source, message, position)
  local valid, bad = utf8.len(source)
  if not valid and math.abs(bad - position) < 4 then return "it is not UTF-8; save it as UTF-8" end
  if not (message:find("invalid token") or message:find("undefined entity")) then return message end
  return message .. "; in text, & is written &amp; and < is written &lt;"
end

---@param source string
---@param file string
---@return mw.XmlElement root
function xml.parse(source, file)
  local open, texts = { {} }, { {} }
  local function where(parser) return ("%s:%d"):format(file, (parser:pos())) end
  local parser = library("lxp", file).new {
    StartDoctypeDecl = function(self)
      problem.raise(where(self), "a <!DOCTYPE> is not accepted, since entities are not expanded")
    end,
    StartElement = function(self, tag)
      if #open > MOST_DEPTH then
        problem.raise(where(self), "the tags exceed the limit of %d within one another", MOST_DEPTH)
      end
      local element = { tag = tag:lower(), where = where(self) }
      table.insert(open[#open], element)
      open[#open + 1], texts[#texts + 1] = element, {}
    end,
    EndElement = function() table.remove(open).text = trim(table.concat(table.remove(texts))) end,
    CharacterData = function(_, text) table.insert(texts[#texts], text) end,
  }
  source = settle_declaration(source)
  local parsed, message, line, _, position = parser:parse(source)
  if parsed then parsed, message, line, _, position = parser:parse() end
  if parsed then return open[1][1] end
  local inner = open[#open]
  if inner.tag and (message == "mismatched tag" or message == "no element found") then
    message = ("<%s>, from line %s, is not closed"):format(inner.tag, inner.where:match("%d+$"))
  end
  return problem.raise(("%s:%d"):format(file, line), "invalid XML: %s",
    explain(source, message, position))
end

return xml
