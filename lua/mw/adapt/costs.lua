local costs = {}
function costs.of() return {} end
return costs
