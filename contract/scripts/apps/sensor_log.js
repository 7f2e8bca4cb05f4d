// A sensor logger: a ring of samples, a summary for each batch, and a JSON report.
var logger = (function () {
  var samples = new Float32Array(16);
  var count = 0;
  var batches = [];

  function summarize() {
    var values = [];
    for (var i = 0; i < samples.length; i++) values.push(samples[i]);
    values.sort(function (a, b) { return a - b; });
    var total = values.reduce(function (sum, value) { return sum + value; }, 0);
    return { at: count, low: values[0], median: values[8], mean: (total / values.length).toFixed(2) };
  }

  return {
    add: function (value) {
      samples[count++ % samples.length] = value;
      if (count % samples.length === 0) batches.push(summarize());
    },
    get report() {
      return JSON.stringify({ device: "thermometer", unit: "°C", batches: batches });
    }
  };
})();

var seed = 1;
for (var n = 0; n < 64; n++) {
  seed = seed * 75 % 65537;
  logger.add(20 + seed % 40 / 8);
}
JSON.parse(logger.report).batches[3].mean;
