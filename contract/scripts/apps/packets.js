// An encoder and a decoder for binary packets with a CRC.
function crc8(bytes) {
  var crc = 0;
  for (var i = 0; i < bytes.length; i++) {
    crc ^= bytes[i];
    for (var bit = 0; bit < 8; bit++) crc = (crc << 1 ^ (crc & 0x80 ? 7 : 0)) & 0xff;
  }
  return crc;
}

function encode(message) {
  var bytes = new Uint8Array(message.topic.length + 3);
  bytes[0] = message.value >> 8;
  bytes[1] = message.value;
  for (var i = 0; i < message.topic.length; i++) bytes[2 + i] = message.topic.charCodeAt(i);
  bytes[bytes.length - 1] = crc8(bytes.subarray(0, bytes.length - 1));
  return bytes;
}

function decode(bytes) {
  if (crc8(bytes)) throw new RangeError("bad checksum");
  var topic = "";
  for (var i = 2; i < bytes.length - 1; i++) topic += String.fromCharCode(bytes[i]);
  return { topic: topic, value: bytes[0] << 8 | bytes[1] };
}

var latest = {};
var dropped = 0;
for (var n = 0; n < 8; n++) {
  var packet = encode({ topic: "room/" + n % 3, value: 1000 + n });
  if (n === 5) packet[3] ^= 1;
  try {
    var message = decode(packet);
    latest[message.topic] = message.value;
  } catch (error) {
    dropped++;
  }
}
JSON.stringify(latest) + " " + dropped;
