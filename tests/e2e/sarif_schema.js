// Validates SARIF files against the schema that Microsoft's SARIF tool ships: node sarif_schema.js FILE...
const fs = require("node:fs");
const Ajv = require("ajv/dist/2020");
const addFormats = require("ajv-formats");

const read = (file) => JSON.parse(fs.readFileSync(file, "utf8").replace(/^\uFEFF/u, ""));
const schema = read(require.resolve("@microsoft/sarif-multitool-linux/sarif-2.1.0.json"));
const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
for (const file of process.argv.slice(2)) {
  if (validate(read(file))) continue;
  console.error(file, validate.errors);
  process.exitCode = 1;
}
