// Calls the action's script as actions/github-script does: node run_comment.js SCRIPT
const core = require("@actions/core");
const { context, getOctokit } = require("@actions/github");

const AsyncFunction = (async () => {}).constructor;
new AsyncFunction("require", "github", "context", "core", process.argv[2])(require, getOctokit("made-up"), context, core);
