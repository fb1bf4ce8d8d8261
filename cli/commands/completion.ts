// The command that prints a shell's completion script.
import { Argument, type Command } from 'commander';
import { examples } from '../options/options.ts';
import { print } from '../output/print.ts';

// Each script hands the words typed so far to `kplan __complete`, which prints a candidate and its
// description on each line, or the line `:files` where a path would do too.
const SCRIPTS = {
  bash: String.raw`_kplan() {
  local line word words
  read -ra words <<< "@{COMP_LINE:0:COMP_POINT}"
  [[ @{COMP_LINE:COMP_POINT-1:1} == [[:space:]] ]] && words+=('')
  COMPREPLY=()
  while IFS= read -r line; do
    word=@{line%%$'\t'*}
    if [[ $word == :files ]]; then
      compopt -o default 2>/dev/null
    else
      # Bash starts a new word after an equals sign.
      [[ @{words[*]: -1} == *=* && $COMP_WORDBREAKS == *=* ]] && word=@{word#*=}
      [[ $word == *= ]] && compopt -o nospace 2>/dev/null
      COMPREPLY+=("$word")
    fi
  done < <(command kplan __complete "@{words[@]:1}" 2>/dev/null)
}
complete -F _kplan kplan`,

  zsh: String.raw`#compdef kplan
_kplan() {
  local line
  local -a whole open
  for line in "@{(@f)$(command kplan __complete "@{(@Q)words[2,CURRENT]}" 2>/dev/null)}"; do
    case @{line%%$'\t'*} in
      :files) _files ;;
      *=) open+=("@{line/$'\t'/:}") ;;
      ?*) whole+=("@{line/$'\t'/:}") ;;
    esac
  done
  _describe kplan whole -- open -S ''
}
if [[ $funcstack[1] == _kplan ]]; then _kplan "$@"; else compdef _kplan kplan; fi`,

  fish: String.raw`function __kplan_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -e words[1]
  for line in (command kplan __complete $words "$current" 2>/dev/null)
    if test "$line" = :files
      __fish_complete_path "$current"
    else
      printf '%s\n' $line
    end
  end
end
complete -c kplan -f -a '(__kplan_complete)'`,
};

export function define(command: Command): void {
  command
    .addArgument(new Argument('<shell>', 'your shell').choices(Object.keys(SCRIPTS)))
    .addHelpText(
      'after',
      examples(
        'source <(kplan completion bash)    # in ~/.bashrc',
        'source <(kplan completion zsh)     # in ~/.zshrc, after compinit',
        'kplan completion fish > ~/.config/fish/completions/kplan.fish',
      ),
    )
    // The scripts write `@{` where the shell needs what would start a substitution here.
    .action((shell: keyof typeof SCRIPTS) => print(SCRIPTS[shell].replaceAll('@{', '${')));
}
