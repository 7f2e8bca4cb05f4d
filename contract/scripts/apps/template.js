// A template engine that compiles a status page into a function.
var ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

function escapeHtml(value) {
  return String(value).replace(/[&<>]/g, function (character) {
    return ENTITIES[character];
  });
}

function compile(template) {
  var code = template.split(/\{\{|\}\}/).map(function (part, index) {
    if (index % 2 === 0) return "out += " + JSON.stringify(part) + ";";
    if (part.charAt(0) === "#") return "data." + part.slice(1) + ".forEach(function (data) {";
    if (part.charAt(0) === "/") return "});";
    return "out += escape(data." + part + ");";
  });
  return new Function("data", "escape", "var out = '';\n" + code.join("\n") + "\nreturn out;");
}

var page = compile(
  "<h1>{{title}}</h1><table>" +
  "{{#networks}}<tr><td>{{name}}</td><td>{{signal}} dBm</td></tr>{{/networks}}" +
  "</table><p>Up for {{uptime}} s</p>"
);

var networks = [];
for (var i = 0; i < 8; i++) networks.push({ name: "<guest " + i + ">", signal: -40 - 5 * i });

var html = page({ title: "Wi-Fi & status", networks: networks, uptime: 3600 }, escapeHtml);
html.length;
