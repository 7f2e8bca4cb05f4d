// Conway's game of life on a small torus, with a new grid for each generation.
var SIZE = 6;

function makeGrid(cell) {
  var grid = [];
  for (var y = 0; y < SIZE; y++) {
    var row = [];
    for (var x = 0; x < SIZE; x++) row.push(cell(x, y));
    grid.push(row);
  }
  return grid;
}

function step(grid) {
  return makeGrid(function (x, y) {
    var count = -grid[y][x];
    for (var dy = SIZE - 1; dy <= SIZE + 1; dy++) {
      for (var dx = SIZE - 1; dx <= SIZE + 1; dx++) count += grid[(y + dy) % SIZE][(x + dx) % SIZE];
    }
    return count === 3 || (count === 2 && grid[y][x]) ? 1 : 0;
  });
}

var glider = [".#.", "..#", "###"];
var world = makeGrid(function (x, y) {
  return glider[y] && glider[y].charAt(x) === "#" ? 1 : 0;
});
for (var generation = 0; generation < 2; generation++) world = step(world);
world.map(function (row) {
  return row.join("");
}).join("/");
