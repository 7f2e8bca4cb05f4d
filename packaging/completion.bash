# Bash completion for memcontract. It reads the program's own --help, so it knows every command and flag.
# shellcheck shell=bash

# The first words of the entries under one heading of a help text.
_memcontract_section() {
  sed -n "/^$1:/,/^\$/s/^  \([a-z][^ ]*\).*/\1/p" <<<"$2"
}

_memcontract() {
  local current=$2 previous=$3 command=("$1") help word words=() usage
  help=$("$1" --help 2>/dev/null)
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    _memcontract_section Subcommands "$help" | grep -qxF -- "$word" || break
    command+=("$word")
    help=$("${command[@]}" --help 2>/dev/null)
  done
  # Bash splits `--format=h` at the sign.
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $current == = ]] && current=
  [[ $previous == -* ]] && usage=$(grep -E -- "^  (-.,)?${previous}[, ]" <<<"$help")
  [[ $previous == --report ]] && usage=$(grep -- '^  --format ' <<<"$help")

  if [[ $usage =~ \{([^}]*)\} ]]; then
    IFS=, read -ra words <<<"${BASH_REMATCH[1]}"
    if [[ $previous == --report ]]; then
      words=("${words[@]/%/=}")
      compopt -o nospace 2>/dev/null
    fi
  elif [[ $usage == *" REF "* ]]; then
    mapfile -t words < <(git for-each-ref --format='%(refname:short)' 2>/dev/null)
  elif [[ $current == -* ]]; then
    mapfile -t words < <(sed -n 's/^  \(-.,\)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")
  elif [[ ! $usage =~ ^\ \ [^\ ]+\ [A-Z] ]]; then
    mapfile -t words < <(_memcontract_section Subcommands "$help" && _memcontract_section Rules "$help")
  fi
  # Not `compgen -W`, which would expand a `$(...)` in the name of a branch.
  COMPREPLY=()
  for word in "${words[@]}"; do
    [[ $word == "$current"* ]] && COMPREPLY+=("$(printf %q "$word")")
  done
  return 0
}

complete -o default -F _memcontract memcontract
