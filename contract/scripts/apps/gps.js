// A reader of NMEA sentences that arrive from a serial port in small pieces.
var pending = "";
var fixes = [];

function checksum(text) {
  var sum = 0;
  for (var i = 0; i < text.length; i++) sum ^= text.charCodeAt(i);
  return ("0" + sum.toString(16).toUpperCase()).slice(-2);
}

function degrees(field, side) {
  var dot = field.indexOf(".");
  var value = parseInt(field.substring(0, dot - 2), 10) + parseFloat(field.substring(dot - 2)) / 60;
  return side === "S" || side === "W" ? -value : value;
}

function onLine(line) {
  var match = /^\$(.*)\*([0-9A-F]{2})$/.exec(line);
  if (!match || checksum(match[1]) !== match[2]) return;
  var fields = match[1].split(",");
  fixes.push({
    time: fields[1].replace(/(\d\d)(\d\d)(\d\d)/, "$1:$2:$3"),
    latitude: degrees(fields[2], fields[3]),
    longitude: degrees(fields[4], fields[5]),
    satellites: +fields[7]
  });
}

function onData(piece) {
  var lines = (pending + piece).split("\n");
  pending = lines.pop();
  for (var i = 0; i < lines.length; i++) onLine(lines[i].trim());
}

for (var second = 10; second < 15; second++) {
  var body = "GPGGA,0915" + second + ",5130.4" + second + ",N,00007.6" + second + ",W,1,07,1.1,35.0,M";
  var sentence = "$" + body + "*" + checksum(body) + "\r\n";
  for (var at = 0; at < sentence.length; at += 16) onData(sentence.slice(at, at + 16));
}
fixes.length + " fixes, last " + fixes[4].time + " " + fixes[4].latitude.toFixed(4);
