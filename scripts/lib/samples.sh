# shellcheck shell=bash
# Collects named samples in the current folder and prints them as Markdown.

add_sample() {
  if [[ ! ${2:-} =~ ^-?[0-9] ]]; then
    echo "no value was measured for $1" >&2
    return 1
  fi
  echo "$2" >>"$1.samples"
}

median() {
  sort -g "$1.samples" | awk '{ v[NR] = $1 } END { printf "%.10g\n", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# calculate FORMAT EXPRESSION, where each {name} stands for the median of those samples.
calculate() {
  local expression=$2
  while [[ $expression =~ \{([^}]+)\} ]]; do
    expression=${expression//"${BASH_REMATCH[0]}"/"($(median "${BASH_REMATCH[1]}"))"}
  done
  awk "BEGIN { printf \"$1\", ($expression) }"
}

# The value of NAME=VALUE in the last command's output.
printed() { grep -oP "\\b$1=\\K[-0-9.]+" output | tail -n 1; }

# Keeps a command's output in the file `output`, and shows it only if the command fails.
quietly() {
  "$@" >output 2>&1 || {
    cat output >&2
    echo "failed: $*" >&2
    return 1
  }
}

# Samples NAME.cpu and NAME.wall in seconds, with the descendants that were waited for, and NAME.rss in MiB.
timed() {
  local name=$1 TIMEFORMAT='%3R %3U %3S' wall user system
  { time quietly /usr/bin/time --format=%M --output=rss "${@:2}" 2>&3; } 3>&2 2>timing
  read -r wall user system <timing
  add_sample "$name.wall" "$wall"
  add_sample "$name.cpu" "$(calculate %.3f "$user + $system")"
  add_sample "$name.rss" "$(calculate %.1f "$(tail -n 1 rss) / 1024")"
}

row() { printf '| %s ' "$@" && echo '|'; }

table() {
  echo
  row "$@"
  printf '|---%.0s' "$@" && echo '|'
}

# target_row MEASURE EXPRESSION '>='|'<=' TARGET
target_row() {
  row "$1" "$(calculate %.2f "$2")" "$3 $4" "$(calculate %s "($2) $3 $4 ? \"met\" : \"missed\"")"
}
