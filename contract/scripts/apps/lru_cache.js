// A least-recently-used cache, made of a table and a doubly linked ring.
function Cache(capacity) {
  this.free = capacity;
  this.table = Object.create(null);
  this.ring = {};
  this.ring.next = this.ring.previous = this.ring;
}

function unlink(entry) {
  entry.previous.next = entry.next;
  entry.next.previous = entry.previous;
}

Cache.prototype.get = function (key, load) {
  var entry = this.table[key];
  if (entry) {
    unlink(entry);
  } else {
    if (this.free) {
      this.free--;
    } else {
      delete this.table[this.ring.previous.key];
      unlink(this.ring.previous);
    }
    entry = this.table[key] = { key: key, value: load(key) };
  }
  entry.next = this.ring.next;
  entry.previous = this.ring;
  entry.next.previous = this.ring.next = entry;
  return entry.value;
};

var misses = 0;
function loadTile(key) {
  misses++;
  return { name: key.toUpperCase(), pixels: [1, 2, 3, 4] };
}

var cache = new Cache(8);
for (var i = 0; i < 100; i++) cache.get("tile/" + (i * i % 23), loadTile);
misses + " misses";
