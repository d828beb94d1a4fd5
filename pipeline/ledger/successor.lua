#!lua flags=no-writes
-- Returns the id and header of the first ledger entry from an id on; else the head's state; else nothing.
local head, ledger, from = KEYS[1], KEYS[2], ARGV[1]

local state = redis.call('HGET', head, 'state')
if not state then return {} end
local entry = redis.call('XRANGE', ledger, from, '+', 'COUNT', 1)[1]
if not entry then return {state} end
return {entry[1], entry[2][2]}
