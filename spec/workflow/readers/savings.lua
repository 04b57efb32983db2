-- The ways in which editors save one text, by name.
local function utf16(order, mark)
  return function(text)
    local units = {}
    for _, code in utf8.codes(mark .. text:gsub("\n", "\r\n")) do
      local over = code - 0x10000
      units[#units + 1] = over < 0 and string.pack(order .. "I2", code)
        or string.pack(order .. "I2I2", 0xD800 + (over >> 10), 0xDC00 + (over & 0x3FF))
    end
    return table.concat(units)
  end
end

return {
  ["CRLF"] = function(text) return (text:gsub("\n", "\r\n")) end,
  ["CR"] = function(text) return (text:gsub("\n", "\r")) end,
  ["a BOM"] = function(text) return "\u{FEFF}" .. text end,
  ["no final newline"] = function(text) return (text:gsub("\n$", "")) end,
  ["UTF-16 LE"] = utf16("<", "\u{FEFF}"),
  ["UTF-16 BE"] = utf16(">", "\u{FEFF}"),
  ["UTF-16 LE and no BOM"] = utf16("<", ""),
  ["UTF-16 BE and no BOM"] = utf16(">", ""),
}
