const css = require("@eslint/css").default;
const js = require("@eslint/js");
const globals = require("globals");

const rules = {
  ...js.configs.recommended.rules,
  eqeqeq: "error",
  "no-eval": "error",
  "no-var": "error",
  "prefer-const": "error",
  // The report shows users' text, which must never be parsed as markup.
  "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
};

module.exports = [
  { files: ["checker/**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser }, rules },
  { files: ["*.js", "ci/**/*.js", "tests/**/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.node }, rules },
  {
    files: ["**/*.css"],
    language: "css/css",
    plugins: { css },
    rules: { ...css.configs.recommended.rules, "css/use-baseline": ["error", { available: "newly" }] },
  },
];
