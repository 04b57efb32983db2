-- Builds HTML in which a string is always text. Only what `html.tag` and `html.raw` give is markup.
local json = require "mw.json"

local html = {}

---@alias mw.Markup { markup: string }

local Markup = {}

local ESCAPES = {
  ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;",
  ["\n"] = "\n", ["\t"] = "\t", ["\127"] = "\\x7f",
}
for byte = 0, 31 do
  ESCAPES[string.char(byte)] = ESCAPES[string.char(byte)] or ("\\x%02x"):format(byte)
end

local function from_latin1(byte) return utf8.char(byte:byte()) end

---A control character is shown by its code.
---@param text string
---@return string
local function escape(text)
  return (json.mend(text, from_latin1):gsub("\r\n", "\n"):gsub("[\0-\31\127&<>\"']", ESCAPES))
end

---@param markup string
---@return mw.Markup
function html.raw(markup) return setmetatable({ markup = markup }, Markup) end

---@param content any text, a number, markup, false, or a list of these
---@return string
function html.render(content)
  if not content then return "" end
  if type(content) ~= "table" then return escape(tostring(content)) end
  if getmetatable(content) == Markup then return content.markup end
  local pieces = {}
  for i = 1, #content do pieces[i] = html.render(content[i]) end
  return table.concat(pieces)
end

---@param name string
---@param content table children in its list, where false is nothing, and attributes by name
---@return mw.Markup
function html.tag(name, content)
  local attributes = {}
  for key, value in pairs(content) do
    if type(key) == "string" and value then
      attributes[#attributes + 1] = (' %s="%s"'):format(key, escape(tostring(value)))
    end
  end
  table.sort(attributes)
  return html.raw(("<%s%s>%s</%s>"):format(name, table.concat(attributes), html.render(content),
    name))
end

---@param heads string[] one that begins with ">" is of figures, which are set to the right
---@param rows any[][]
---@return mw.Markup
function html.table(heads, rows)
  local function line(cell_name, cells)
    local row = {}
    for i, head in ipairs(heads) do
      local cell = cells and cells[i] or not cells and head:gsub("^>", "")
      row[i] = html.tag(cell_name, { class = head:find("^>") and "figure", cell })
    end
    return html.tag("tr", row)
  end
  local lines = { line("th") }
  for i, cells in ipairs(rows) do lines[i + 1] = line("td", cells) end
  return html.tag("div", { class = "scroll", html.tag("table", lines) })
end

---A button that shows a stretch of the timeline.
---@param text string
---@param from number
---@param to number
---@param worker? integer
---@return mw.Markup
function html.jump(text, from, to, worker)
  return html.tag("button", {
    class = "jump", title = "Show it on the timeline", ["data-from"] = from, ["data-to"] = to,
    ["data-worker"] = worker, text,
  })
end

---@param title string
---@param content any
---@param id? string
---@return mw.Markup
function html.section(title, content, id)
  return html.tag("section", { id = id, html.tag("h2", { title }), content })
end

---@param text string
---@return mw.Markup
function html.aside(text) return html.tag("p", { class = "aside", text }) end

html.COLOURS = 7

---@param kind mw.TaskKind
---@return integer colour of which the last is for all the lesser kinds
function html.colour(kind) return math.min(kind.rank or 1, html.COLOURS) end

---@param class string
---@return mw.Markup
function html.swatch(class) return html.tag("i", { class = "swatch " .. class }) end

return html
