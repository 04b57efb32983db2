-- The links to local workers, for the specs that must hold over each.
return { "shm", "ipc", "inline" }
