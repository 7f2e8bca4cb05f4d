// A watch face: the time and a step count, redrawn each minute.
var start = 9 * 60 + 58;
var steps = [];

function twoDigits(number) {
  return (number < 10 ? '0' : '') + number;
}

function tick() {
  var minutes = start + uptime() / 60000;
  steps.push(80 + minutes % 7);
  drawText(40, 60, twoDigits(Math.floor(minutes / 60)) + ':' + twoDigits(minutes % 60));
  drawText(40, 100, steps.reduce(function (a, b) { return a + b; }) + ' steps');
  showFrame();
  setTimeout(tick, 60000);
}

setTimeout(tick, 60000);
