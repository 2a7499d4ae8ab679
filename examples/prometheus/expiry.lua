#!lua flags=no-writes,allow-stale
-- For redis_exporter's --script. It exports each field of INFO expiry as
-- redis_script_values{key="FIELD"}.
local pairs_found = {}
for field, number in redis.call('INFO', 'expiry'):gmatch('(expiry_[%w_]+):(%d+)') do
    table.insert(pairs_found, field)
    table.insert(pairs_found, number)
end
return pairs_found
