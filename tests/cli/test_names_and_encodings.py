"""UTF-16, UTF-8 and mangled names, beside Python's codecs and LLVM's demangler."""

import json
import os

import pytest

from support.tools import hwpgo, run

UNUSUAL = "größe_日本_\U0001f600"


def profile_of(*symbols):
    """A short first function lets it be known for a profile."""
    return "".join(f"{symbol}:5:1\n 1: 5\n" for symbol in ["main", *symbols])


def report(contents, folder, **how):
    (folder / "profile").write_bytes(contents)
    return hwpgo("report", "--json", folder / "profile", **how)


def names(contents, folder, **how):
    rows = json.loads(report(contents, folder, **how).stdout)["functions"]
    return [row["name"] for row in rows if row["name"] != "main"]


@pytest.mark.parametrize("order", ["le", "be"])
def test_utf16_needs_its_mark(order, tmp_path):
    # Long enough for surrogate pairs to straddle the ends of buffers.
    name = "f" + UNUSUAL * 40000
    assert names(f"\ufeff{profile_of(name)}".encode(f"utf-16-{order}"), tmp_path) == [name]
    unmarked = profile_of().encode(f"utf-16-{order}")
    assert f"iconv -f UTF-16{order.upper()}" in report(unmarked, tmp_path, status=1).stderr


def test_half_a_surrogate_pair_is_refused(tmp_path):
    contents = profile_of("f\ud800g").encode("utf-16", "surrogatepass")
    assert "surrogate" in report(contents, tmp_path, status=1).stderr


@pytest.mark.parametrize("locale", ["C", "C.UTF-8", "tr_TR.ISO-8859-9"])
def test_utf8_is_judged_alike_in_any_locale(locale, tmp_path):
    invalid = [b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xf8\x88\x80\x80\x80", b"\xe6"]
    symbols = [UNUSUAL.encode(), *(b"f" + each for each in invalid)]
    contents = b"".join(symbol + b":5:1\n 1: 5\n" for symbol in symbols)
    shown = names(contents, tmp_path, env=dict(os.environ, LC_ALL=locale))
    assert set(shown) == {symbol.decode(errors="backslashreplace") for symbol in symbols}


@pytest.mark.parametrize(
    "symbol",
    [
        "_ZN6shapes4areaERKNS_6CircleEd",
        "_RNvNtCs1234_7mycrate6parser5parse",
        "_RNvXCs1234_7mycrateNtB2_5PointNtNtCs5678_4core5clone5Clone5clone",
        "_RINvCs1234_7mycrate4callFG_RL0_hEuEB2_",
    ],
)
def test_demangles_as_llvm_does(symbol, tmp_path):
    expected = run("llvm-cxxfilt-22", symbol).stdout.strip()
    assert expected != symbol
    assert names(profile_of(f"{symbol}.llvm.123").encode(), tmp_path) == [expected]


def test_rusts_older_names_lose_their_escapes_and_hash(tmp_path):
    symbol = "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE"
    assert names(profile_of(symbol).encode(), tmp_path) == ["core::ptr::drop_in_place<u8>"]


def rust_doublings():
    """Each tuple holds the one before it twice, by references to its place."""
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    text, place = "INvC1a1fThhE", 8
    for _ in range(60):
        reference = f"B{digits[(place - 1) // 62]}{digits[(place - 1) % 62]}_"
        text, place = f"{text}T{reference}{reference}E", len(text)
    return f"_R{text}E"


DOUBLINGS = "".join(f"S_IS{digit}_S{digit}_E" for digit in "0123456789ABCDEFGHIJKLMNOPQRSTUV")
HOSTILE = {
    "deep pointers": "_Z1f" + "P" * 1000000 + "i",
    "deep templates": "_Z1f" + "1aI" * 10000 + "i" + "E" * 10000,
    "doublings in a pack": f"_Z1fDpFv1PIiiE{DOUBLINGS}E",
    "Rust's doublings": rust_doublings(),
    "Rust's deep references": "_RINvC1a1f" + "R" * 60000 + "hE",
    "Rust's deep paths": "_R" + "Nv" * 15000 + "C1a" + "1b" * 15000,
    "Rust's reference to itself": "_RNvB_1a",
    "Rust's constant that is itself": "_RINvC1a1fKB8_E",
    "Rust's trait that is itself": "_RINvC1a1fDB8_EL_E",
    "Rust's unprinted lifetimes": "_RNvC1a1fINvC1a1fFGzzzzzzzzzz_EuE",
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_a_hostile_name_stays_as_it_is(kind, tmp_path):
    assert names(profile_of(HOSTILE[kind]).encode(), tmp_path) == [HOSTILE[kind]]
