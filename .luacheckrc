std = "lua54"
max_line_length = 100
codes = true

include_files = { "**/*.lua", "lua/bin/mw", "*.rockspec", ".busted", ".luacheckrc" }
exclude_files = { "build/**" }

files["spec"] = { std = "+busted" }
-- Declarations have no bodies, so nothing uses their parameters or their classes' tables.
files["lua/types"] = { unused_args = false, ignore = { "241" } }
