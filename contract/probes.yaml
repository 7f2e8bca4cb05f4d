# The operations that `prices` measures on every engine, in ES5. An entry has the keys of a contract's `prices.probes`.
# A baseline compares a probe only while its text is unchanged, so a different operation gets a new name.
# `null` shows the floor that measuring itself has, and `garbage` whether the engine collects. Strings come in eight
# consecutive lengths, since an allocator's rounding hides growth at some.
"null":
  what: nothing at all
  each: '0'
garbage:
  what: a cycle that is dropped
  each: '(function(o){o.o=o;return 0})({})'
object0:
  what: an empty object
  each: '({})'
object1:
  what: an object with 1 property
  each: '({a:i})'
object4:
  what: an object with 4 properties
  each: '({a:i,b:1,c:2,d:3})'
object16:
  what: an object with 16 properties
  each: '({a:i,b:i,c:i,d:i,e:i,f:i,g:i,h:i,i:i,j:i,k:i,l:i,m:i,n:i,o:i,p:i})'
dictionary64:
  what: an object with 64 computed keys
  each: '(function(o,k){for(k=0;k<64;k++)o["k"+i+"_"+(10+k)]=k;return o})({})'
instance:
  what: an instance with 2 properties
  each: 'new C(i)'
  setup: 'function C(i){this.a=i;this.b=0}'
accessor:
  what: an object with a getter
  each: 'Object.defineProperty({},"a",D)'
  setup: 'var D={get:function(){return 1}}'
  needs: 'Object.defineProperty'
array0:
  what: an empty array
  each: '[]'
array4:
  what: an array of 4 integers
  each: '[i,1,2,3]'
array100_push:
  what: an array of 100 pushed integers
  each: '(function(a,k){for(k=0;k<100;k++)a.push(k);return a})([])'
  needs: '[].push'
string8:
  what: a string of 8 characters
  each: '"abcd"+i'
string9:
  what: a string of 9 characters
  each: '"abcde"+i'
string10:
  what: a string of 10 characters
  each: '"abcdef"+i'
string11:
  what: a string of 11 characters
  each: '"abcdefg"+i'
string12:
  what: a string of 12 characters
  each: '"abcdefgh"+i'
string13:
  what: a string of 13 characters
  each: '"abcdefghi"+i'
string14:
  what: a string of 14 characters
  each: '"abcdefghij"+i'
string15:
  what: a string of 15 characters
  each: '"abcdefghijk"+i'
string32:
  what: a string of 32 characters
  each: '"abcdefghijklmnopqrstuvwxyz01"+i'
string256:
  what: a string of 256 characters
  each: 'S+i'
  setup: 'var S="0123456789abcdefghijklmnopqrstuvwxyz";S+=S+S+S+S+S+S'
number:
  what: a fractional number
  each: 'i+0.5'
function:
  what: a function
  each: '(function(){return 1})'
closure:
  what: a closure over 1 variable
  each: '(function(){return i})'
closure4:
  what: a closure over 4 variables
  each: '(function(a,b,c,d){return function(){return a+b+c+d}})(i,1,2,3)'
bound:
  what: a bound function
  each: 'G.bind(null,i)'
  setup: 'function G(a){return a}'
  needs: '(function(){}).bind'
arguments:
  what: an arguments object
  each: '(function(){return arguments})(i,1)'
compiled:
  what: a small function compiled from text
  each: 'new Function("a","b","var s="+i+";for(var k=0;k<a;k++){if(k%2)s+=b[k];else s-=k}return s")'
  needs: 'new Function("return 1")'
regexp_literal:
  what: a regular expression literal
  each: '/^(\d+):([a-z]+)$/'
  needs: 'new RegExp("a")'
regexp_compiled:
  what: a regular expression compiled from text
  each: 'new RegExp("^(\\d+):([a-z]+)"+i+"$")'
  needs: 'new RegExp("a")'
regexp_match:
  what: a match with 2 groups
  each: 'R.exec(i+":abcdef")'
  setup: 'var R=/^(\d+):([a-z]+)$/'
  needs: 'new RegExp("a")'
date:
  what: a Date
  each: 'new Date(i)'
  needs: 'new Date(0)'
error:
  what: an Error
  each: 'new Error("failed")'
  needs: 'Error'
json_parse:
  what: a parsed JSON object with 4 members
  each: 'JSON.parse(''{"id":''+i+'',"t":1.5,"name":"n''+i+''","list":[1,2,3]}'')'
  needs: 'JSON.parse'
json_stringify:
  what: the JSON text of that object
  each: 'JSON.stringify({id:i,t:1.5,name:"abc",list:[1,2,3]})'
  needs: 'JSON.stringify'
split:
  what: a string split in 4
  each: '("a"+i+" b"+i+" c"+i+" d"+i).split(" ")'
  needs: '"".split'
join:
  what: 4 joined strings
  each: '[i,"abcdefgh","ijklmnop","qrstuvwx"].join(",")'
  needs: '[].join'
replace:
  what: a global replacement
  each: '("abc "+i+" def ghi").replace(/[aeiou]/g,"_")'
  needs: 'new RegExp("a") && "".replace'
upper:
  what: 256 characters in upper case
  each: '(S+i).toUpperCase()'
  setup: 'var S="0123456789abcdefghijklmnopqrstuvwxyz";S+=S+S+S+S+S+S'
  needs: '"".toUpperCase'
map:
  what: a mapped array of 16
  each: 'A.map(G)'
  setup: 'var A=[9,3,7,1,8,2,6,4,5,0,15,11,14,12,13,10];function G(a){return a}'
  needs: '[].map'
sort:
  what: a sorted copy of an array of 16
  each: 'A.slice().sort(G)'
  setup: 'var A=[9,3,7,1,8,2,6,4,5,0,15,11,14,12,13,10];function G(a,b){return a-b}'
  needs: '[].sort'
for_in:
  what: a for-in loop over 8 keys
  each: '(function(n,k){for(k in O)n++;return n})(0)'
  setup: 'var O={a:1,b:2,c:3,d:4,e:5,f:6,g:7,h:8}'
call_depth16:
  what: a call 16 deep
  each: 'G(16)'
  setup: 'function G(n){return n?1+G(n-1):0}'
uint8array16:
  what: a Uint8Array of 16
  each: 'new Uint8Array(16)'
  needs: 'Uint8Array'
promise:
  what: a pending Promise
  each: 'new Promise(G)'
  setup: 'function G(){}'
  needs: 'Promise'
map4:
  what: a Map with 4 entries
  each: '(function(m){m.set(1,i);m.set(2,i);m.set(3,i);m.set(4,i);return m})(new Map())'
  needs: 'Map'
touch_Math:
  what: a call of Math.floor
  each: 'Math.floor(i)'
  needs: 'Math.floor'
touch_String:
  what: a call of charCodeAt
  each: '"abc".charCodeAt(1)'
  needs: '"".charCodeAt'
touch_Array:
  what: a call of indexOf
  each: 'A.indexOf(1)'
  setup: 'var A=[1]'
  needs: '[].indexOf'
touch_Number:
  what: a call of toFixed
  each: 'i.toFixed(0).length'
  needs: '(1).toFixed'
touch_Object:
  what: a call of Object.isFrozen
  each: 'Object.isFrozen(O)?1:0'
  setup: 'var O={}'
  needs: 'Object.isFrozen'
