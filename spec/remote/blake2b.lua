-- BLAKE2b with a digest of 32 bytes (RFC 7693), so that a spec can sign a handshake by itself.
local IV = {
  0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
  0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
}
local SIGMA = {
  "0123456789abcdef", "ea489fd61c02b753", "b8c052fdae367194", "7931dcbe265a40f8",
  "905724afe1bc683d", "2c6a0b834d75fe19", "c51fed4a0763928b", "db7ec13950f4862a",
  "6fe9b308c2d714a5", "a2847615fb9e3cd0",
}
local QUARTERS = {
  { 1, 5, 9, 13 }, { 2, 6, 10, 14 }, { 3, 7, 11, 15 }, { 4, 8, 12, 16 },
  { 1, 6, 11, 16 }, { 2, 7, 12, 13 }, { 3, 8, 9, 14 }, { 4, 5, 10, 15 },
}
local ROTATIONS = { { 32, 24 }, { 16, 63 } }
local BLOCK, DIGEST = 128, 32

local function rotate(word, bits) return word >> bits | word << 64 - bits end

local function compress(state, block, count, is_last)
  local v = table.move(IV, 1, 8, 9, { table.unpack(state) })
  v[13], v[15] = v[13] ~ count, is_last and ~v[15] or v[15]
  for round = 0, 11 do
    for step = 0, 15 do
      local a, b, c, d = table.unpack(QUARTERS[step // 2 + 1])
      local first, second = table.unpack(ROTATIONS[step % 2 + 1])
      local index = tonumber(SIGMA[round % 10 + 1]:sub(step + 1, step + 1), 16)
      v[a] = v[a] + v[b] + string.unpack("<i8", block, 8 * index + 1)
      v[d] = rotate(v[d] ~ v[a], first)
      v[c] = v[c] + v[d]
      v[b] = rotate(v[b] ~ v[c], second)
    end
  end
  for i = 1, 8 do state[i] = state[i] ~ v[i] ~ v[i + 8] end
end

local function pad(bytes) return bytes .. ("\0"):rep(BLOCK - #bytes) end

return function(text, key)
  local state = { table.unpack(IV) }
  state[1] = state[1] ~ 0x01010000 ~ #(key or "") << 8 ~ DIGEST
  text = key and pad(key) .. text or text
  for at = 0, math.max(#text - 1, 0), BLOCK do
    local count = math.min(at + BLOCK, #text)
    compress(state, pad(text:sub(at + 1, count)), count, count == #text)
  end
  return string.pack("<i8i8i8i8", table.unpack(state))
end
