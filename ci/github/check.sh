#!/usr/bin/env bash
# The action's check: annotations, the job summary and the report files. Its exit code is an output, so that
# the comment is written before the job fails.
set -euo pipefail
reports=$(mktemp -d "$RUNNER_TEMP/memcontract.XXXXXX")
flags=(-c "$CONTRACT" --format github)
[[ -z $TARGET ]] || flags+=(--target "$TARGET")
[[ -z $SKIP ]] || flags+=(--skip "$SKIP")
for report in markdown=md html=html sarif=sarif json=json; do
  flags+=(--report "${report%=*}=$reports/report.${report#*=}")
done

# In a container, the checkout and its submodules belong to another user. Before 2.38, git reads safe.directory only
# from a global file, so this step has one of its own, which includes the user's.
own_config=$(mktemp "$RUNNER_TEMP/gitconfig.XXXXXX")
users_configs=("${XDG_CONFIG_HOME:-${HOME:-}/.config}/git/config" "${HOME:-}/.gitconfig")
[[ -z ${GIT_CONFIG_GLOBAL:-} ]] || users_configs=("$GIT_CONFIG_GLOBAL")
for file in "${users_configs[@]}"; do git config --file "$own_config" --add include.path "$file"; done
while IFS= read -rd '' marker; do
  git config --file "$own_config" --add safe.directory "${marker%/.git}"
done < <(find "$(pwd -P)" -name .git -prune -print0 2>/dev/null)
export GIT_CONFIG_GLOBAL=$own_config

if [[ -n $AGAINST ]]; then
  # A pull request is checked out merged into its base branch, which may have moved on since the event's base
  # commit. What came in since then is not this change's doing. A shallow clone has the parents only as text.
  mapfile -t parents < <(git cat-file commit HEAD | sed -n '/^$/,$d; s/^parent //p')
  if [[ $AGAINST == "${BASE_SHA:-}" && ${#parents[@]} == 2 && ${parents[1]} == "${HEAD_SHA:-}" ]]; then
    AGAINST=${parents[0]}
  fi
  flags+=(--against "$AGAINST")
  if ! git cat-file -e --end-of-options "$AGAINST^{commit}" 2>/dev/null; then
    depth=()
    [[ $(git rev-parse --is-shallow-repository) != true ]] || depth=(--depth=1)
    # If this fails, the check says what is missing.
    if git fetch --quiet "${depth[@]}" -- origin "${AGAINST#origin/}"; then flags[-1]=$(git rev-parse FETCH_HEAD); fi
  fi
fi

code=0
memcontract check "${flags[@]}" || code=$?
# An earlier push's comment must not go on saying that all is well.
[[ -f $reports/report.md ]] || echo "### memcontract could not run: see the job's log" >"$reports/report.md"
cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
printf '%s\n' "exit-code=$code" "reports=$reports" "action-folder=$GITHUB_ACTION_PATH" >>"$GITHUB_OUTPUT"
