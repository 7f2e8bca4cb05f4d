// Keeps one comment on the pull request for each contract and target. actions/github-script calls this.
const crypto = require("node:crypto");
const fs = require("node:fs");

async function post(github, context, marker, body) {
  const issue = { ...context.repo, issue_number: context.payload.pull_request.number };
  // Only a personal token has a user. Anyone can write the marker, so the author must be this token too.
  const user = await github.rest.users.getAuthenticated().then(({ data }) => data.login, () => null);
  const isOurs = (comment) => comment.body.startsWith(marker) && (user ? comment.user?.login === user : comment.user?.type === "Bot");
  const earlier = (await github.paginate(github.rest.issues.listComments, { ...issue, per_page: 100 })).find(isOurs);
  if (earlier) await github.rest.issues.updateComment({ ...context.repo, comment_id: earlier.id, body });
  else await github.rest.issues.createComment({ ...issue, body });
}

module.exports = async ({ github, context, core }) => {
  const { head, base } = context.payload.pull_request;
  if (head.repo?.full_name !== base.repo.full_name) {
    core.info("A pull request from a fork cannot comment. The report is in the job summary.");
    return;
  }
  const { CONTRACT, TARGET, REPORTS } = process.env;
  const marker = `<!-- memcontract ${crypto.createHash("sha256").update(`${CONTRACT}\n${TARGET}`).digest("hex").slice(0, 16)} -->`;
  try {
    await post(github, context, marker, `${marker}\n${fs.readFileSync(`${REPORTS}/report.md`, "utf8")}`);
  } catch (error) {
    core.warning(`Could not comment (${error.message}). That needs \`pull-requests: write\`. The report is in the job summary.`);
  }
};
