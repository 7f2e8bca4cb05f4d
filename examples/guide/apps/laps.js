// A stopwatch that remembers 40 laps.
var laps = [];
for (var number = 0; number < 40; number++) {
  laps.push({ number: number, seconds: 60 + (number % 7), steps: 180, pulse: 150 });
}
laps.length;
