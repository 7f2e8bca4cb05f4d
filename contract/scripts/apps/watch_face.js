// An analogue watch face that draws into a one-bit frame buffer.
var SIZE = 48;
var DAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
var frame = new Uint8Array(SIZE * SIZE / 8);

function plot(x, y) {
  var bit = y * SIZE + x;
  frame[bit >> 3] |= 1 << (bit & 7);
}

function polar(turn, radius) {
  var angle = turn * 2 * Math.PI;
  return { x: SIZE / 2 + Math.sin(angle) * radius, y: SIZE / 2 - Math.cos(angle) * radius };
}

function ray(turn, from, to) {
  for (var radius = from; radius <= to; radius++) {
    var point = polar(turn, radius);
    plot(Math.round(point.x), Math.round(point.y));
  }
}

function pad(n) {
  return ("0" + n).slice(-2);
}

function draw(time) {
  var minutes = Math.floor(time / 60) % 60;
  var hours = Math.floor(time / 3600) % 24;
  for (var i = 0; i < frame.length; i++) frame[i] = 0;
  for (i = 0; i < 12; i++) ray(i / 12, 21, 22);
  ray((hours + minutes / 60) / 12, 0, 11);
  ray(minutes / 60, 0, 18);
  return DAYS[(Math.floor(time / 86400) + 4) % 7] + " " + pad(hours) + ":" + pad(minutes);
}

var labels = [];
for (var tick = 0; tick < 2; tick++) labels.push(draw(1700000000 + tick * 60));
labels.join(", ");
