// This module has the shell script that supervises a command. Kubernetes cannot tell whether a command still runs
// once its connection is gone, but a shell that stays as its parent can be found in /proc.
// The shell also keeps standard output open: containerd ends a command's input as soon as either output is closed.

/** bash comes first, because other shells drop environment variables that have a dot or a dash in their names. */
export const SHELLS = ['bash --posix --norc', 'sh'] as const;
/** This is the command line that starts a shell. */
export type Shell = (typeof SHELLS)[number];

// Where tr, grep and env exist, the dropped variables are put back. A line break in a value travels as \1.
const FIND_DROPPED = String.raw`export kplan_dropped="$({ tr '\n\0' '\1\n' </proc/$$/environ | grep '^[^=]*[^A-Za-z0-9_=]'; } 2>/dev/null)"`;
const RESTORE_DROPPED = String.raw`if [ "$kplan_dropped" ]; then
set -f; IFS='
'
for kplan_word in $kplan_dropped; do kplan_word=$(printf %s. "$kplan_word" | tr '\1' '\n'); set -- "${'$'}{kplan_word%.}" "$@"; done
set -- env "$@"
fi
unset kplan_dropped`;

// Otherwise both scripts use only what is built into a POSIX shell. Their $0 is the task's ID.
// The first moves the command out of the shell's own command line, where `pkill -f` would match it.
const launcher = (shell: Shell): string => `export kplan_script="$1" kplan_count=0; shift
for kplan_word do kplan_count=$((kplan_count + 1)); export "kplan_$kplan_count=$kplan_word"; done
${shell === 'sh' ? FIND_DROPPED : ''}
exec ${shell} -c 'eval "$kplan_script"' "$0"`;

const supervisor = (redirection: string): string => `while [ $# -lt $kplan_count ]; do
kplan_name=kplan_$(($# + 1)); eval "set -- \\"\\$@\\" \\"\\$$kplan_name\\""; unset $kplan_name
done
unset kplan_script kplan_count
for kplan_dir in /proc/[0-9]*; do
kplan_line=; { read -r kplan_line <$kplan_dir/cmdline; } 2>/dev/null
case $kplan_line in *'$kplan_script"'"$0")
[ $kplan_dir = /proc/$$ ] || { echo "$0:busy:\${kplan_dir#/proc/}"; exit; }; kplan_visible=1
esac
done
[ "$kplan_visible" ] || exit 1
[ $# -gt 0 ] || { echo "$0:free"; exit; }
IFS=:
for kplan_dir in $PATH; do
case $1 in */*) kplan_file=$1;; *) kplan_file=$kplan_dir/$1;; esac
[ -f "$kplan_file" ] && [ -x "$kplan_file" ] && kplan_found=1
done
[ "$kplan_found" ] || { echo "$0:missing"; exit; }
${RESTORE_DROPPED}
echo "$0:ready"
read -r kplan_line || exit
(exec "$@")${redirection}
kplan_code=$?; echo "$0:ended"; exit $kplan_code`;

/**
 * The shell prints its prompt if no other shell with this ID runs, and starts the command once it has read one line.
 * With an empty command it only looks for another shell.
 */
export function supervised(shell: Shell, id: string, command: string[], hasInput: boolean): string[] {
  const script = supervisor(hasInput ? '' : ' </dev/null');
  return [...shell.split(' '), '-c', launcher(shell), id, script, ...command];
}

export function promptOf(id: string): string {
  return `${id}:ready\n`;
}

/** This is what the shell says when it does not start the command. */
export type ShellAnswer = { kind: 'busy'; pid: string } | { kind: 'free' | 'missing' };

/** Returns why a shell ended without starting the command, or undefined if the shell cannot be used. */
export function answerIn(stdout: string, id: string): ShellAnswer | undefined {
  const [, kind, pid = ''] = new RegExp(`${id}:(busy|free|missing):?(\\d*)\\n`).exec(stdout) ?? [];
  if (kind === 'busy') return { kind, pid };
  return kind === 'free' || kind === 'missing' ? { kind } : undefined;
}

/** Returns what the command itself printed, or undefined if the shell did not report its end. */
export function withoutEnding(stdout: string, id: string): string | undefined {
  const ending = `${id}:ended\n`;
  const at = stdout.lastIndexOf(ending);
  return at < 0 ? undefined : stdout.slice(0, at) + stdout.slice(at + ending.length);
}
