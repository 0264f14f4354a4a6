"""What is known about common programs: which wrap another, and which only look."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


WRAPPERS = _names("""sudo env time nohup exec command xargs timeout nice doas setsid stdbuf ionice watch caffeinate
    corepack call start start-process wsl""")
SHELLS = _names("sh bash zsh dash ksh fish")
VERSION_CONTROL = _names("git gh glab jj hg")
IDLE = _names("cd sleep tee for done fi")  # these do none of a line's work, though they may change how it ends
TAKE_TEXT = _names("grep egrep rg ag find fd echo printf")  # an argument of theirs need not be a file
_LOOKING = TAKE_TEXT | _names("""ls cat head tail less wc tree pwd which type whereis file stat du df ps pgrep lsof
    printenv whoami id uname date diff cmp sort uniq cut tr jq awk sed nl basename dirname realpath readlink test [
    true man od xxd strings ss netstat thread improve""")
_LOOKING_SUBCOMMANDS = _names("status log diff show blame grep ls-files ls-tree rev-parse describe ls list ps logs")
_LOOKING_SUBCOMMANDS |= _names("view info api")
_WRITING_OPTIONS = ("-i", "--in-place", "-delete", "-exec")
_SENDING_OPTIONS = ("-X", "--method", "-f", "-F", "--field", "--raw-field", "--input")

# Their operands are data, never a program to run.
PLAIN = (_LOOKING | IDLE | SHELLS | VERSION_CONTROL) | _names("""rm cp mv mkdir rmdir touch ln chmod kill pkill killall
    curl wget tar make open code vim docker podman kubectl eval iex invoke-expression cmd powershell pwsh""")
WITH_SUBCOMMANDS = VERSION_CONTROL | _names("make docker podman kubectl thread improve")
SCRIPT_RUNNERS = _names("npm pnpm yarn bun cargo go dotnet swift")  # they hand what follows `--` to a script
# An unknown program that is followed by one of these is taken for a wrapper.
WELL_KNOWN = (PLAIN | SCRIPT_RUNNERS) | _names("""node deno tsc python python3 pip pip3 uv poetry conda pytest ruff
    mypy ruby gem bundle rake php composer java mvn gradle brew apt apt-get terraform""")
LAUNCHING_VERBS = _names("run exec x dlx proxy -m")
# As an operand, each of these is more often a subcommand or a script than the program of that name.
ALSO_SUBCOMMANDS = _names("""rm cp mv ls ps kill test diff type file tree stat id date sort cut open code make cd sleep
    echo eval true thread improve""")


def only_looks(words: list[str]) -> bool:
    program, *rest = words
    if program in ("sed", "find", "awk"):
        return not any(word.startswith(_WRITING_OPTIONS) and word != "-iname" for word in rest)
    if program in _LOOKING or rest[-1:] in (["--help"], ["--version"]):
        return True
    if program in ("gh", "glab"):  # the verb follows a noun, as in `gh pr view`
        return not _LOOKING_SUBCOMMANDS.isdisjoint(rest[:2]) and not any(word in _SENDING_OPTIONS for word in rest)
    has_subcommands = program in VERSION_CONTROL or program in ("npm", "pnpm", "pip", "docker")
    return has_subcommands and not _LOOKING_SUBCOMMANDS.isdisjoint(rest[:1])
