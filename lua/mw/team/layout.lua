-- Which ranks are at which site.
local layout = {}

---The ranks of one site, in rising order. The first is its coordinator, unless it holds the root.
---@class (private) mw.Site
---@field name string
---@field [integer] integer

---Neighbouring ranks of one site, as many as possible.
---@class (private) mw.Run
---@field first integer
---@field last integer

---@class (private) mw.Layout
---@field sites mw.Site[]
---@field site_of mw.Site[] by rank
---@field place_of integer[] by rank, in its site
---@field runs mw.Run[] in the order of ranks
---@field run_of mw.Run[] by rank

---Members in one process have the same list of names, and share its layout.
---@type table<string[], mw.Layout>
local made = setmetatable({}, { __mode = "k" })

---@param names string[] of each rank's site. Neither it nor the layout may be changed
---@return mw.Layout
function layout.new(names)
  if made[names] then return made[names] end
  local self, by_name = { sites = {}, site_of = {}, place_of = {}, runs = {}, run_of = {} }, {}
  for rank, name in ipairs(names) do
    if not by_name[name] then
      by_name[name] = { name = name }
      table.insert(self.sites, by_name[name])
    end
    if name ~= names[rank - 1] then table.insert(self.runs, { first = rank }) end
    local site, run = by_name[name], self.runs[#self.runs]
    site[#site + 1], run.last = rank, rank
    self.site_of[rank], self.place_of[rank], self.run_of[rank] = site, #site, run
  end
  made[names] = self
  return self
end

return layout
