# shellcheck shell=bash
# Completion for heapwright. The command itself lists its words, so this holds no option's name but --pid.

_heapwright_offer() { mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$current"); }

_heapwright_offer_paths() {
  compopt -o filenames 2>/dev/null
  _heapwright_offer "$@"
}

# _heapwright_offer_value OPTION VALUE_NAME CHOICES
_heapwright_offer_value() {
  case ${3:+choices}:$1:$2 in
    choices:*) _heapwright_offer -W "$3" ;;
    :--pid:*) _heapwright_offer -W "$("$program" list 2>/dev/null | awk 'NR > 1 { print $1 }')" ;;
    *:POINT) _heapwright_offer -W "start peak end" ;;
    *:DIR) _heapwright_offer_paths -d ;;
    *:FILE | *:OUT*) _heapwright_offer_paths -f ;;
  esac
}

# _heapwright_offer_program INDEX: the words from INDEX on are another command line.
_heapwright_offer_program() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  elif ((COMP_CWORD == $1)); then
    _heapwright_offer_paths -c
  else
    _heapwright_offer_paths -f
  fi
}

_heapwright() {
  local program=${1/#\~\//$HOME/} current=$2 previous=$3
  local index command word value choices commands=() options=() takes_files=
  COMPREPLY=()
  for ((index = 2; index < COMP_CWORD; ++index)); do
    [[ ${COMP_WORDS[index]} == -- ]] || continue
    _heapwright_offer_program $((index + 1))
    return
  done
  # Bash splits --mode=check at the sign.
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

  while read -r command word value choices; do
    [[ $word != --help ]] || commands+=("$command")
    [[ $command == "${COMP_WORDS[1]}" ]] || continue
    if [[ $word == "$previous" && $value ]]; then
      _heapwright_offer_value "$word" "$value" "$choices"
      return
    fi
    if [[ $word == FILE ]]; then takes_files=yes; else options+=("$word"); fi
  done < <("$program" print-words 2>/dev/null)

  if ((COMP_CWORD == 1)) && [[ $current == -* ]]; then
    _heapwright_offer -W "--help --version"
  elif ((COMP_CWORD == 1)) || [[ $previous == help ]]; then
    _heapwright_offer -W "${commands[*]}"
  elif [[ $takes_files && $current != -* ]]; then
    _heapwright_offer_paths -f -X '!*.hwcap' -o plusdirs
  else
    _heapwright_offer -W "${options[*]}"
  fi
}

complete -F _heapwright heapwright
