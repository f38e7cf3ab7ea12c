"""The man pages and completions that installing generates from the option tables."""

import os
import pty
import re

import pytest
from support.installing import plain_environment
from support.tools import hwpgo, run

pytestmark = pytest.mark.unsanitized


def verbs():
    return re.findall(r"^  (\w+)  ", hwpgo("--help").stdout, re.M)


def options_of(verb, flag="--help-all"):
    return re.findall(r"^  (?:-., )?(--[\w-]+)", hwpgo(verb, flag).stdout, re.M)


def test_the_help_of_every_verb_is_short():
    for verb in verbs():
        common = options_of(verb, "--help")
        assert "--help-all" in common and len(common) <= 24
        assert set(common) < set(options_of(verb))
    common = set(options_of("convert", "--help"))
    tuning = {"--csspgo-preinliner", "--trim-cold-profile", "--show-density", "--perfdata"}
    assert {"--binary", "--output", "--format"} <= common
    assert tuning <= set(options_of("convert")) - common


def test_man_pages_hold_every_word_of_the_help(prefix):
    assert "convert" in verbs()
    for words in [[], *([verb] for verb in verbs())]:
        page = prefix / "share/man/man1" / "-".join(["hwpgo", *words])
        result = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", f"{page}.1")
        assert not result.stderr
        said = re.sub(r"(?m)^(Usage|Examples?|Options):", "", hwpgo(*words, "--help-all").stdout)
        assert set(re.findall(r"\w+", said)) <= set(re.findall(r"\w+", result.stdout))


def bash_offers(prefix, *words):
    script = '. "$0"; COMP_WORDS=(hwpgo "$@"); COMP_CWORD=$#; _hwpgo; echo "${COMPREPLY[@]}"'
    completion = prefix / "share/bash-completion/completions/hwpgo"
    return run("bash", "-c", script, completion, *words).stdout.split()


def test_bash_completes_verbs_options_and_values(prefix):
    assert bash_offers(prefix, "") == [*verbs(), "--help", "--version"]
    for verb in verbs():
        assert bash_offers(prefix, verb, "--") == options_of(verb)
    assert bash_offers(prefix, "convert", "--format", "")[:2] == ["extbinary", "text"]
    assert bash_offers(prefix, "record", "--method", "=", "s") == ["software"]
    assert bash_offers(prefix, "record", "--", "ls", "--") == []
    assert bash_offers(prefix, "frobnicate", "--") == []


def test_the_values_that_are_offered_are_those_of_the_help(prefix):
    """The help lists them as in "a (the default), b or c"."""
    for verb in verbs():
        for name, text in re.findall(
            r"(?m)^  (--format|--method|--progress) \w+ +(.*)", hwpgo(verb, "--help-all").stdout
        ):
            listed = re.findall(r"(?:^|, or |, | or )([\w-]+)", text)
            assert bash_offers(prefix, verb, name, "") == listed


def zsh_completes(prefix, folder, lines):
    """Types each line and a tab into an interactive zsh, and returns what the lines became."""
    (folder / ".zshrc").write_text(
        f"fpath=('{prefix}/share/zsh/site-functions' $fpath)\n"
        "autoload compinit; compinit -u -D\n"
        "hwpgo() { print -r -- $* >>lines }\n"
    )
    terminal, shell_side = pty.openpty()
    os.write(terminal, "".join(f"hwpgo {line}\t\n" for line in lines).encode() + b"exit\n")
    environment = plain_environment(ZDOTDIR=str(folder), TERM="xterm")
    run("zsh", "-d", "-i", stdin=shell_side, cwd=folder, env=environment, start_new_session=True)
    os.close(terminal)
    os.close(shell_side)
    return (folder / "lines").read_text().splitlines()


def test_zsh_completes_verbs_options_and_values(prefix, tmp_path):
    (tmp_path / "perf.data").touch()
    expected = {
        "conv": "convert",
        "convert --format=e": "convert --format=extbinary",
        "convert --csspgo-pre": "convert --csspgo-preinliner",
        "convert -o pe": "convert -o perf.data",
        "convert -o x pe": "convert -o x perf.data",
        "report --diff pe": "report --diff perf.data",
        "record --method s": "record --method software",
        "record -- mkfif": "record -- mkfifo",
    }
    expected |= {f"{verb} --help-al": f"{verb} --help-all" for verb in verbs()}
    assert zsh_completes(prefix, tmp_path, expected) == list(expected.values())
