-- One script a line, run in order. Each must give what it gives in Redis.
return x
x=1
redis.x=1
redis.call=1
rawset(_G,'x',1)
rawset(redis,'x',1)
setmetatable(_G,{})
setmetatable(redis,{})
getmetatable('').__index=1
getmetatable(_G).__index=1
table.insert(redis,1)
return type(getmetatable(''))
return _G[1]
return rawget(_G,'redis').LOG_DEBUG
KEYS[1]='a' return KEYS
KEYS={}
return (
error('x')
error('x',0)
error()
error({})
error({err='MY bad'})
error({err='bad'})
error({err=1})
error(12)
error(true)
local a=nil; return a.b
return redis.call()
return redis.pcall()
return redis.call('nope')
return redis.pcall('nope')
return redis.pcall('config','nope')
return redis.call('get')
return redis.call('get',{})
return redis.pcall('get',true)
return redis.call('multi')
return redis.call('eval','return 1',0)
redis.call('set','s','x') return redis.call('incr','s')
return redis.pcall('incr','s')
return redis.call('hget','s','x')
local a,b=pcall(redis.call,'incr','s') return {type(b),tostring(a),b}
local a,b=pcall(function() redis.call('incr','s') end) return {type(b),b}
local a,b=pcall(error,{err='x y'}) return {type(b),b}
local a,b=pcall(error,{foo='x y'}) return {type(b),b}
local a,b=xpcall(function() redis.call('incr','s') end,function(e) return e end) return {type(b),b.err,b.ignore_error_stats_update}
return redis.error_reply('x')
return redis.error_reply('MY x')
return redis.error_reply('-MY x')
return redis.error_reply('-x')
return redis.error_reply('')
return redis.error_reply('a b\r\n')
return redis.error_reply(1)
return redis.error_reply()
return redis.status_reply('a\r\nb')
return redis.status_reply()
return {err='x'}
return {err='-x y'}
return {err=''}
return {err='a\r\nb\0c'}
return {ok='a\0b'}
return {ok=1}
return {1,{err='x'},{ok='y'},2.9,-2.9,true,false,'s',nil,3}
return {true,false,{double=1.5},{double=1/0},{double=0/0},{map={a=1}},{set={a=1}},{big_number='12\r\n3'},{verbatim_string={format='md',string='x'}},{verbatim_string={format='abcd',string='x'}}}
redis.setresp(3) return {true,false}
return nil
return {function() end, cjson.null, coroutine.create(function() end)}
return 1,2
return setmetatable({},{__index=function() error('x') end})
redis.setresp(4)
redis.setresp()
return redis.sha1hex()
return {redis.sha1hex(''),redis.sha1hex(1),redis.sha1hex({})}
redis.log(1)
redis.log('a','b')
redis.log(9,'b')
redis.log(2,'b',1,{})
redis.set_repl()
redis.set_repl(9)
return {redis.set_repl(1),redis.replicate_commands()}
return {redis.breakpoint(),redis.debug('a')}
return redis.acl_check_cmd('get','a')
return redis.acl_check_cmd('nope')
return redis.acl_check_cmd('get')
return redis.acl_check_cmd()
return math.random(0)
return math.random(3,2)
return math.random(1,2,3)
local t={} for i=1,7990 do t[i]=i end return select('#',unpack(t))
local t={} for i=1,8001 do t[i]=i end return select('#',unpack(t))
return loadstring('return 1')()
return {loadstring('\27Lua')}
return type(os.clock())
return {math.mod(5,3),table.getn{1,2},table.maxn{1},string.gfind('a','a')(),math.log(8,2)*1000,math.pow(2,3)}
return {bit.tohex(255),bit.band(0xffffffff,3),bit.lshift(1,31),bit.tohex(65535,-2147483648),bit.tobit(2^40+1)}
return {cjson.encode{1,2,{a=1}},cjson.encode{},cjson.encode(1/3),cjson.encode(1700000000000123),cjson.encode('a/b'),cjson.encode(cjson.decode('[]'))}
return cjson.decode('{')
return cjson.encode(function() end)
local function h(s) return (s:gsub('.',function(c) return ('%02x'):format(c:byte()) end)) end local a={} a[1]=a return {h(cmsgpack.pack(1,-1,-33,200,70000,2^40,-2^40,0.5,0.1,1/0,2^63,true,nil,'a',('x'):rep(32):sub(1,32))),h(cmsgpack.pack({},{1,2},{a=1},{[2]=1},h)),h(cmsgpack.pack(a))}
return cmsgpack.pack()
return {cmsgpack.unpack('')}
return cmsgpack.unpack('\146\1')
return cmsgpack.unpack('\193')
return cmsgpack.unpack('\196\1a')
return cmsgpack.unpack('\212\0\0')
return {cmsgpack.unpack_one('\1\2\3',1)}
return {cmsgpack.unpack_one('\1\2\3',2)}
return {cmsgpack.unpack_one('\1\2\3',5)}
return {cmsgpack.unpack_limit('\1\2\3',2)}
return {cmsgpack.unpack_limit('\1\2\3',0,1)}
return {cmsgpack.unpack_limit('\1\2\3',0,0)}
return {struct.pack('>I2<i4bBhHlLTfdsc3c0x',1,-2,-3,4,5,6,7,8,9,1.5,2.5,'ab','abcd','xy'),struct.size('!bi'),struct.size('!2bd'),struct.size('bi3')}
return {struct.unpack('Bc0s>h','\2abcd\0\255\254')}
return struct.unpack('i4','a')
return struct.unpack('s','a')
return struct.unpack('c0','a')
return struct.unpack('b','a',0)
return struct.pack('y',1)
return struct.pack('i33',1)
return struct.pack('!3i',1)
return struct.pack('c3','a')
return struct.size('s')
return struct.size('c0')
return collectgarbage('count')>0
return coroutine.wrap(function() coroutine.yield(redis.call('ping')) end)()
assert(false,'boo')
assert(nil)
return ("a\.b\-\x41\z c"):upper()
return {unpack({1,2,3},0,2147483647)}
return {unpack({1,2,3},-2147483648,2147483647)}
return {unpack({1,2,3},2147483647,2147483647)}
local t={1,2} table.insert(t,5,9) table.insert(t,1,0) table.insert(t,3) return {t[1],t[2],t[3],t[6]}
return string.format('%5s|%-5s|%05d|%g|%c|%i|%%',1,'a',3,1e20,65,4)
return string.format('%d','x')
return table.concat({1,2.5,'a'},',')
return {select(-1,1,2,3)}
local goto=1 return goto
local t={3,1,2} table.sort(t,function(a,b) return a>b end) return t
return {table.remove({}),table.remove({1,2},5)}
return cjson.encode_max_depth('x')
return {cjson.new().encode{1},cjson.decode('[null]')[1]==cjson.null}
return {xpcall(function() error('a') end,function(e) return e..'b' end)}
local n=0 for k in pairs(redis) do n=n+1 end for k in next,math do n=n+1 end return n
return cjson.encode({[100]=1})
cjson.new().encode_max_depth(1) return cjson.encode{{1}}
math.randomseed(1) return {tostring(math.random()),math.random(100),math.random(5,10)}
math.randomseed(-77.5) return {tostring(math.random()),math.random(100),math.random(5,10)}
local r={} for i,v in ipairs{1,1.5,0.1,1e15,1e17,2^53,2^62,2^63,1e19,1e21,1e100,1/3,1e-5,1e-7,1/0,-1/0,1700000000000*4096+1} do r[i]=redis.call('echo',v)..' '..v end return r
return {string.format('%d %5.2f %s %q %x',3.7,1.5,1e15,'a\n"',255),('%d'):format(2^53),('a'):rep(3,','),('ab'):rep(-1),10/2 ..'',2^63 ..''}
redis.setresp(3) redis.call('hset','h','a','1') redis.call('sadd','st','a') redis.call('zadd','z',1.5,'a') return cjson.encode{redis.call('hgetall','h'),redis.call('smembers','st'),redis.call('zscore','z','a'),type(redis.call('get','no')),redis.call('ping'),redis.call('mget','no','s')}
redis.setresp(3) return {redis.call('hgetall','h'),redis.call('smembers','st'),redis.call('info','nope'),redis.call('info','nope').verbatim_string.format}
return {redis.REDIS_VERSION,redis.REDIS_VERSION_NUM,redis.LOG_WARNING,redis.REPL_ALL,redis.REPL_SLAVE,redis.replicate_commands(),_VERSION}
local function count(n) if n==0 then return 'done' end return count(n-1) end return count(1000000)
local function two() return unpack{1,2} end if two then return {two()} else return end
local parts={'return ','4','2'} return load(function() return table.remove(parts,1) end)()
return {tostring(setmetatable({},{__tostring=function() return 'x' end})),tostring(nil),tostring(true)}
setmetatable(setmetatable({},{__metatable=1}),{})
return {('abc'):gsub('%w',{a=1,b=false}),('a b'):gsub('(%w) (%w)',function(a,b) return b..a end)}
return ('a'):gsub('a',{a={}})
return {bit.tohex(-1,20),bit.tohex(171,-2),bit.tohex(1,0),bit.bxor(5,3),bit.ror(1,1)}
return string.format('%s',nil)
return string.format('%d')
return string.format('%y',1)
return string.format('%',1)
return string.format('%100d',1)
return string.format('%------d',1)
return {string.format('%q %s|%c|%.2s %5s','a\r\1\0001\\','a\0b',0,'xyz',('x'):rep(100)..'\0y'),string.format('%.0f %.2f %x',2.5,0.125,-1)}
return {tostring(100000000000005),tostring(99999999999999),tostring(1e14),tostring(-1/(1/0)),tostring(6553.60009765625)}
local t={} for i=0,255 do t[i+1]=string.char(i) end return cjson.encode{[table.concat(t)]=table.concat(t):rep(300)}
return {cjson.encode{[1700000000000]=1},cjson.encode{[0]=1},cjson.encode{[1.5]=1},cjson.encode{[10]=cjson.null},cjson.encode(nil),cjson.encode{tonumber('-0'),1e14,false}}
return cjson.encode{[true]=1}
return cjson.encode{[1/0]=1}
return cjson.encode{a={0/0}}
local j=cjson.new() j.encode_invalid_numbers(true) local on=j.encode{1/0,-1/0,0/0} j.encode_invalid_numbers('null') return {on,j.encode{1/0}}
local j=cjson.new() j.encode_number_precision(3) j.encode_sparse_array(true,2,3) return j.encode{{[3]=1/3},{[4]=1234}}
local j=cjson.new() j.encode_sparse_array(false,0) return j.encode{[20]=1}
local j=cjson.new() j.encode_max_depth(2) return {j.encode{{},{}},pcall(j.encode,{{{}}})}
