"""The remedy is a field, and an option is a flag to the tool and a field to the library."""

import ctypes as c
import json
import re
import shutil

import pytest
from support.tools import HWPGO, ROOT, hwpgo, run

pytestmark = pytest.mark.quick

TOKEN = re.compile(r"""(?s)/\*.*?\*/|'(?:\\.|[^'])*'|((?:"(?:\\.|[^"\\])*"\s*)+)""")
HOSTILE = "a; b {module} %s %-s \a; c"
# Quick tests have a short PATH. This one comes in the package of llvm-profgen.
OBJCOPY = shutil.which("llvm-objcopy-22")


def test_the_library_names_no_flag_and_only_real_options():
    verbs = re.findall(r"(?m)^  (\w+)  ", hwpgo("--help").stdout)
    helps = "".join(hwpgo(verb, "--help-all").stdout for verb in verbs)
    ours = set(re.findall(r"(?m)^ +(?:-\w, )?--([\w-]+)", helps))
    texts = [
        re.sub(r'"\s*"', "", text)
        for source in ROOT.glob("libconv/**/*.[ch]")
        for text in TOKEN.findall(source.read_text())
    ]
    # Whole commands keep their flags, and so do other programs.
    prose = re.sub(r"`[^`\n]*`|llvm-profgen's --[\w-]+|\"--call-graph\"", "", "\n".join(texts))
    assert not ours & set(re.findall(r"--([\w-]+)", prose))
    options = {name.replace("_", "-") for name in re.findall(r"{([a-z]\w+)}", prose)}
    assert "debug-binary" in options and options <= ours


def diagnostic(*arguments, status=1):
    lines = hwpgo(*arguments, "--progress=json", status=status).stderr.splitlines()
    (found,) = [line for line in map(json.loads, lines) if line["type"] == "diagnostic"]
    return found


@pytest.fixture
def stripped(binary, tmp_path):
    run(OBJCOPY, "--strip-debug", "-R", ".note.gnu.build-id", binary, tmp_path / "a")
    return shutil.move(tmp_path / "a", tmp_path / HOSTILE)


def test_a_path_is_neither_a_remedy_nor_an_option(stripped, recording, tmp_path):
    found = diagnostic("convert", "--binary", stripped, "-o", tmp_path / "out", recording)
    assert "a; b {module} %s %-s " in found["message"]
    assert re.fullmatch("give one of the modules .* with --module", found["remedy"])
    assert found["message"].endswith("; " + found["remedy"])


def test_without_a_remedy_the_advice_is_general():
    found = diagnostic("convert", "--x; y", status=2)
    assert "--x; y" in found["message"]
    assert found["remedy"] == "correct the command line, as --help describes it"


@pytest.mark.unsanitized
def test_the_library_spells_options_as_fields(stripped, recording, tmp_path):
    library = c.CDLL(str(HWPGO.parent / "libconv.so.1"))
    for verb in ("create", "add_recording", "write_profile"):
        getattr(library, f"conv_converter_{verb}").restype = c.c_void_p
    library.conv_error_message.restype = library.conv_error_remedy.restype = c.c_char_p
    handle = c.c_void_p()
    assert not library.conv_converter_create(bytes(stripped), None, None, c.byref(handle))
    assert not library.conv_converter_add_recording(handle, bytes(recording))
    error = c.c_void_p(library.conv_converter_write_profile(handle, bytes(tmp_path / "out"), None))
    assert error
    message, remedy = library.conv_error_message(error), library.conv_error_remedy(error)
    library.conv_error_destroy(error)
    library.conv_converter_destroy(handle)
    assert message.startswith(bytes(stripped) + b": ") and message.endswith(b"; " + remedy)
    assert re.fullmatch(b"give one of the modules .* with `module`", remedy)
